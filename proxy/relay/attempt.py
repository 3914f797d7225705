"""One request to the upstream, with its checker and its response, which it moves on to the client.

An attempt that may be followed by another withholds what its checker gives until there is output. If the reply fails
before that, the client has seen nothing of it, and the attempt raises `Failed`.
"""

import asyncio
import zlib
from collections.abc import Callable
from functools import partial
from hashlib import sha256
from math import inf
from time import monotonic, time

from multidict import CIMultiDict

from ...validator import Checker, End, Mode
from ...validator.protocol import BODY_HEADERS, Failure
from ...validator.requests import Outgoing
from ...validator.wire import READABLE, Inflater
from ..recording import CaptureBuilder
from ..settings import Settings
from ..transport import Converted, Downstream, Unanswered, coding_of, end_to_end
from .precedent import Precedent
from .source import Source
from .timer import Timer

_HEAVY = 192 * 2**10
"""Past so many bytes of a reply, one check can take long enough to hold up other exchanges, so it runs in a thread."""


class Failed(Exception):
    """An attempt failed before any output. `source` is its response, in memory."""

    def __init__(self, failure: Failure, source: Source) -> None:
        self.failure, self.source = failure, source


class Attempt:
    """`request` is None if the exchange is not checked, and `builder` if it is not captured."""

    def __init__(
        self,
        settings: Settings,
        client: Downstream | Converted,
        request: Outgoing | None = None,
        builder: CaptureBuilder | None = None,
        precedent: Precedent | None = None,
    ) -> None:
        self.request = request
        self.checker = request and Checker(
            request.spec.name,
            request,
            mode=settings.mode,
            policy=settings.policy,
            now=int(time()),
            parser_works=bool(precedent and precedent.parser_works),
            has_ended_bare=bool(precedent and precedent.has_ended_bare),
        )
        self.timer = Timer(settings)
        self.source: Source | None = None
        self.problem: str | None = None
        """Why the response stopped, or never came, where the proxy knows more than how it ended."""
        self.on_output: Callable[[], None] | None = None
        """Called once, after the first output has gone to the client."""
        self.on_whole: Callable[[Checker], None] | None = None
        """Called once, when the reply looks whole, which the client may act on before the response has ended."""
        self.has_kept_alive = False
        self._settings = settings
        self._client = client
        self._builder = builder
        self._inflater: Inflater | None = None
        self._head_deadline = inf
        self._read_before_head = sha256()
        self._withheld: tuple[list[bytes], list[bytes]] | None = None
        """The reads so far, and the checker's output for them."""
        self._pushed = b""  # A read that the tap has handed back, since it is to be checked in a thread.
        self._thread: asyncio.Future[bytes] | None = None
        self._events = 0
        self._last_event = self.timer.last_byte

    @property
    def rewrites(self) -> bool:
        """Whether the client gets the checker's output, not the upstream's bytes."""
        return self.checker is not None and self._settings.mode is not Mode.REPORT

    @property
    def patience(self) -> float | None:
        return self.checker.patience if self.checker and not self._thread else None

    def follow(self, earlier: "Attempt") -> None:
        """Go on with the client's stream, if an earlier attempt has begun it."""
        self.has_kept_alive = earlier.has_kept_alive
        if self.checker and self._client.has_begun:
            self.checker.begin_stream()
            self._client.write(self.checker.keep_alive() if self.has_kept_alive else b"")

    async def run(self, source: Source, *, may_fail: bool = False) -> End:
        """With `may_fail`, raises Failed, or Unanswered if the time runs out before any output."""
        self.source, self.timer.last_byte = source, monotonic()
        if self._builder:
            self._builder.start(source.status, source.headers)
        if self.checker:
            self.checker.start(
                source.status, {name: source.headers.get(name, "") for name in ("Content-Type", "Server")}
            )
        if self.rewrites:
            self._head_deadline = self.timer.last_byte + self._settings.head_wait
            self._withheld = ([], []) if may_fail else None
        else:
            await self._client.begin(source.status, source.reason, source.headers)
        coding = coding_of(source.headers)
        if coding in READABLE and coding not in ("", "identity") and (self.checker or self._builder):
            self._inflater = Inflater(coding)
        end = None
        while not (end or source.body.is_exhausted or (self._withheld and self.checker and self.checker.end)):
            end = await self._step(source)
        end = end or End.CLEAN
        if self.checker and self._withheld and end is not End.CLIENT_LEFT:
            await self._expect_output(self.checker, self._withheld, source, end)
        return end

    async def keep_alive(self) -> None:
        """Send the client a keep-alive, if its stream has room for one."""
        if self.checker and not self._thread and (not self._client.has_begun or self._client.write(b"")):
            if comment := self.checker.keep_alive():
                self.has_kept_alive = True
                await self._deliver(comment)

    async def close(self, end: End, failure: Failure | None) -> bool:
        """Tell the checker and the client how the response ended. Return False if the client has had no answer.

        `failure` is the proxy's own reason for ending it, if it had one.
        """
        checker, client = self.checker, self._client
        output = b"".join(self._withheld[1] if self._withheld else ()) + (await self._thread if self._thread else b"")
        self._withheld = self._thread = None
        is_whole = self.patience is not None
        if checker and not checker.is_closed:
            if failure and end is End.CLIENT_LEFT and is_whole:
                end = End.OPEN
            is_ended_by_proxy = end is End.CLIENT_LEFT or (not self.rewrites and self.source is not None)
            if failure and is_ended_by_proxy and not is_whole:
                output = output * self.rewrites + checker.interrupt(failure)
            output += await self._close_checker(checker, end)
        self._tell_whole()
        if end is End.CLIENT_LEFT and not failure:
            pass
        elif checker and (self.rewrites or self.source is None):
            await self._deliver(output)
        elif not client.has_begun:
            return False
        elif client.is_chunked and not self._inflater:
            client.write(output)
        await client.end(end)
        return True

    async def _expect_output(
        self, checker: Checker, withheld: tuple[list[bytes], list[bytes]], source: Source, end: End
    ) -> None:
        """The response is over, and only a body that is yet to be checked can still hold output."""
        if end is End.OPEN and self.problem:
            raise Unanswered(self.problem, end)
        withheld[1].append(await self._close_checker(checker, end))
        if failure := checker.early_failure:
            raise Failed(failure, source.stored(withheld[0], End.CLEAN if end is End.OPEN else end))

    async def _close_checker(self, checker: Checker, end: End) -> bytes:
        silence, pace = monotonic() - self.timer.last_byte, self.timer.pace
        return await self._call(
            checker.load, partial(checker.close, end, silence=silence, problem=self.problem, pace=pace)
        )

    async def _call(self, load: int, check: Callable[[], bytes]) -> bytes:
        if load < _HEAVY:
            return check()
        self._thread = asyncio.ensure_future(asyncio.to_thread(check))
        output = await asyncio.shield(self._thread)  # If this is cancelled, `close` waits for the thread.
        self._thread = None
        return output

    async def _step(self, source: Source) -> End | None:
        """Forward one read, or many through the tap while they flow. Return how the response ended, if it has."""
        client, patience = self._client, self.patience
        if patience is not None and not self._withheld:
            self._tell_whole()
        if (client.has_left or client.ended.is_set()) and patience is None:
            return End.CLIENT_LEFT
        is_steady = client.has_begun and self.timer.first_byte and patience is None
        try:
            data = await self.timer.wait(self._read(source, pushes=bool(is_steady)), self._sooner(patience))
        except TimeoutError:
            if not self._pushed:
                return await self._time_out()
            data, self._pushed = self._pushed, b""
        if data is None or not await self._take(data):
            return End.CUT
        await self._drain()
        return None

    async def _read(self, source: Source, *, pushes: bool) -> bytes | None:
        if not (pushes and not (self._inflater or self._withheld) and await source.body.push(self._take_pushed)):
            return await source.body.read()
        data, self._pushed = self._pushed, b""
        return data

    def _take_pushed(self, data: bytes) -> bool:
        """The hot path, called by the tap. Return False to wake the task: the client is slow, or the end is near."""
        self.timer.last_byte = monotonic()
        checker = self.checker
        output = data if checker is None else checker.skim(data)
        if checker and output is None and checker.load + len(data) >= _HEAVY:
            self._pushed = data
            return False
        if self._builder:
            self._builder.add(data)
        if checker is None or output is not None:
            return self._client.write(output or b"")
        has_room = self._client.write(checker.feed(data))
        self._note_progress(checker)
        return has_room and checker.patience is None and checker.end is None

    async def _take(self, data: bytes) -> bool:
        """Forward one read. Return False if it cannot be inflated."""
        if not data:
            if self.rewrites and not self._withheld:
                await self._deliver(b"")
            return True
        self.timer.heard()
        if not self.rewrites:
            self._client.write(data)
        elif not self._client.has_begun and self.source and any(map(self.source.headers.get, BODY_HEADERS[1:])):
            self._read_before_head.update(data)
        if self._withheld:
            self._withheld[0].append(data)
        try:
            for piece in self._inflater.feed(data) if self._inflater else (data,):
                if self._builder:
                    self._builder.add(piece)
                if self.checker:
                    await self._check(self.checker, piece)
                if self._inflater:  # One read may inflate a thousandfold.
                    await self._drain()
                    await asyncio.sleep(0)
        except zlib.error:
            self.problem = "the compressed data went wrong"
            return False
        return True

    async def _check(self, checker: Checker, data: bytes) -> None:
        keep_alives = checker.keep_alives
        output = await self._call(checker.load + len(data), partial(checker.feed, data))
        if self._withheld:
            self._withheld[1].append(output)
            # Once the head is overdue, the client may need the server's keep-alives to go on waiting.
            is_needed = self._head_deadline == inf and checker.keep_alives > keep_alives and not checker.end
            if not is_needed and (not checker.has_output or checker.is_empty_so_far):
                return
            output, self._withheld = b"".join(self._withheld[1]), None
            output += b"" if self._head_deadline < inf or self._client.has_begun else checker.release_head()
        if self.rewrites:
            await self._deliver(output)
        self._note_progress(checker)

    def _note_progress(self, checker: Checker) -> None:
        if self.on_output and checker.has_output:
            on_output, self.on_output = self.on_output, None
            on_output()
        if checker.events > self._events or not self._events:
            self._events, self._last_event = checker.events, self.timer.last_byte

    def _tell_whole(self) -> None:
        if self.on_whole and self.checker and (self.checker.events or self.checker.is_closed):
            on_whole, self.on_whole = self.on_whole, None
            on_whole(self.checker)

    async def _drain(self) -> None:
        if await self._client.drain():
            self.timer.last_byte = self._last_event = monotonic()  # The upstream was not silent: it was not being read.

    def _sooner(self, patience: float | None) -> float:
        """When the head must leave, or a reply that looks whole is taken to be over."""
        is_over = patience is not None and (self.rewrites or self._client.has_left)
        last = self.timer.last_byte if self._withheld else self._last_event
        return min(
            last + patience if patience and is_over else inf,
            self._head_deadline if self._withheld or not self._client.has_begun else inf,
        )

    async def _time_out(self) -> End | None:
        """Return None if nothing is due yet, which happens because the timer is not reset on each read."""
        now, patience = monotonic(), self.patience
        if self.checker and now >= self._head_deadline:
            self._head_deadline = inf
            if not self._client.has_begun and (not self._withheld or self.checker.begin_stream()):
                await self._deliver(b"" if self._withheld else self.checker.release_head())
        if now < min(self.timer.deadline, self._sooner(patience)):
            return None
        if self.timer.first_byte is None or patience is None:
            self.problem = self.timer.problem
        return End.OPEN

    async def _deliver(self, output: bytes) -> None:
        """Write the checker's output to the client, with the response's head first if it has not been sent."""
        assert self.checker is not None
        head, end, source = self.checker.head, self.checker.end, self.source
        if head is None:
            return
        if not self._client.has_begun:
            # A head that leaves before the body is whole cannot vouch for it: a repair may yet come.
            has_digest = end is End.CLEAN and source and source.body.is_exhausted
            has_digest = has_digest and source and any(map(source.headers.get, BODY_HEADERS[1:]))
            stale = () if has_digest and sha256(output).digest() == self._read_before_head.digest() else BODY_HEADERS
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
