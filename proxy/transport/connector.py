"""aiohttp's connection pool, with workarounds for stale connections and for broken HTTP framing."""

import asyncio
import socket
from functools import partial
from typing import Any

import aiohttp
from aiohttp.client_proto import ResponseHandler
from aiohttp.connector import Connection


class Connector(aiohttp.TCPConnector):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)  # pyright: ignore[reportUnknownMemberType]
        self._factory = partial(_Protocol, loop=asyncio.get_running_loop())

    async def connect(self, *arguments: Any, **options: Any) -> Connection:
        """Skip pooled connections that the server has closed, which a busy event loop may not yet have seen."""
        while True:
            connection = await super().connect(*arguments, **options)
            protocol = connection.protocol
            if not isinstance(protocol, _Protocol):  # This version of aiohttp ignores `_factory`.
                return connection
            if protocol.is_new or _is_quiet(connection):
                protocol.is_new = False
                return connection
            connection.close()


class _Protocol(ResponseHandler):
    is_new = True

    def data_received(self, data: bytes) -> None:
        """Pass a framing error on to the body's reader, which aiohttp's C parser would leave waiting for ever."""
        super().data_received(data)
        error, body = self.exception(), getattr(self, "_payload", None)
        if error is not None and body is not None and not body.is_eof():
            body.set_exception(aiohttp.ClientPayloadError("the HTTP framing is broken"))


def _is_quiet(connection: Connection) -> bool:
    """Whether nothing waits to be read. Between requests, any data (a 408, a TLS alert) means a close."""
    handle = connection.transport and connection.transport.get_extra_info("socket")
    if handle is None or handle.fileno() < 0:
        return False
    probe = socket.socket(fileno=handle.fileno())
    try:
        probe.setblocking(False)
        probe.recv(1, socket.MSG_PEEK)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    finally:
        probe.detach()
    return False
