"""Joins the two connections of a WebSocket, and reads nothing that passes."""

import asyncio
from typing import cast

import aiohttp
from aiohttp import web

from .tap import take_over


def wants_websocket(request: web.BaseRequest) -> bool:
    headers = request.headers
    is_upgrade = "upgrade" in headers.get("Connection", "").lower()
    return request.method == "GET" and is_upgrade and headers.get("Upgrade", "").lower() == "websocket"


async def tunnel(request: web.BaseRequest, response: aiohttp.ClientResponse) -> None:
    """Return when either side has closed."""
    closed = asyncio.Event()
    (client, from_client), (upstream, from_upstream) = take_over(request), take_over(response)
    for near, far in ((client, upstream), (upstream, client)):
        near.set_protocol(_Side(cast(asyncio.Protocol, near.get_protocol()), far, closed))
    upstream.write(from_client)
    client.write(from_upstream)
    await closed.wait()


class _Side(asyncio.Protocol):
    """One connection. What it receives goes to `far`, which is not read while this one cannot keep up."""

    def __init__(self, owner: asyncio.Protocol, far: asyncio.Transport, closed: asyncio.Event) -> None:
        self._owner = owner
        self._far = far
        self._closed = closed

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
        self._closed.set()
        self._owner.connection_lost(exc)
