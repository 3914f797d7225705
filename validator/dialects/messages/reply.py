"""Reads and writes a whole Messages reply."""

from collections.abc import Iterable
from dataclasses import replace

from ...checks import UsageKeys, counts_in, meaning_of
from ...protocol import Choice, Failure, Json, Part, Reply, as_object, as_text, objects_in
from ..writing import Draft, pieces_of
from .conversation import read_turn, write_block
from .convert import block_events, gather

USAGE_KEYS = UsageKeys("input_tokens", "output_tokens", "")
FINISH_WORDS = {"stop": "end_turn", "length": "max_tokens", "tool_calls": "tool_use", "content_filter": "refusal"}
OVERLOADED = 529
_ERROR_TYPES = {
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    503: "overloaded_error",
    504: "timeout_error",
    OVERLOADED: "overloaded_error",
}


def read_reply(body: Json) -> Reply:
    turn, word = read_turn({"role": "assistant", "content": body.get("content")}, ()), as_text(body.get("stop_reason"))
    for part in turn.parts:  # `gather` keeps a truncated input in `partial_json`.
        part.text = as_text(as_object(part.source).get("partial_json")) or part.text
    choices = (
        (Choice(tuple(turn.parts), meaning_of(word) or word or None, 0, word, (turn,)),) if "content" in body else ()
    )
    return Reply(choices, counts_in(as_object(body.get("usage")), USAGE_KEYS))


def write_reply(draft: Draft) -> list[Json]:
    """Write a reply as events or a body. Blocks are never interleaved, and a refusal shows only in the stop reason."""
    choice, usage = draft.choice, draft.usage
    reason = "content_filter" if choice.refusal else choice.finish or ""
    message = new_message(str(draft.serial), draft.model)
    ending = {"stop_reason": FINISH_WORDS.get(reason, reason or None), "stop_sequence": None}
    events: list[Json] = [
        {"type": "message_start", "message": message | {"usage": {"input_tokens": usage.input, "output_tokens": 1}}},
        *(
            event
            for at, part in enumerate(choice.parts)
            for event in block_events(at, output_block(part), pieces_of(part))
        ),
        {"type": "message_delta", "delta": ending, "usage": {"output_tokens": usage.output}},
        {"type": "message_stop"},
    ]
    return events if draft.request.stream else [as_body(events)]


def new_message(serial: str, model: object) -> Json:
    message: Json = {"id": f"msg_{serial}", "type": "message", "role": "assistant", "model": model}
    return message | {"content": [], "stop_reason": None, "stop_sequence": None}


def as_body(events: Iterable[Json]) -> Json:
    body = gather(events)
    for block in objects_in(body["content"]):
        block.pop("partial_json", None)  # In a body, a call that was cut has an empty input.
    return body


def output_block(part: Part) -> Json:
    return write_block(replace(part, kind="text") if part.kind == "refusal" else part)


def error_body(failure: Failure) -> Json:
    kind = failure.type
    if kind in (None, "server_error") or failure.status in _ERROR_TYPES:
        kind = _ERROR_TYPES.get(failure.status, "api_error" if failure.status >= 500 else "invalid_request_error")
    labels = {key: value for key, value in {"param": failure.param, "code": failure.code}.items() if value}
    error = failure.details | labels | {"type": kind, "message": failure.message}
    return {**failure.siblings, "type": "error", "error": error}
