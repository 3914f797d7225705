"""Listens for clients, and runs a relay for each request."""

import asyncio
import gc
import itertools
import socket
from collections.abc import Callable, Iterator

from aiohttp import web

from ...validator.requests import Memory
from ..recording import OpenExchange, RelayedExchange
from ..relay import Access, Relay, Turns
from ..settings import Settings
from ..transport import BACKLOG, MAX_HEADER, Upstream
from .descriptors import load_ahead, watch_descriptors

Observe = Callable[[RelayedExchange], None]

_SECONDS_FOR_LAST_EVENTS = 2.5
_SECONDS_TO_CLOSE = 1.0
_FOREVER = 1e9
_READ_BUFFER = 2**16
_MOST_GARBAGE = 32 * 2**20


class Server:
    """The proxy in one process.

    `observe` is called with each finished exchange, and `count` with the number of open ones when that changes.
    """

    def __init__(
        self,
        settings: Settings,
        observe: Observe,
        numbers: Iterator[int] | None = None,
        count: Callable[[int], None] = lambda _: None,
    ) -> None:
        self._count = count
        self._settings = settings
        self._observe = observe
        self._numbers = numbers or itertools.count(1)
        self._upstream = Upstream(settings)
        self._access = Access(settings)
        self._memory = Memory()
        self._turns = Turns()
        self._running: dict[asyncio.Task[None], Relay] = {}
        self._is_draining = False
        self._garbage = 0
        self._watcher: asyncio.Task[None] | None = None
        # Without cancellation a handler never learns that its client left during a silence. Request bodies are
        # forwarded as they came, so they must not be inflated.
        server = web.Server(
            self._handle,
            handler_cancellation=True,
            auto_decompress=False,
            access_log=None,
            keepalive_timeout=min(settings.client_timeout, _FOREVER),  # It runs until a request's head is whole.
            max_line_size=MAX_HEADER,
            max_field_size=MAX_HEADER,
            read_bufsize=_READ_BUFFER,
        )
        self._runner = web.ServerRunner(server, shutdown_timeout=_SECONDS_TO_CLOSE)

    @property
    def open_exchanges(self) -> int:
        return len(self._running)

    async def peek(self, in_full: frozenset[str] = frozenset()) -> list[OpenExchange]:
        """The open exchanges. Those whose names are `in_full` come with all that they hold so far."""
        return [found for task, relay in self._running.items() if not task.done() and (found := relay.peek(in_full))]

    async def start(self, listener: socket.socket) -> None:
        load_ahead()
        self._watcher = asyncio.create_task(watch_descriptors())
        await self._runner.setup()
        await web.SockSite(self._runner, listener, backlog=BACKLOG).start()

    async def drain(self) -> None:
        """Take no more connections, and wait for the open exchanges for as long as the settings allow."""
        self._is_draining = True
        for relay in self._running.values():
            relay.client.is_last = True
        for site in self._runner.sites:
            await site.stop()
        loop = asyncio.get_running_loop()
        deadline = loop.time() + self._settings.drain_timeout
        await asyncio.sleep(0.01)  # A request that has only just arrived has no relay yet.
        while self._running and (left := deadline - loop.time()) > 0:
            await asyncio.wait(self._running, timeout=min(left, 60))

    async def close(self) -> None:
        """End whatever is still open with an error."""
        if self._watcher:
            self._watcher.cancel()
        for site in self._runner.sites:
            await site.stop()
        while self._running:
            for task, relay in self._running.items():
                relay.is_shutting_down = not relay.client.has_left
                task.cancel()
            await asyncio.wait(self._running, timeout=_SECONDS_TO_CLOSE)
        await self._runner.cleanup()
        await self._upstream.close()

    async def _handle(self, request: web.BaseRequest) -> web.StreamResponse:
        name = f"#{next(self._numbers)}"
        relay = Relay(self._settings, self._upstream, self._access, self._memory, self._turns, request, name)
        relay.client.is_last = self._is_draining
        # The relay has a task of its own because it can outlast the client's response.
        task = asyncio.create_task(self._run(relay))
        self._running[task] = relay
        self._count(len(self._running))
        task.add_done_callback(self._forget)
        try:
            await relay.client.ended.wait()
        except asyncio.CancelledError:
            relay.client.has_left = True
            if relay.is_worth_finishing:
                timer = asyncio.get_running_loop().call_later(_SECONDS_FOR_LAST_EVENTS, task.cancel)
                task.add_done_callback(lambda _: timer.cancel())
            else:
                task.cancel()
            raise
        await relay.client.linger()
        return relay.client.response

    async def _run(self, relay: Relay) -> None:
        exchange = await relay.run()
        self._observe(exchange)
        # An exchange's state has cycles, and the collector counts objects: it does not see that a prompt is large.
        self._garbage += exchange.size
        if self._garbage > _MOST_GARBAGE:
            self._garbage = 0
            gc.collect()

    def _forget(self, task: asyncio.Task[None]) -> None:
        client = self._running.pop(task).client
        self._count(len(self._running))
        if not client.ended.is_set():  # Or else aiohttp would round the response off as if all were well.
            client.hang_up()
            client.ended.set()
