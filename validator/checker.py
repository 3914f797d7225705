"""Checks one exchange: feed it the response's bytes, and take the bytes for the client.

Theory of operation. The first bytes decide whether the response is a stream or a body, whatever its headers
say. Either reader turns bytes into events and hands them to the dialect, which keeps the reply's state, flags
each fault, and mends the event. Events wait in the outbox while a check holds them, and the delivery writes
them out. The three modes run the same checks and differ only in what the client gets:

- report: the input, untouched and at once;
- repair: the mended events;
- strict: the events as they came, and an error in place of the first with an error-level finding.

There is no I/O and no clock here. The caller says what the time is, and when a silence has gone on too long.
"""

import re
import traceback
from collections.abc import Mapping
from pathlib import PurePath

from .ask import Ask
from .body import BodyReader
from .delivery import EVENT_STREAM, JSON, Delivery, Head
from .dialect import Dialect, End
from .dialects import dialect_named
from .exchange import Exchange
from .failure import Failure
from .findings import Finding, without_echoes
from .jsontext import is_object, parse
from .policy import Mode, Policy
from .reply import Reply
from .sse import BOM
from .stream import StreamReader

LONG_SILENCE = 10.0
"""Seconds of silence after which a client that leaves has probably met a stall."""

MAX_BACKLOG = 64 * 2**20
MAX_HELD_EVENTS = 100_000
MAX_REPLY = 2**30

_SSE_FIELD = re.compile(rb"\s*(data|event|id|retry|error)?:")
_LONGEST_FIELD = len("retry:")


