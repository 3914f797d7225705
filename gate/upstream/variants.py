"""The named variants of a reply: changes to what is said, legal ways to say it, failures, and injectable faults."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace

from ...validator import Response
from ...validator.faults import FAULTS, Wire
from ...validator.protocol import Json
from .dialects import write
from .failures import FAILURES, RETRY_AFTER, midway
from .turn import Part, Turn

Variant = str | Callable[[Wire], None]
"""A name, or an edit of the caller's own."""


def _as_refusal(turn: Turn) -> Turn:
    return replace(turn, parts=tuple(Part("refusal", p.text) if p.kind == "text" else p for p in turn.parts))


def _ended_early(turn: Turn, finish: str) -> Turn:
    """A reply that ends in text loses the second half of that."""
    *before, last = turn.parts
    if last.kind != "call":
        last = last._replace(text=last.text[: len(last.text) // 2])
    return replace(turn, parts=(*before, last), finish=finish, is_cut=True, spends_limit=finish == "length")


_REWRITES: dict[str, Callable[[Turn], Turn]] = {
    "at-limit": lambda turn: _ended_early(turn, "length"),
    "filtered": lambda turn: _ended_early(turn, "content_filter"),
    "cut-call": lambda turn: replace(turn, is_cut=True),
    "refusal": _as_refusal,
    "unsplit": lambda turn: replace(turn, is_unsplit=True),
    "interleaved": lambda turn: replace(turn, is_interleaved=True),
}


def _keep_alives(wire: Wire) -> None:
    if at := midway(wire):
        ping: Json | bytes = {"type": "ping"} if wire.dialect == "messages" else b": keep-alive\n\n"
        wire.events.insert(at, ping)
        wire.events.insert(1, ping)


def _unknown_fields(wire: Wire) -> None:
    for holder in [*wire.objects, *(part for _, part in wire.parts), *wire.messages]:
        holder["x_vendor"] = {"region": "north", "scores": [1, 2.5]}


def _unknown_event(wire: Wire) -> None:
    if wire.dialect in ("responses", "messages") and (at := midway(wire)):
        wire.events.insert(at, {"type": "response.x_progress" if wire.dialect == "responses" else "x_progress"})
        for number, event in enumerate(wire.chunks if wire.dialect == "responses" else ()):
            event["sequence_number"] = number


def _azure_preamble(wire: Wire) -> None:
    if wire.dialect == "chat" and wire.is_stream:
        filtered: Json = {"prompt_filter_results": [{"prompt_index": 0, "content_filter_results": {}}]}
        wire.events.insert(0, {"id": "", "object": "", "created": 0, "model": "", "choices": [], **filtered})


def _empty_deltas(wire: Wire) -> None:
    if wire.dialect == "chat" and (at := midway(wire)):
        first = wire.chunks[0]
        deltas: list[Json] = [{}, {"content": ""}, {"content": None}]
        wire.events[at:at] = [first | {"choices": [first["choices"][0] | {"delta": delta}]} for delta in deltas]


def _reframing(reframe: Callable[[bytes], bytes]) -> Callable[[Wire], None]:
    def edit(wire: Wire) -> None:
        wire.reframe = reframe

    return edit


def _over_lines(frame: bytes) -> bytes:
    before, found, data = frame.partition(b"data: {")
    lines = json.dumps(json.loads(b"{" + data), indent=0).splitlines() if found else []
    return before + "".join(f"data: {line}\n" for line in lines).encode() + b"\n" if found else frame


_EDITS: dict[str, Callable[[Wire], None]] = {
    "keep-alives": _keep_alives,
    "unknown-fields": _unknown_fields,
    "unknown-event": _unknown_event,
    "azure-preamble": _azure_preamble,
    "empty-deltas": _empty_deltas,
    "crlf": _reframing(lambda frame: frame.replace(b"\n", b"\r\n")),
    "no-spaces": _reframing(lambda frame: frame.replace(b"event: ", b"event:", 1).replace(b"data: ", b"data:", 1)),
    "data-over-lines": _reframing(_over_lines),
    **FAILURES,
}


def rewritten(turn: Turn, variants: Sequence[Variant]) -> Turn:
    """What is said in those variants."""
    for name in variants:
        turn = _REWRITES[name](turn) if isinstance(name, str) and name in _REWRITES else turn
    return turn


def respond(dialect: str, request: Json, turn: Turn, variants: Sequence[Variant] = ()) -> Response | None:
    """None if the dialect cannot say the turn, or the reply has no place for one of the named `variants`."""
    wire = write(dialect, request, rewritten(turn, variants))
    if wire is None:
        return None
    for name in variants:
        if not isinstance(name, str):
            name(wire)
            continue
        if name in _REWRITES:
            plain = write(dialect, request, rewritten(turn, [other for other in variants if other != name]))
            without = plain and plain.to_response()
        else:
            without = wire.to_response()
            (_EDITS.get(name) or FAULTS[name].inject)(wire)
        if wire.to_response() == without:
            return None
    response = wire.to_response()
    retry = {"retry-after": str(RETRY_AFTER)} if wire.status == 429 else {}
    return replace(response, headers={**(response.headers or {}), **retry})
