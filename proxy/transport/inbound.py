"""The body of the client's request."""

import asyncio
from collections.abc import AsyncIterator
from math import inf

from aiohttp import web

MAX_REQUEST = 64 * 2**20


class Inbound:
    """Reads a request's body, and hangs up on a client that sends nothing for `timeout` seconds."""

    def __init__(self, request: web.BaseRequest, timeout: float) -> None:
        self._request = request
        self._timeout = None if timeout == inf else timeout
        self._read_so_far: list[bytes] = []
        if request.headers.get("Expect", "").lower() == "100-continue" and request.transport:
            request.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")

    async def whole(self) -> bytes | None:
        """The body, or None if it is too large to hold. `pieces` then still gives all of it."""
        size = 0
        while piece := await self._read():
            self._read_so_far.append(piece)
            size += len(piece)
            if size > MAX_REQUEST:
                return None
        pieces, self._read_so_far = self._read_so_far, []
        return b"".join(pieces)

    async def pieces(self) -> AsyncIterator[bytes]:
        self._read_so_far.reverse()
        while self._read_so_far:
            yield self._read_so_far.pop()
        while piece := await self._read():
            yield piece

    async def _read(self) -> bytes:
        content = self._request.content
        if content.is_eof():
            return content.read_nowait()
        try:
            async with asyncio.timeout(self._timeout):
                return await content.readany()
        except (TimeoutError, web.RequestPayloadError):
            if self._request.transport:
                self._request.transport.abort()
            raise ConnectionAbortedError from None
