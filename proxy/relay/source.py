"""A response as the forwarder reads it: straight from the upstream, or from memory once it has been edited."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Protocol

import aiohttp
from multidict import CIMultiDict

from ...validator import End, Response
from ...validator.protocol import BODY_HEADERS
from ...validator.wire import inflate
from ..transport import Tap, Unanswered, coding_of, end_to_end
from .timer import Timer


class Body(Protocol):
    """The interface of a `Tap`."""

    @property
    def is_exhausted(self) -> bool: ...

    async def read(self) -> bytes | None: ...

    async def push(self, take: Callable[[bytes], bool], /) -> bool: ...


class _Stored:
    """A body in memory."""

    def __init__(self, pieces: Iterable[bytes], end: End) -> None:
        self._pieces = deque(filter(None, pieces))
        self._end = end

    @property
    def is_exhausted(self) -> bool:
        return not self._pieces and self._end is End.CLEAN

    async def read(self) -> bytes | None:
        await asyncio.sleep(0)
        if not self._pieces and self._end is End.OPEN:
            await asyncio.Event().wait()
        return self._pieces.popleft() if self._pieces else None

    async def push(self, _take: Callable[[bytes], bool]) -> bool:
        return False


@dataclass(frozen=True)
class Source:
    status: int
    reason: str | None
    headers: CIMultiDict[str]
    body: Body

    @classmethod
    def of(cls, response: aiohttp.ClientResponse) -> "Source":
        return cls(response.status, response.reason, end_to_end(response.headers), Tap(response))

    async def hold(self, timer: Timer, limit: int) -> tuple["Source", Response | None]:
        """Buffer the body. Return a source that replays it, and the inflated response if any. Raises Unanswered."""
        pieces, size, end = list[bytes](), 0, End.CLEAN
        while not self.body.is_exhausted and end is End.CLEAN:
            try:
                piece = await timer.wait(self.body.read())
            except TimeoutError:
                raise Unanswered(timer.problem, End.OPEN) from None
            if piece:
                timer.heard()
            pieces.append(piece or b"")
            size, end = size + len(pieces[-1]), End.CUT if piece is None else end
            if size > limit:
                raise Unanswered(f"the response is too large to hold (--limit body={limit})", End.CUT)
        body = inflate(b"".join(pieces), coding_of(self.headers), limit)
        headers = {"content-type": self.headers.get("Content-Type", "")}
        whole = None if body is None else Response(self.status, headers, body, end)
        return self.stored(pieces, end), whole

    def stored(self, pieces: Iterable[bytes], end: End) -> "Source":
        """A copy whose body replays `pieces`, and then ends as `end` says."""
        return replace(self, body=_Stored(pieces, end))

    def edited(self, response: Response, pieces: Iterable[bytes]) -> "Source":
        """A source for `response`, an edited form of what `hold` returned. `pieces` is its body, cut into reads."""
        headers = end_to_end(self.headers, *BODY_HEADERS, "content-encoding")
        headers.update({name.title(): value for name, value in (response.headers or {}).items() if value})
        status = response.status or self.status
        return Source(status, self.reason if status == self.status else None, headers, _Stored(pieces, response.end))
