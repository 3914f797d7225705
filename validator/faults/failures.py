"""The ways in which a server fails, each for every dialect that has it."""

from collections.abc import Callable
from functools import partial

from ..dialects import DIALECTS, error_body
from ..protocol import End, Failure, Json, as_text
from .wire import DONE_FRAME, Wire

CAUSES = {
    400: Failure("The prompt is longer than the context window", 400, code="context_length_exceeded"),
    429: Failure("Rate limit reached", 429, "rate_limit_error", code="rate_limit_exceeded"),
    500: Failure("GPU out of memory", 500, code="server_error"),
    503: Failure("The server is overloaded", 503, "overloaded_error"),
}


def midway(wire: Wire) -> int:
    """The index of the event in the middle of a stream's text, or of its last call's last piece. 0 for a body."""
    summarise = DIALECTS[wire.dialect].summarise
    pieces = [
        (wire.position(event), summary.kind)
        for event in wire.chunks
        if as_text(event.get("type", "delta")).endswith("delta")
        if (summary := summarise(event)) and summary.kind in ("reasoning", "text", "call")
    ]
    if not pieces:
        return 0
    return pieces[-1 if pieces[-1][1] == "call" else len(pieces) // 2][0]


def _break_off(end: End, wire: Wire) -> None:
    if wire.is_stream:
        del wire.events[midway(wire) :]
    elif end is not End.CLEAN:
        (body,) = wire.frames()
        wire.events = [body[: len(body) // 2]]
    wire.end = end


def _crash_after(count: int, wire: Wire) -> None:
    if wire.is_stream:
        wire.events, wire.end = wire.events[:count], End.CUT


def _error_midway(wire: Wire) -> None:
    if at := midway(wire):
        wire.events[at:] = [_error_event(wire, CAUSES[500], at)]


def _error_first(wire: Wire) -> None:
    if wire.is_stream:
        wire.events = [_error_event(wire, CAUSES[503], 0)]


def _error_event(wire: Wire, failure: Failure, number: int) -> Json:
    if wire.dialect != "responses":
        return error_body(wire.dialect, failure)
    failed = {"status": "failed", "error": {"code": "server_error", "message": failure.message}}
    return {"type": "response.failed", "response": wire.objects[0]["response"] | failed, "sequence_number": number}


def _done_midway(wire: Wire) -> None:
    """Send the end marker with no finish reason before it, as a server does that catches its own crash."""
    if wire.dialect != "responses" and (at := midway(wire)):
        wire.events[at:] = [{"type": "message_stop"} if wire.dialect == "messages" else DONE_FRAME]


def _refuse(status: int, wire: Wire) -> None:
    wire.events, wire.status, wire.is_stream = [error_body(wire.dialect, CAUSES[status])], status, False


FAILURES: dict[str, Callable[[Wire], None]] = {
    "crash-before-any-event": partial(_crash_after, 0),
    "crash-before-first-token": partial(_crash_after, 1),
    "crash-midway": partial(_break_off, End.CUT),
    "closed-midway": partial(_break_off, End.CLEAN),
    "stall-midway": partial(_break_off, End.OPEN),
    "error-midway": _error_midway,
    "error-first": _error_first,
    "done-midway": _done_midway,
    **{f"status-{status}": partial(_refuse, status) for status in CAUSES},
}
