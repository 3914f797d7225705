"""Joins the two connections of a WebSocket, and reads nothing that passes."""

import asyncio

import aiohttp
from aiohttp import web

from .tap import take_over

_SECONDS_TO_FLUSH = 30.0


def wants_websocket(request: web.BaseRequest) -> bool:
    headers = request.headers
    is_upgrade = "upgrade" in headers.get("Connection", "").lower()
    return request.method == "GET" and is_upgrade and headers.get("Upgrade", "").lower() == "websocket"


async def tunnel(request: web.BaseRequest, response: aiohttp.ClientResponse) -> None:
    """Return when one side has closed, and the other has been sent its last bytes."""
    (client, from_client), (upstream, from_upstream) = take_over(request), take_over(response)
    sides = [_Side(client, upstream), _Side(upstream, client)]
    upstream.write(from_client)
    client.write(from_upstream)
    await asyncio.wait([side.closed for side in sides], return_when=asyncio.FIRST_COMPLETED)
    client.close()
    upstream.close()
    await asyncio.wait([side.closed for side in sides], timeout=_SECONDS_TO_FLUSH)


class _Side(asyncio.Protocol):
    """One connection. What it receives goes to `far`, which is not read while this one cannot keep up."""

    def __init__(self, near: asyncio.Transport, far: asyncio.Transport) -> None:
        self.closed: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._owner = near.get_protocol()
        self._far = far
        near.set_protocol(self)

    def data_received(self, data: bytes) -> None:
        if not self._far.is_closing():
            self._far.write(data)

    def pause_writing(self) -> None:
        if not self._far.is_closing():
            self._far.pause_reading()

    def resume_writing(self) -> None:
        if not self._far.is_closing():
            self._far.resume_reading()

    def connection_lost(self, exc: Exception | None) -> None:
        self.closed.set_result(None)
        self._owner.connection_lost(exc)
