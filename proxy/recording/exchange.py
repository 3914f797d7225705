"""What is known of an exchange once it is over, and while it is open."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field

from ...validator import Capture, End, Level, Request, Response, Result
from ...validator.findings import Audience
from ...validator.protocol import BODY_HEADERS, Json
from .pace import PaceMeter, Silence

MAX_KEPT_BODY = 2**28
MAX_UNCHECKED_BODY = 2**20
VERDICTS = (*(level.value for level in Level), "unchecked", "clean")


@dataclass(frozen=True)
class RelayedExchange:
    """An exchange that the proxy has finished, with credentials redacted. `status` is the one that the client got.

    `capture` is there only if the settings keep it, and `result` then has the reply's usage.
    """

    method: str
    path: str
    status: int | None
    seconds: float
    first_chunk: float | None
    request_size: int
    end: End
    result: Result
    capture: Capture | None
    cure: str | None = None
    """If edits got the request accepted: the value for `edits` in wirelint.yaml that declares them."""
    audience: Audience | None = None
    """The client, if its User-Agent is known."""

    @property
    def size(self) -> int:
        """About how many bytes of the wire it holds."""
        size = self.request_size + (len(self.capture.response.body) if self.capture else 0)
        return size * (2 if self.capture and "client_side" in self.capture.extra else 1)

    @property
    def verdict(self) -> str:
        """The level of the worst finding, or else "unchecked" or "clean"."""
        worst = next((level.value for level in reversed(Level) if self.result.reaches(level)), None)
        return worst or ("unchecked" if self.result.unchecked else "clean")


@dataclass(frozen=True)
class Progress:
    """How far a response has come. Times are in seconds since the request."""

    status: int | None
    size: int
    seconds: float
    last_output: float | None
    stalls: list[Silence]
    has_ended: bool
    """The reply is over, although the response is not."""


@dataclass(frozen=True)
class OpenExchange:
    """An exchange that is still being relayed. `so_far` takes a pass over all of it, so it is made only on demand."""

    name: str
    progress: Progress
    levels: dict[str, Level]
    """The rules that have fired."""
    so_far: RelayedExchange | None


@dataclass
class _Received:
    """The response to one try. `end` is set once the try has failed, and nothing is added after that."""

    pace: PaceMeter
    status: int | None = None
    headers: dict[str, str] = field(default_factory=dict[str, str])
    body: bytearray = field(default_factory=bytearray)
    head: float | None = None
    reads: list[list[float]] = field(default_factory=list[list[float]])
    reads_in_pace: int = 0
    end: float | None = None


class CaptureBuilder:
    """Collects what the upstream sends, and when, into a capture."""

    def __init__(self, limit: int, dialect: str | None) -> None:
        self.extra: Json = {}
        """More keys for the capture."""
        self._limit = limit
        self._dialect = dialect
        self._time = time.time()
        self._began = time.monotonic()
        self._received = _Received(PaceMeter(dialect))
        self._failed: list[tuple[object, _Received]] = []

    def next_try(self) -> None:
        self._received = _Received(PaceMeter(self._dialect))

    def set_aside(self, key: object) -> None:
        """This try has failed. Its response may still be the one that the client gets."""
        self._received.end = self._elapsed()
        self._failed.append((key, self._received))

    def bring_back(self, key: object) -> None:
        """A response that was set aside is played again. It keeps the times at which it really came."""
        self._received = next(received for known, received in self._failed if known is key)

    def start(self, status: int, headers: Mapping[str, str]) -> None:
        if (received := self._received).end is not None:
            return
        received.status, received.head = status, self._elapsed()
        is_encoded = any(name.lower() == "content-encoding" for name in headers)
        stale = (*BODY_HEADERS, "content-encoding") if is_encoded else ("content-length",)  # The body is kept inflated.
        received.headers = {name.lower(): value for name, value in headers.items() if name.lower() not in stale}

    def add(self, data: bytes) -> None:
        if (received := self._received).end is not None:
            return
        if len(received.body) + len(data) > self._limit:
            self._limit = 0
            self.extra["unchecked"] = "the body was too large to record"
        else:
            received.body += data
            received.reads.append([self._elapsed(), len(data)])

    def progress(self) -> Progress:
        """Goes through the reads since it was last called, so that `add` has no work to do for it."""
        received, pace, now = self._received, self._received.pace, self._elapsed()
        pace.add(received.body, received.reads[received.reads_in_pace :])
        received.reads_in_pace = len(received.reads)
        return Progress(received.status, len(received.body), now, pace.last_output, pace.stalls(now), pace.has_ended)

    def to_capture(self, result: Result, request: Request, end: End, silence: float, problem: str | None) -> Capture:
        got = self._received
        timing: Json = {"reads": list(got.reads)} | ({} if got.head is None else {"head": got.head})
        timing["end"] = got.end or self._elapsed()
        response = Response(
            got.status, got.headers, bytes(got.body), end, round(silence, 3), problem, {"timing": timing}
        )
        extra = {"version": 1, **self.extra, **({"unchecked": result.unchecked} if result.unchecked else {})}
        return Capture(result.name, request, response, result.dialect, round(self._time, 3), extra)

    def _elapsed(self) -> float:
        return round(time.monotonic() - self._began, 4)
