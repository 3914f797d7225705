"""Takes bytes straight from aiohttp's connections.

Waking a task for each read costs more than checking the read does. So while a reply flows steadily, a tap stands
in for the connection's protocol and hands each read on from the event loop's own callback. Whenever the tap steps
aside, aiohttp buffers as usual, and stops reading once its buffer is full.
"""

import asyncio
import re
from collections.abc import Callable
from typing import Any, cast

import aiohttp
from aiohttp import web

_CHUNK_SIZE = re.compile(rb"([1-9a-fA-F][0-9a-fA-F]{0,5})\r\n")


class Tap(asyncio.Protocol):
    """Reads one response's body, through aiohttp or straight from its connection."""

    def __init__(self, response: aiohttp.ClientResponse) -> None:
        self._content = response.content
        connection = response.connection  # None if the whole body came with the head.
        self._transport = connection and connection.transport
        self._owner = cast(asyncio.Protocol, connection and connection.protocol)
        if self._transport and self._transport.get_protocol() is not self._owner:
            self._transport = None  # This version of aiohttp differs, so the body can only be read in the ordinary way.
        self._is_chunked = "chunked" in response.headers.get("Transfer-Encoding", "").lower()
        self._is_between_chunks = False
        self._take: Callable[[bytes], bool] = bool
        self._stopped: asyncio.Future[None] | None = None

    @property
    def is_exhausted(self) -> bool:
        return self._content.at_eof()

    async def read(self) -> bytes | None:
        """The next bytes, or None if the connection has broken."""
        try:
            return await self._content.readany()
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError):
            # aiohttp raises in place of the bytes that came just before the break.
            read_buffered = getattr(self._content, "_read_nowait", None)
            return (read_buffered and read_buffered(-1)) or None

    async def push(self, take: Callable[[bytes], bool]) -> bool:
        """Pass each read to `take` until that returns False. Return False at once if the caller must use `read`."""
        if self._transport is None or self._transport.is_closing() or self._is_over:
            return False
        while data := self._content.read_nowait():
            if not take(data) or self._is_over:
                return True
        self._take, self._is_between_chunks = take, False
        self._stopped = stopped = asyncio.get_running_loop().create_future()
        self._transport.set_protocol(self)
        try:
            await stopped
        finally:
            self._step_aside()
        return True

    def data_received(self, data: bytes) -> None:
        try:
            # Nearly every read is one whole HTTP chunk, which leaves aiohttp's parser just as it found it.
            body = data[data.find(b"\n") + 1 : -2] if self._is_chunked else b""
            if not body or data != b"%x\r\n%b\r\n" % (len(body), body):
                body = _unchunk(data) if self._is_between_chunks else None
            if body is None or not self._is_between_chunks:
                self._parse(data, body)
            elif not self._take(body):
                self._step_aside()
        except Exception as error:
            self._step_aside(error)

    def eof_received(self) -> bool | None:
        self._step_aside()
        return self._owner.eof_received()

    def connection_lost(self, exc: Exception | None) -> None:
        self._step_aside()
        self._owner.connection_lost(exc)

    def pause_writing(self) -> None:
        self._owner.pause_writing()

    def resume_writing(self) -> None:
        self._owner.resume_writing()

    @property
    def _is_over(self) -> bool:
        return self._content.is_eof() or self._content.exception() is not None

    def _parse(self, data: bytes, as_one_chunk: bytes | None) -> None:
        """Give `data` to aiohttp's parser. If that yields exactly `as_one_chunk`, the parser is between chunks."""
        self._owner.data_received(data)
        self._is_between_chunks = False
        while not self._is_over and (body := self._content.read_nowait()):
            self._is_between_chunks = body == as_one_chunk
            if not self._take(body):
                break
        else:
            if not self._is_over:
                return
        self._step_aside()

    def _step_aside(self, error: Exception | None = None) -> None:
        """Give the connection back to aiohttp, at once: it returns to the pool the moment that its body ends."""
        stopped, self._stopped, self._take = self._stopped, None, bool
        if stopped is None or self._transport is None:
            return
        if not self._transport.is_closing():
            self._transport.set_protocol(self._owner)
        if stopped.done():
            return
        if error:
            stopped.set_exception(error)
        else:
            stopped.set_result(None)


def _unchunk(data: bytes) -> bytes | None:
    """Decode several whole HTTP chunks, as a busy proxy reads them at once. None if `data` is anything else."""
    bodies: list[bytes] = []
    start = 0
    while size := _CHUNK_SIZE.match(data, start):
        start = size.end() + int(size[1], 16) + 2
        if data[start - 2 : start] != b"\r\n":
            return None
        bodies.append(data[size.end() : start - 2])
    return b"".join(bodies) if start == len(data) else None


def take_over(side: web.BaseRequest | aiohttp.ClientResponse) -> tuple[asyncio.Transport, bytes]:
    """The connection of an upgraded request or response, and the bytes that have come since its head."""
    early = _EarlyBytes()
    if isinstance(side, web.BaseRequest):
        transport = side.transport
        side.protocol.set_parser(cast(Any, early))
    else:
        connection = side.connection
        transport = connection and connection.transport
        if connection and connection.protocol is not None:  # It is a queue, and false when empty.
            connection.protocol.set_parser(early, None)
    if transport is None or transport.is_closing():
        raise ConnectionResetError
    return transport, bytes(early.data)


class _EarlyBytes:
    """Collects bytes in the place of aiohttp's WebSocket parser."""

    def __init__(self) -> None:
        self.data = bytearray()

    def feed_data(self, data: bytes) -> tuple[bool, bytes]:
        self.data += data
        return False, b""

    def feed_eof(self) -> None:
        pass
