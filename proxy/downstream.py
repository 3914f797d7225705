"""The response to the client."""

import asyncio

from aiohttp import web
from multidict import CIMultiDict

from ..validator import End


class Downstream:
    """Once the client has left, writing does nothing."""

    def __init__(self, request: web.BaseRequest) -> None:
        self.response = web.StreamResponse()
        self.has_begun = False
        self.has_left = False
        self.ended = asyncio.Event()
        self._request = request

    async def begin(self, status: int, reason: str | None, headers: CIMultiDict[str]) -> None:
        self.has_begun = True
        self.response = web.StreamResponse(status=status, reason=reason, headers=headers)
        try:
            await self.response.prepare(self._request)
        except ConnectionError:
            self.has_left = True

    async def write(self, data: bytes) -> None:
        if data and not self.has_left and not self.ended.is_set():
            try:
                await self.response.write(data)
            except ConnectionError:
                self.has_left = True

    async def end(self, how: End) -> None:
        if self.ended.is_set():
            return
        if how is End.CLEAN and not self.has_left:
            try:
                await self.response.write_eof()
            except ConnectionError:
                self.has_left = True
        elif self._request.transport is not None:
            self._request.transport.close()  # This sends what is buffered, but not the last HTTP chunk.
        self.ended.set()
