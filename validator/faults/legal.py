"""Legal but unusual ways to write a reply, on which clients and gateways often trip."""

import json
from collections.abc import Callable

from ..protocol import Json
from .failures import midway
from .wire import Wire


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


LEGAL_FORMS: dict[str, Callable[[Wire], None]] = {
    "keep-alives": _keep_alives,
    "unknown-fields": _unknown_fields,
    "unknown-event": _unknown_event,
    "azure-preamble": _azure_preamble,
    "empty-deltas": _empty_deltas,
    "crlf": _reframing(lambda frame: frame.replace(b"\n", b"\r\n")),
    "no-spaces": _reframing(lambda frame: frame.replace(b"event: ", b"event:", 1).replace(b"data: ", b"data:", 1)),
    "data-over-lines": _reframing(_over_lines),
}
