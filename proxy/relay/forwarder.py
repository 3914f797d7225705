"""Moves one response from the upstream, through the checker, to the client."""

import asyncio
import zlib
from collections.abc import Callable
from hashlib import sha256
from math import inf
from time import monotonic

from multidict import CIMultiDict

from ...validator import Checker, End, Mode
from ...validator.protocol import BODY_HEADERS, Failure, Pace
from ...validator.wire import READABLE, Inflater
from ..recording import CaptureBuilder
from ..settings import Settings
from ..transport import Downstream, coding_of, end_to_end
from .source import Source, seconds_until


class Forwarder:
    """Forwards one response. `checker` is None if it is not checked, and `builder` if it is not captured."""

    def __init__(self, settings: Settings, client: Downstream) -> None:
        self.checker: Checker | None = None
        self.builder: CaptureBuilder | None = None
        self.first_byte: float | None = None
        self.last_byte = self.asked_at = monotonic()
        self.problem: str | None = None
        """Why the response stopped, or never came, where the proxy knows more than how it ended."""
        self.on_whole: Callable[[], None] | None = None
        """Called whenever the reply looks whole, which the client may act on before the response has ended."""
        self.may_forget_request = self.has_forgotten_request = False
        self._settings = settings
        self._client = client
        self._source: Source | None = None
        self._inflater: Inflater | None = None
        self._head_deadline = inf
        self._read_before_head = sha256()
        self._has_kept_alive = False
        self._events = 0
        self._last_event = self.last_byte

    @property
    def rewrites(self) -> bool:
        """Whether the client gets the checker's output, not the upstream's bytes."""
        return self.checker is not None and self._settings.mode is not Mode.REPORT

    @property
    def patience(self) -> float | None:
        return self.checker.patience if self.checker else None

    def check_with(self, checker: Checker) -> None:
        """Take the checker for another try, which goes on with a stream that an earlier one has begun."""
        self.checker = checker
        if self._client.has_begun:
            checker.begin_stream()
            self._client.write(checker.keep_alive() if self._has_kept_alive else b"")

    async def begin_stream(self, source: Source) -> None:
        """Send a streaming client the head of `source`, whose first output is slow to come."""
        if self.checker and not self._client.has_begun:
            self.checker.begin_stream()
            await self._deliver(b"", source)

    async def run(self, source: Source) -> End:
        self._source, self.last_byte = source, monotonic()
        if self.checker:
            self.checker.start(source.status, {"content-type": source.headers.get("Content-Type", "")})
        if self.rewrites:
            self._head_deadline = self.last_byte + self._settings.head_wait
        else:
            await self._client.begin(source.status, source.reason, source.headers)
        coding = coding_of(source.headers)
        if coding in READABLE and coding not in ("", "identity") and (self.checker or self.builder):
            self._inflater = Inflater(coding)
        while not source.body.is_exhausted:
            if end := await self._step(source):
                return end
        return End.CLEAN

    async def keep_alive(self, interval: float) -> None:
        """Send the client a keep-alive after each `interval` seconds of silence, until cancelled."""
        client = self._client
        while self.checker:
            wait = client.last_write + interval - monotonic()
            if wait <= 0 and (not client.has_begun or client.write(b"")):
                self._has_kept_alive |= bool(comment := self.checker.keep_alive())
                await self._deliver(comment)
            await asyncio.sleep(wait if wait > 0 else interval)

    async def close(self, end: End, failure: Failure | None) -> bool:
        """Tell the checker and the client how the response ended. Return False if the client has had no answer.

        `failure` is the proxy's own reason for ending it, if it had one.
        """
        checker, client = self.checker, self._client
        is_whole, output = self.patience is not None, b""
        if checker:
            if failure and end is End.CLIENT_LEFT and is_whole:
                end = End.OPEN
            is_ended_by_proxy = end is End.CLIENT_LEFT or (not self.rewrites and self._source is not None)
            if failure and is_ended_by_proxy and not is_whole:
                output = checker.interrupt(failure)
            pace = Pace(self.first_byte - self.asked_at, self.last_byte - self.asked_at) if self.first_byte else None
            output += checker.close(end, silence=monotonic() - self.last_byte, problem=self.problem, pace=pace)
        if end is End.CLIENT_LEFT and not failure:
            pass
        elif checker and (self.rewrites or self._source is None):
            await self._deliver(output)
        elif not client.has_begun:
            return False
        elif client.is_chunked and not self._inflater:
            client.write(output)
        await client.end(end)
        return True

    async def _step(self, source: Source) -> End | None:
        """Forward one read, or many through the tap while they flow. Return how the response ended, if it has."""
        client, body, patience = self._client, source.body, self.patience
        if patience is not None and self.on_whole:
            self.on_whole()
        is_client_gone = client.has_left or client.ended.is_set()
        if is_client_gone and patience is None:
            return End.CLIENT_LEFT
        is_steady = client.has_begun and self.first_byte is not None and patience is None and not self._inflater
        try:
            async with asyncio.timeout(seconds_until(self._deadline(patience))):
                data = b"" if is_steady and await body.push(self._take_pushed) else await body.read()
        except TimeoutError:
            return await self._time_out()
        if data is None or not await self._take(data):
            return End.CUT
        await self._drain()
        return None

    def _take_pushed(self, data: bytes) -> bool:
        """The hot path, called by the tap. Return False to wake the task: the client is slow, or the end is near."""
        self.last_byte = monotonic()
        checker = self.checker
        if self.builder:
            self.builder.add(data)
        if checker is None:
            return self._client.write(data)
        if (output := checker.skim(data)) is not None:
            return self._client.write(output)
        has_room = self._client.write(self._check(checker, data))
        return has_room and checker.patience is None and checker.end is None

    async def _take(self, data: bytes) -> bool:
        """Forward one read. Return False if it cannot be inflated."""
        if not data:
            if self.rewrites:
                await self._deliver(b"")
            return True
        self.last_byte = monotonic()
        self.first_byte = self.first_byte or self.last_byte
        if not self.rewrites:
            self._client.write(data)
        elif not self._client.has_begun:
            self._read_before_head.update(data)
        try:
            for piece in self._inflater.feed(data) if self._inflater else (data,):
                if self.builder:
                    self.builder.add(piece)
                if self.checker:
                    output = self._check(self.checker, piece)
                    if self.rewrites:
                        await self._deliver(output)
                if self._inflater:  # One read may inflate a thousandfold.
                    await self._drain()
                    await asyncio.sleep(0)
        except zlib.error:
            self.problem = "the compressed data went wrong"
            return False
        return True

    def _check(self, checker: Checker, data: bytes) -> bytes:
        output = checker.feed(data)
        if self.may_forget_request and checker.forget_conversation():
            self.may_forget_request, self.has_forgotten_request = False, True
        if checker.events > self._events or not self._events:
            self._events, self._last_event = checker.events, self.last_byte
        return output

    async def _drain(self) -> None:
        if await self._client.drain():
            self.last_byte = self._last_event = monotonic()  # The upstream was not silent: it was not being read.

    def _deadline(self, patience: float | None) -> float:
        if self.first_byte is None:
            deadline = self.asked_at + self._settings.first_byte_timeout
        else:
            deadline = self.last_byte + self._settings.silence_timeout
        if patience is not None and (self.rewrites or self._client.has_left):
            deadline = min(deadline, self._last_event + patience)
        return deadline if self._client.has_begun else min(deadline, self._head_deadline)

    async def _time_out(self) -> End | None:
        """Return None if nothing is due yet, which happens because the timer is not reset on each read."""
        now, patience = monotonic(), self.patience
        if self.checker and not self._client.has_begun and now >= self._head_deadline:
            self._head_deadline = inf
            await self._deliver(self.checker.release_head())
        if now < self._deadline(patience):
            return None
        if self.first_byte is None:
            self.problem = self._settings.first_byte_problem
        elif patience is None:
            self.problem = self._settings.silence_problem
        return End.OPEN

    async def _deliver(self, output: bytes, source: Source | None = None) -> None:
        """Write the checker's output to the client, with the response's head first if it has not been sent."""
        assert self.checker is not None
        head, end, source = self.checker.head, self.checker.end, source or self._source
        if head is None:
            return
        if not self._client.has_begun:
            # A head that leaves before the body is whole cannot vouch for it: a repair may yet come.
            is_untouched = end is End.CLEAN and sha256(output).digest() == self._read_before_head.digest()
            stale = () if is_untouched and source and source.body.is_exhausted else BODY_HEADERS
            headers = end_to_end(source.headers, *stale, "content-encoding") if source else CIMultiDict[str]()
            if head.content_type:
                headers["Content-Type"] = head.content_type
            if end is End.CLEAN:
                headers["Content-Length"] = str(len(output))
            reason = source.reason if source and source.status == head.status else None
            await self._client.begin(head.status, reason, headers)
        self._client.write(output)
        if end is not None:
            await self._client.end(end, after_error=end is End.CUT)