class Checker:
    """Call `start`, `feed` any number of times, then `close`.

    `request` is the request's parsed body, if known. `now` is the Unix time, for a reply that lacks its own.
    """

    def __init__(
        self,
        dialect: str,
        request: object = None,
        *,
        mode: Mode = Mode.REPORT,
        policy: Policy | None = None,
        now: int = 0,
        shortcut: bool = True,
    ) -> None:
        kind = dialect_named(dialect)
        ask = kind.read_request(request) if is_object(request) else Ask()
        self._exchange = Exchange(ask, policy or Policy.default(), strict=mode is Mode.STRICT, now=now)
        self._dialect: Dialect = kind(self._exchange)
        self._reports_only = mode is Mode.REPORT
        self._shortcut = shortcut
        self._delivery = Delivery(self._dialect, 200)
        self._reader: StreamReader | BodyReader | None = None
        self._upstream_head: Head | None = None
        self._upstream_end: End | None = None
        self._content_type: str | None = None
        self._from_file = False
        self._opening = bytearray()
        self._size = 0
        self._gave_up = False

    @property
    def findings(self) -> list[Finding]:
        return without_echoes(self._exchange.findings.values())

    @property
    def reply(self) -> Reply:
        return self._dialect.reply()

    @property
    def events(self) -> int:
        return self._reader.events if self._reader else 0

    @property
    def head(self) -> Head | None:
        """The status and content type for the client. No output comes while this is None."""
        if self._reports_only and self._upstream_head:
            return self._upstream_head
        return self._delivery.head if self._delivery.head_is_sent else None

    @property
    def end(self) -> End | None:
        """How to end the client's response, once all of it has been handed out."""
        return self._upstream_end if self._reports_only and self._upstream_head else self._delivery.end

    @property
    def patience(self) -> float | None:
        """Once the reply looks whole: after how many seconds without an event to `close` it as OPEN."""
        return self._reader.patience if self._reader and not self._gave_up else None

    def start(self, status: int = 200, headers: Mapping[str, str] | None = None) -> None:
        """Without `headers` the bytes are a bare file, whose status cannot change. Empty ones were not kept."""
        self._upstream_head = self._delivery.head = Head(status)
        self._delivery.discards = self._reports_only
        self._from_file = self._delivery.head_is_sent = headers is None
        if headers:
            self._content_type = next((v for k, v in headers.items() if k.lower() == "content-type"), "")
        if status >= 400:
            self._open_reader(is_stream=False)

    def feed(self, data: bytes) -> bytes:
        if self._gave_up:
            self._delivery.write(data)
        else:
            try:
                self._read(data)
            except Exception as error:
                self._report_bug(error)
        return data if self._reports_only else self._delivery.take()

    def release_head(self) -> bytes:
        """Stop waiting for a first event that might change the status."""
        if self._reader is None and self._exchange.ask.stream is not None:
            self._delivery.as_stream = self._exchange.ask.stream
            self._expect_content_type(EVENT_STREAM if self._exchange.ask.stream else JSON)
        self._delivery.head_is_sent = True
        return self.feed(b"")

    def close(self, end: End = End.CLEAN, *, silence: float = 0.0, problem: str | None = None) -> bytes:
        """The response is over, `silence` seconds after its last byte. If it never started, `problem` says why."""
        self._upstream_end = end
        if end is End.CLIENT_LEFT and silence >= (self.patience or float("inf")):
            end = End.OPEN
        if not self._gave_up:
            try:
                self._close(end, silence, problem)
            except Exception as error:
                self._report_bug(error)
        self._delivery.finish(end)
        return self._delivery.take()

    def _read(self, data: bytes) -> None:
        if self._reader is None:
            self._opening += data
            self._pass_leading_space()
            is_stream = self._sniff(len(data))
            if is_stream is not None:
                self._open_reader(is_stream)
        else:
            self._reader.feed(data)
        self._size += len(data)
        backlog = self._reader.backlog if self._reader else len(self._opening)
        if backlog > MAX_BACKLOG or self._size > MAX_REPLY or len(self._exchange.outbox) > MAX_HELD_EVENTS:
            self._exchange.flag("limit-exceeded", None)
            self._give_up()

    def _close(self, end: End, silence: float, problem: str | None) -> None:
        exchange = self._exchange
        if end is End.CLIENT_LEFT:
            if silence >= LONG_SILENCE:
                exchange.flag("client-left-in-silence", None, seconds=round(silence))
        elif self._upstream_head is None:
            cause = problem or "the server never answered"
            exchange.flag("no-response", None, cause=cause)
            self._delivery.fail(Failure.of_rule("no-response", cause, 504 if end is End.OPEN else 502))
        else:
            reader = self._reader or self._open_reader(self._sniff_whole())
            reader.close(end)

    def _pass_leading_space(self) -> None:
        """Some servers keep a slow reply alive with white space."""
        if self._delivery.head_is_sent and self._opening[:1].isspace():
            length = len(self._opening) - len(self._opening.lstrip())
            if self._exchange.ask.stream is not False:
                length = self._opening.rfind(b"\n", 0, length) + 1
            self._delivery.write(bytes(self._opening[:length]))
            del self._opening[:length]

    def _sniff(self, fresh: int) -> bool | None:
        """Whether the response is a stream; None until enough of it has come."""
        start = self._opening[:4096].removeprefix(BOM).lstrip()
        if start.startswith(b"{"):
            has_line = self._opening.find(b"\n", max(len(self._opening) - fresh, self._opening.find(b"{"))) >= 0
            return self._sniff_whole() if has_line else None
        if _SSE_FIELD.match(start) or len(start) >= _LONGEST_FIELD:
            return self._sniff_whole()
        return None

    def _sniff_whole(self) -> bool:
        start = bytes(self._opening).removeprefix(BOM).lstrip()
        if start.startswith(b"{"):
            first_line = parse(start.partition(b"\n")[0])
            return is_object(first_line) and self._dialect.is_event(first_line)
        claims_stream = EVENT_STREAM in (self._content_type or "").lower()
        return bool(_SSE_FIELD.match(start)) or (claims_stream and start[:1] not in b"[<")

    def _open_reader(self, is_stream: bool) -> StreamReader | BodyReader:
        delivery, exchange = self._delivery, self._exchange
        if not is_stream:
            self._reader = BodyReader(self._dialect, delivery, self._content_type, from_file=self._from_file)
        else:
            if exchange.ask.stream is not False:
                self._expect_content_type(EVENT_STREAM)
            elif exchange.flag("stream-instead-of-body", None):
                delivery.set_content_type(JSON)
                delivery.gathered = []
            delivery.as_stream = delivery.gathered is None
            self._reader = StreamReader(self._dialect, delivery, from_file=self._from_file, shortcut=self._shortcut)
        opening, self._opening = bytes(self._opening), bytearray()
        self._reader.feed(opening)
        return self._reader

    def _expect_content_type(self, expected: str) -> None:
        sent, self._content_type = self._content_type, None
        if sent is not None and expected not in sent.lower():
            if self._exchange.flag("content-type-wrong", None, sent=sent, expected=expected):
                self._delivery.set_content_type(expected)

    def _report_bug(self, error: Exception) -> None:
        """A bug in a rule must neither pass unseen nor take the reply down with it."""
        frame = traceback.extract_tb(error.__traceback__)[-1]
        place = f"{PurePath(frame.filename).name}:{frame.lineno}"
        self._exchange.flag("internal-error", None, error=type(error).__name__, place=place)
        self._give_up()

    def _give_up(self) -> None:
        self._gave_up = True
        if self._exchange.failure is not None:
            self._delivery.fail(self._exchange.failure)
            return
        self._delivery.write(self._reader.give_up() if self._reader else bytes(self._opening))
        self._delivery.head_is_sent = True
