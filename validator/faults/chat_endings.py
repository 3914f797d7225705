"""Faults in how a chat reply ends."""

import copy
from copy import deepcopy

from ..protocol import Json, Shape, as_object, as_text, is_object, objects_in, parse, shape_of, with_brackets_closed
from .chat_calls import streamed_calls
from .chat_fields import WITH_CHOICES
from .registry import Edit, Effect, fault, register
from .wire import DONE_FRAME, Wire


def _finishes(wire: Wire, *reasons: str) -> list[tuple[Json, Json]]:
    finishes = [(event, part) for event, part in wire.parts if part.get("finish_reason")]
    return [(event, part) for event, part in finishes if not reasons or part["finish_reason"] in reasons]


def _last_finish(wire: Wire) -> tuple[Json, Json, Json] | None:
    """A stream's last finish chunk, its choice, and the chunk before it. None unless that is the same choice's."""
    parts = wire.streamed_parts
    if len(parts) < 3 or not parts[-1][1].get("finish_reason") or parts[-2][1].get("finish_reason"):
        return None
    if parts[-1][1].get("index") != parts[-2][1].get("index") or "role" in (parts[-2][1].get("delta") or ["role"]):
        return None
    return *parts[-1], parts[-2][0]


def _finishing_as(reason: str, *replaced: str) -> Edit:
    """An edit that changes the `replaced` finish reasons, or else all, to `reason`."""

    def edit(wire: Wire) -> None:
        for _, part in _finishes(wire, *replaced):
            part["finish_reason"] = reason

    return edit


register("finish-reason-failure", _finishing_as("abort"), Effect.FAILED, dialects=WITH_CHOICES)
register("finish-reason-unknown", _finishing_as("other"), Effect.DAMAGED, dialects=WITH_CHOICES)
register("length-below-limit", _finishing_as("length", "stop"), Effect.DAMAGED, dialects=WITH_CHOICES)
register("finish-at-limit", _finishing_as("stop", "length"), Effect.DAMAGED, dialects=WITH_CHOICES)


@fault(dialects=WITH_CHOICES)
def finish_reason_key_missing(wire: Wire) -> None:
    for _, part in wire.streamed_parts:
        if part.get("finish_reason", "") is None:
            del part["finish_reason"]


@fault(dialects=WITH_CHOICES)
def finish_reason_empty(wire: Wire) -> None:
    for _, part in wire.streamed_parts:
        part["finish_reason"] = part.get("finish_reason") or ""


@fault(dialects=WITH_CHOICES)
def finish_reason_alias(wire: Wire) -> None:
    aliases = {"stop": "eos_token", "length": "max_tokens", "tool_calls": "tool_use"}
    for _, part in _finishes(wire, *aliases):
        part["finish_reason"] = aliases[part["finish_reason"]]


@fault(dialects=WITH_CHOICES)
def finish_reason_missing(wire: Wire) -> None:
    """A natural stop has no finish reason, in a reply that ends with its usage."""
    for _, part in _finishes(wire, "stop", "tool_calls") if wire.usages else ():
        part["finish_reason"] = None


@fault(Effect.FAILED, rule="finish-reason-missing", dialects=WITH_CHOICES)
def crash_then_done(wire: Wire) -> None:
    if len(wire.chunks) > 1:
        wire.events[wire.position(wire.chunks[0]) + 1 :] = [DONE_FRAME]


@fault(Effect.FAILED, dialects=WITH_CHOICES)
def data_after_error(wire: Wire) -> None:
    """An error comes mid-stream, and the stream still goes on to a clean stop."""
    wire.insert_midway({"error": {"message": "Out of memory", "type": "server_error", "param": None, "code": None}})


@fault(dialects=WITH_CHOICES)
def terminal_chunk_repeated(wire: Wire) -> None:
    for event, part in _finishes(wire) if wire.is_stream else ():
        output: Json = {"delta": {}} if wire.dialect == "chat" else {"text": ""}
        again = event | {"choices": [part | output | {"finish_reason": "stop"}], "usage": None}
        wire.events.insert(wire.position(event) + 1, copy.deepcopy(again))


@fault(dialects=WITH_CHOICES)
def done_missing(wire: Wire) -> None:
    if DONE_FRAME in wire.events:
        del wire.events[wire.events.index(DONE_FRAME) :]


@fault()
def content_after_finish(wire: Wire) -> None:
    if found := _last_finish(wire):
        terminal, _, before = found
        wire.events.insert(wire.position(before), wire.events.pop(wire.position(terminal)))


@fault()
def content_with_finish(wire: Wire) -> None:
    if (found := _last_finish(wire)) and not found[1].get("delta"):
        _, part, before = found
        part["delta"] = before["choices"][0]["delta"]
        del wire.events[wire.position(before)]


@fault()
def chunk_after_finish(wire: Wire) -> None:
    if found := _last_finish(wire):
        terminal, part, _ = found
        empty: Json = terminal | {"choices": [part | {"delta": {}, "finish_reason": None}], "usage": None}
        wire.events.insert(wire.position(terminal) + 1, empty)


@fault()
def stop_after_tool_calls(wire: Wire) -> None:
    for _, part in _finishes(wire, "tool_calls") if not as_object(wire.request.get("tool_choice")) else ():
        part["finish_reason"] = "stop"


@fault()
def tool_calls_finish_without_call(wire: Wire) -> None:
    for _, part in _finishes(wire, "stop") if not wire.request.get("tool_choice") else ():
        part["finish_reason"] = "tool_calls"


@fault(Effect.TRUNCATED)
def length_overwritten(wire: Wire) -> None:
    """A reply cut inside a call's arguments, and not just before their closing brackets, ends as `tool_calls`."""
    for _, part in _finishes(wire, "length"):
        if wire.is_stream:
            calls = [call for (index, _), call in streamed_calls(wire).items() if index == part.get("index")]
        else:
            calls = [[call] for call in objects_in(as_object(part.get("message")).get("tool_calls"))]
        texts = [
            "".join(as_text(as_object(piece.get("function")).get("arguments")) for piece in call) for call in calls
        ]
        if texts and shape_of(texts[-1]) is Shape.CUT and not is_object(parse(with_brackets_closed(texts[-1]))):
            part["finish_reason"] = "tool_calls"


@fault(Effect.FAILED)
def reply_restarted(wire: Wire) -> None:
    opening = wire.chunks[:2] if len(wire.chunks) > 2 and wire.request.get("n", 1) == 1 else []
    deltas = wire.messages[: len(opening)]
    if len(deltas) == 2 and deltas[0].get("role") and any(map(deltas[1].get, ("content", "reasoning_content"))):
        wire.events[0:0] = [deepcopy(chunk) | {"id": "chatcmpl-first-try"} for chunk in opening]
