"""Turns a recorded response into a schedule for replay: what to send, and when."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

from ...validator import Capture, End, Response
from ...validator.faults import Fault, Wire
from ...validator.privacy import is_secret
from ...validator.protocol import BODY_HEADERS, EVENT_STREAM, JSON
from ...validator.wire import frames_of
from ..recording import Timing, is_stream

# These tell of the recorded connection and its bytes on the wire, not of the reply.
_STALE_HEADER = re.compile(
    r"connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade|alt-svc|date"
    r"|content-encoding|access-control-.*",
    re.I,
)
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_AFTER_BLANK_LINE = re.compile(rb"(?<=\n\n)|(?<=\r\n\r\n)")


@dataclass(frozen=True)
class Playback:
    """A response ready for replay, with times in seconds since the request.

    `status` is None if the server never answered, and `end` is never CLIENT_LEFT.
    """

    status: int | None
    headers: dict[str, str]
    head_at: float
    pieces: Sequence[tuple[float, bytes]]
    end_at: float
    end: End

    @classmethod
    def of(cls, response: Response) -> "Playback":
        headers = {
            name: value.strip()
            for name, value in (response.headers or {}).items()
            if _HEADER_NAME.fullmatch(name) and value.isascii() and value.isprintable()
            if not (_STALE_HEADER.fullmatch(name) or name.lower() in BODY_HEADERS or is_secret(name))
        }
        if not response.headers:
            headers["content-type"] = EVENT_STREAM if is_stream(response) else JSON
        # What the server would have sent after the client left is unknown, so the reply must not look whole.
        is_unfinished = response.end is End.CLIENT_LEFT or (response.status is None and response.end is End.CLEAN)
        end = End.CUT if is_unfinished else response.end
        if timing := Timing.of(response):
            return cls(response.status, headers, timing.head, list(_reads(response.body, timing)), timing.end, end)
        pieces = [(0.0, piece) for piece in _AFTER_BLANK_LINE.split(response.body) if piece]
        return cls(response.status, headers, 0.0, pieces, response.silence, end)


def with_faults(capture: Capture, faults: Sequence[Fault]) -> tuple[Response, list[Fault]]:
    """Inject `faults` into a capture's response. Return the result, and the faults that applied."""
    response = capture.response
    if not faults or capture.dialect is None or response.status is None:
        return response, []
    wire = Wire.of(capture)
    sound = list(wire.events)
    injected = [fault for fault in faults if fault.inject(wire)]
    if not injected:
        return response, []
    faulty = wire.to_response()
    headers = {name.lower(): value for name, value in (response.headers or {}).items()} | dict(faulty.headers or {})
    extra = {}
    if timing := Timing.of(response):
        arrivals = {id(event): timing.arrival(end) for event, end in zip(sound, _ends(response), strict=False)}
        # An event that a fault has added or replaced comes with the one before it.
        times = accumulate((arrivals.get(id(event), timing.arrival(1)) for event in wire.events), max)
        reads = [[time, len(frame)] for time, frame in zip(times, wire.frames(), strict=True)]
        extra = {"timing": {"head": timing.head, "reads": reads, "end": timing.end}}
    return replace(faulty, headers=headers, extra=extra), injected


def _ends(response: Response) -> Iterable[int]:
    """The offset at which each of a `Wire`'s events ends."""
    if not is_stream(response):
        return [len(response.body)]
    return accumulate(len(frame.raw) for frame in frames_of(response.body))


def _reads(body: bytes, timing: Timing) -> Iterator[tuple[float, bytes]]:
    for time, (start, stop) in zip(timing.times, pairwise([0, *timing.offsets]), strict=True):
        if stop > start:
            yield time, body[start:stop]
