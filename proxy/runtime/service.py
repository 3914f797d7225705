"""The whole running proxy: its server or workers, its admin port, and the observers of its exchanges."""

import asyncio
import socket
from collections.abc import Callable, Mapping
from contextlib import AsyncExitStack

from ..recording import RelayedExchange
from ..settings import Settings
from .admin import admin_app, serve_app
from .descriptors import load_ahead, tune_interpreter
from .metrics import Metrics
from .server import Observe, Server
from .workers import Workers


class Service:
    """Before `run`, routes may be added to `admin` and functions to `observers`.

    Observers run in this process, whatever the number of workers, and must not block.
    """

    def __init__(self, settings: Settings, workers: int, dropped: Callable[[], Mapping[str, int]]) -> None:
        self.server = Server(settings, self._observe) if workers == 1 else Workers(settings, self._observe, workers)
        self.stopping = asyncio.Event()
        self._hurrying = asyncio.Event()
        metrics = Metrics(settings, lambda: self.server.open_exchanges, dropped)
        self.admin = admin_app(metrics, self.stopping.is_set)
        self.observers: list[Observe] = [metrics.add]

    def stop(self) -> None:
        """The first call drains, and a second ends what is still open."""
        (self._hurrying if self.stopping.is_set() else self.stopping).set()

    async def run(self, listener: socket.socket, admin: socket.socket | None, ready: Callable[[], None]) -> None:
        load_ahead()
        async with AsyncExitStack() as stack:
            stack.push_async_callback(self.server.close)
            await self.server.start(listener)
            if admin is not None:
                await stack.enter_async_context(serve_app(self.admin, admin))
            tune_interpreter()
            ready()
            await self.stopping.wait()
            waits = [asyncio.create_task(self.server.drain()), asyncio.create_task(self._hurrying.wait())]
            await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
            for wait in waits:
                wait.cancel()

    def _observe(self, exchange: RelayedExchange) -> None:
        for observe in self.observers:
            observe(exchange)
