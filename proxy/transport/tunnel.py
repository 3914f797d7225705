"""Joins the two connections of a WebSocket."""

import asyncio

import aiohttp
from aiohttp import web

from .frames import MessageEditor
from .tap import take_over

_SECONDS_TO_FLUSH = 30.0


def wants_websocket(request: web.BaseRequest) -> bool:
    headers = request.headers
    is_upgrade = "upgrade" in headers.get("Connection", "").lower()
    return request.method == "GET" and is_upgrade and headers.get("Upgrade", "").lower() == "websocket"


async def tunnel(request: web.BaseRequest, response: aiohttp.ClientResponse, editor: MessageEditor | None) -> None:
    """Return when one side has closed, and the other has been sent its last bytes.

    What the server sends goes through `editor`, if there is one. Nothing else is read.
    """
    (client, from_client), (upstream, from_upstream) = take_over(request), take_over(response)
    sides = [_Side(client, upstream, None), _Side(upstream, client, editor)]
    for side, early in zip(sides, (from_client, from_upstream), strict=True):
        side.data_received(early)
    await asyncio.wait([side.closed for side in sides], return_when=asyncio.FIRST_COMPLETED)
    client.close()
    upstream.close()
    await asyncio.wait([side.closed for side in sides], timeout=_SECONDS_TO_FLUSH)


class _Side(asyncio.Protocol):
    """One side of the tunnel. It forwards what it receives to `far`, and pauses `far` when it cannot keep up."""

    def __init__(self, near: asyncio.Transport, far: asyncio.Transport, editor: MessageEditor | None) -> None:
        self.closed: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._owner = near.get_protocol()
        self._far = far
        self._editor = editor
        near.set_protocol(self)

    def data_received(self, data: bytes) -> None:
        if not self._far.is_closing():
            self._far.write(self._editor.feed(data) if self._editor else data)
            if self._editor and self._editor.has_failed:
                self._far.close()

    def pause_writing(self) -> None:
        if not self._far.is_closing():
            self._far.pause_reading()

    def resume_writing(self) -> None:
        if not self._far.is_closing():
            self._far.resume_reading()

    def connection_lost(self, exc: Exception | None) -> None:
        self.closed.set_result(None)
        self._owner.connection_lost(exc)
