"""Reads and writes a whole Responses reply."""

from collections.abc import Sequence
from dataclasses import replace

from ...checks import UsageKeys, counts_in
from ...protocol import Choice, Json, Part, Reply, Shape, Turn, Usage, as_object, as_text, objects_in, shape_of
from ..writing import Draft, pieces_of
from .conversation import read_turn, write_turn
from .convert import scatter
from .request import echoed_settings
from .sequence import KEY

USAGE_KEYS = UsageKeys("input_tokens", "output_tokens", "total_tokens")
_REASONS = {"length": "max_output_tokens", "content_filter": "content_filter"}
_WITHOUT_FINISH = ("failed", "cancelled", "queued", "in_progress")
_ID_PREFIXES = {"call": "fc", "reasoning": "rs"}


def choice_of(items: list[Json], response: Json | None = None) -> Choice:
    """Read output items as a choice. It has a finish reason only if `response` is given."""
    roles = ({"role": "assistant"} if item.get("type") == "message" else {} for item in items)
    turns = [read_turn(item | role, ("output", at)) for at, (item, role) in enumerate(zip(items, roles, strict=True))]
    parts, finish, word = tuple(part for turn in turns for part in turn.parts), None, ""
    if response is not None:
        status, reason = (
            as_text(response.get("status")),
            as_text(as_object(response.get("incomplete_details")).get("reason")),
        )
        natural = "tool_calls" if any(part.kind == "call" for part in parts) else "stop"
        finish = natural if status == "completed" else "content_filter" if reason == "content_filter" else "length"
        word = f"{status}: {reason}" if reason else status
    return Choice(parts, finish, 0, word, tuple(turns))


def read_reply(body: Json) -> Reply:
    choices = (choice_of(objects_in(body["output"]), body),) if "output" in body else ()
    if body.get("status") in _WITHOUT_FINISH:
        choices = tuple(replace(choice, finish=None) for choice in choices)
    return Reply(choices, counts_in(as_object(body.get("usage")), USAGE_KEYS))


def output_item(part: Part, serial: str, status: str) -> Json:
    (item,) = write_turn(Turn("assistant", [part]), 0)
    if item == part.source:  # It is neither new, nor a new message around an old part.
        return dict(item)
    item_id = {"id": f"{_ID_PREFIXES.get(part.kind, 'msg')}_{serial}"}
    return item_id | item | item_id | {"status": status}


def ended(response: Json, items: list[Json], finish: str | None, usage: Usage | None) -> Json:
    """A copy of `response` with its output, final status and usage. `finish` is a Chat finish reason."""
    reason = _REASONS.get(finish or "")
    counts = usage and dict(zip(USAGE_KEYS, (usage.input, usage.output, usage.total), strict=True)) | {
        "input_tokens_details": {"cached_tokens": usage.cached or 0},
        "output_tokens_details": {"reasoning_tokens": usage.reasoning or 0},
    }
    ending = {"status": "incomplete" if reason else "completed", "incomplete_details": reason and {"reason": reason}}
    return response | ending | {"error": None, "output": items, "usage": counts}


def write_reply(draft: Draft) -> list[Json]:
    parts, finish = draft.choice.parts, draft.choice.finish
    items = [
        output_item(
            part, f"{draft.serial}x{at}", "incomplete" if finish in _REASONS and at == len(parts) - 1 else "completed"
        )
        for at, part in enumerate(parts)
    ]
    head: Json = {"id": f"resp_{draft.serial}", "object": "response", "created_at": draft.created, "model": draft.model}
    response = ended(head | echoed_settings({}), items, finish, draft.usage)
    if not draft.request.stream:
        return [response]
    created, in_progress, *inner, last = scatter(response)
    runs: list[list[Json]] = [[] for _ in items]
    for event in inner:
        at: int = event["output_index"]
        is_split = "delta" in event and event["delta"] == parts[at].text
        runs[at] += [event | {"delta": piece} for piece in pieces_of(parts[at])] if is_split else [event]
    return [event | {KEY: number} for number, event in enumerate([created, in_progress, *draft.in_order(runs), last])]


def cut_call_marked_done(events: Sequence[Json]) -> Json | None:
    done = objects_in([event.get("item") for event in events if event.get("type") == "response.output_item.done"])
    responses = objects_in([event if "output" in event else event.get("response") for event in events])
    for items in (done, *(objects_in(response.get("output")) for response in responses[-1:])):
        for item in items:
            arguments = as_text(item.get("arguments"))
            is_cut = shape_of(arguments) is Shape.CUT if arguments else item is items[-1]
            if is_cut and (item.get("type"), item.get("status")) == ("function_call", "completed"):
                return item
    return None
