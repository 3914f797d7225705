"""What the commands that listen on a port share."""

import asyncio
import os
import signal
import socket
from collections.abc import Callable

from aiohttp import web

from ...proxy.relay import is_loopback
from ...proxy.runtime import serve_app
from ...proxy.transport import listen, new_loop
from ..failure import Failure


def listen_or_fail(host: str, port: int) -> socket.socket:
    try:
        return listen(host, port)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise Failure(f"cannot listen on {host}:{port}: {reason}") from None


def inspector_token(flag: str, variable: str | None, listener: socket.socket) -> str | None:
    token, host = key_in(flag, variable), listener.getsockname()[0]
    if token is None and not is_loopback(host):
        raise Failure(f"anyone who can reach {host} could read the prompts in the inspector: add {flag}")
    return token


def key_in(flag: str, variable: str | None) -> str | None:
    """The messages leave out the variable's name, in case the key itself was given in its place."""
    if variable is None:
        return None
    key = os.environ.get(variable, "").strip()
    if not key:
        raise Failure(f"{flag} takes the name of an environment variable, and that one is not set")
    if not (key.isascii() and key.isprintable()):
        raise Failure(f"{flag}: the key has characters that cannot go in a header")
    return key


def serve_until_signalled(app: web.Application, listener: socket.socket, ready: Callable[[], None]) -> None:
    async def serve() -> None:
        loop, stopping = asyncio.get_running_loop(), asyncio.Event()

        def on_signal(_number: int, _frame: object) -> None:
            if not loop.is_closed():
                loop.call_soon_threadsafe(stopping.set)

        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, on_signal)
        async with serve_app(app, listener):
            ready()
            await stopping.wait()

    with asyncio.Runner(loop_factory=new_loop) as runner:
        runner.run(serve())
