"""The response to the client."""

import asyncio
from time import monotonic

from aiohttp import HttpVersion11, web
from multidict import CIMultiDict

from ...validator import End, Response
from ...validator.protocol import JSON, Json, encode
from ..recording import MAX_KEPT_BODY
from .headers import add_cors_headers

_CONGESTED = 2**16
_SECONDS_TO_FLUSH = 30.0
_SECONDS_TO_READ_AN_ERROR = 0.5


class Downstream:
    """Writes a response, or nothing once the client has left. `origin` is a web page that may read it (CORS)."""

    def __init__(self, request: web.BaseRequest, origin: str | None, *, timeout: float, keeps_copy: bool) -> None:
        self.response = web.StreamResponse()
        self.has_begun = False
        self.has_left = False
        self.is_chunked = False
        self.is_last = False
        """The connection will close after this response."""
        self.last_write = monotonic()
        self.ended = asyncio.Event()
        self._request = request
        self._origin = origin
        self._timeout = timeout
        self._transport: asyncio.Transport | None = None
        self._copy = bytearray() if keeps_copy else None
        self._end = End.CLIENT_LEFT
        self._lingers = False

    @property
    def delivered(self) -> Response | None:
        """What the client has got so far. None if no copy is kept."""
        if self._copy is None:
            return None
        if not self.has_begun:
            return Response(None, end=End.CLIENT_LEFT)
        headers = {name.lower(): value for name, value in self.response.headers.items()}
        return Response(self.response.status, headers, bytes(self._copy), self._end)

    def drop_copy(self) -> None:
        """For a response that will be the server's own, byte for byte."""
        self._copy = None

    async def begin(self, status: int, reason: str | None, headers: CIMultiDict[str]) -> None:
        self.has_begun = True
        if self._origin:
            add_cors_headers(headers, self._origin)
        self.response = web.StreamResponse(status=status, reason=reason, headers=headers)
        # Only a close can end an HTTP/1.0 stream, and aiohttp would keep the connection open if asked to.
        if self.is_last or self._request.version < HttpVersion11:
            self.response.force_close()
        try:
            await self.response.prepare(self._request)
        except ConnectionError:
            self.has_left = True
        self.is_chunked = "Transfer-Encoding" in self.response.headers
        self._transport = None if self._request.method == "HEAD" else self._request.transport

    def write(self, data: bytes) -> bool:
        """Return False if the caller should `drain` before it writes more."""
        transport = self._transport
        if transport is None or transport.is_closing():
            return False
        if data:
            transport.write(b"%x\r\n%b\r\n" % (len(data), data) if self.is_chunked else data)
            self.last_write = monotonic()
            if self._copy is not None and len(self._copy) < MAX_KEPT_BODY:
                self._copy += data
        return transport.get_write_buffer_size() <= _CONGESTED

    async def drain(self) -> bool:
        """Wait for a slow client, and hang up on one that has stopped reading. Return whether there was a wait."""
        transport = self._transport
        if transport is None:
            return False
        if transport.is_closing():
            self.has_left = True
            return False
        if (unsent := transport.get_write_buffer_size()) <= _CONGESTED:
            return False
        draining = asyncio.ensure_future(self._request.writer.drain())
        try:
            while not (await asyncio.wait([draining], timeout=self._timeout))[0]:
                before, unsent = unsent, transport.get_write_buffer_size()
                if unsent >= before:
                    transport.abort()
                    break
        finally:
            if not draining.cancel() and not draining.cancelled():
                draining.exception()  # A lost connection, which the next line sees too.
        self.has_left |= transport.is_closing()
        return True

    async def answer(self, status: int, body: Json) -> None:
        """Send a whole JSON response that the proxy made itself."""
        data = encode(body)
        await self.begin(status, None, CIMultiDict({"Content-Type": JSON, "Content-Length": str(len(data))}))
        self.write(data)
        await self.end(End.CLEAN)

    async def end(self, how: End, *, after_error: bool = False) -> None:
        """A cut `after_error` is left to `linger`."""
        if self.ended.is_set():
            return
        if how is End.CLEAN and not self.has_left:
            await self.drain()
        if how is End.CLEAN and not self.has_left:
            try:
                await self.response.write_eof()
            except ConnectionError:
                self.has_left = True
        elif after_error and not self.has_left:
            self._lingers = True
        else:
            self.hang_up()
        self._transport, self._end = None, End.CLIENT_LEFT if self.has_left else how
        self.ended.set()

    async def linger(self) -> None:
        """Let the client read an error before the cut: `fetch` discards what is unread when a connection breaks."""
        if self._lingers:
            try:
                await asyncio.sleep(_SECONDS_TO_READ_AN_ERROR)
            finally:
                self.hang_up()

    def hang_up(self) -> None:
        """Close without the last HTTP chunk, so that the client sees a cut. What is buffered is still sent."""
        if (transport := self._request.transport) is not None:
            if transport.get_write_buffer_size():  # Closing would wait for ever on a client that does not read.
                asyncio.get_running_loop().call_later(min(self._timeout, _SECONDS_TO_FLUSH), transport.abort)
            transport.close()
