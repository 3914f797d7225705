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
from ..errors import CliError

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def listen_or_fail(host: str, port: int) -> socket.socket:
    try:
        return listen(host, port)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise CliError(f"cannot listen on {host}:{port}: {reason}") from None


def inspector_token(flag: str, variable: str | None, listener: socket.socket) -> str | None:
    token, host = key_in(flag, variable), listener.getsockname()[0]
    if token is None and not is_loopback(host):
        raise CliError(f"anyone who can reach {host} could read the prompts in the inspector: add {flag}")
    return token


def key_in(flag: str, variable: str | None) -> str | None:
    """Read a key from an environment variable. Errors omit the name, in case the user gave the key instead."""
    if variable is None:
        return None
    key = os.environ.get(variable, "").strip()
    if not key:
        raise CliError(f"{flag} takes the name of an environment variable, and that one is not set")
    if not (key.isascii() and key.isprintable()):
        raise CliError(f"{flag}: the key has characters that cannot go in a header")
    return key


def on_stop_signal(stop: Callable[[], None]) -> None:
    """Call `stop` in the running loop on each SIGINT or SIGTERM."""
    loop = asyncio.get_running_loop()

    def on_signal(_number: int, _frame: object) -> None:
        if not loop.is_closed():
            loop.call_soon_threadsafe(stop)

    for number in STOP_SIGNALS:
        signal.signal(number, on_signal)


def serve_until_signalled(app: web.Application, listener: socket.socket, ready: Callable[[], None]) -> None:
    async def serve() -> None:
        stopping = asyncio.Event()
        on_stop_signal(stopping.set)
        async with serve_app(app, listener):
            ready()
            await stopping.wait()

    with asyncio.Runner(loop_factory=new_loop) as runner:
        runner.run(serve())
