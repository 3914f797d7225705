"""A response as the forwarder reads it: straight from the upstream, or from memory once it has been edited."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from time import monotonic
from typing import Protocol

import aiohttp
from multidict import CIMultiDict

from ...validator import End, Response
from ...validator.protocol import BODY_HEADERS
from ...validator.wire import inflate
from ..settings import Settings
from ..transport import Tap, Unanswered, coding_of, end_to_end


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


class _Resumed:
    """A body whose first pieces have been read already."""

    def __init__(self, pieces: Iterable[bytes], rest: Body) -> None:
        self._first = b"".join(pieces)
        self._rest = rest

    @property
    def is_exhausted(self) -> bool:
        return not self._first and self._rest.is_exhausted

    async def read(self) -> bytes | None:
        first, self._first = self._first, b""
        return first or await self._rest.read()

    async def push(self, take: Callable[[bytes], bool], /) -> bool:
        return not self._first and await self._rest.push(take)


@dataclass(frozen=True)
class Source:
    status: int
    reason: str | None
    headers: CIMultiDict[str]
    body: Body

    @classmethod
    def of(cls, response: aiohttp.ClientResponse) -> "Source":
        return cls(response.status, response.reason, end_to_end(response.headers), Tap(response))

    async def hold(self, settings: Settings, asked_at: float) -> tuple["Source", Response | None]:
        """Buffer the body. Return a source that replays it, and the inflated response if any. Raises Unanswered."""
        pieces: list[bytes] = []
        size, limit, end = 0, settings.policy.limits.body, End.CLEAN
        while not self.body.is_exhausted and end is End.CLEAN:
            deadline = monotonic() + settings.silence_timeout if size else asked_at + settings.first_byte_timeout
            try:
                async with asyncio.timeout(seconds_until(deadline)):
                    piece = await self.body.read()
            except TimeoutError:
                raise Unanswered(settings.silence_problem if size else settings.first_byte_problem, End.OPEN) from None
            pieces.append(piece or b"")
            size, end = size + len(pieces[-1]), End.CUT if piece is None else end
            if size > limit:
                raise Unanswered(f"the response is too large to hold (--limit body={limit})", End.CUT)
        body = inflate(b"".join(pieces), coding_of(self.headers), limit)
        headers = {"content-type": self.headers.get("Content-Type", "")}
        whole = None if body is None else Response(self.status, headers, body, end)
        return replace(self, body=_Stored(pieces, end)), whole

    def rewound(self, pieces: Iterable[bytes], end: End | None) -> "Source":
        """A source that gives `pieces` again. It then ends in that way, or without an `end` goes on reading."""
        return replace(self, body=_Resumed(pieces, self.body) if end is None else _Stored(pieces, end))

    def edited(self, response: Response, pieces: Iterable[bytes]) -> "Source":
        """A source for `response`, an edited form of what `hold` returned. `pieces` is its body, cut into reads."""
        headers = end_to_end(self.headers, *BODY_HEADERS, "content-encoding")
        headers.update({name.title(): value for name, value in (response.headers or {}).items() if value})
        status = response.status or self.status
        return Source(status, self.reason if status == self.status else None, headers, _Stored(pieces, response.end))


def seconds_until(deadline: float) -> float | None:
    return None if deadline == float("inf") else deadline - monotonic()
