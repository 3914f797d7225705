"""Listens for clients, and runs a relay for each request."""

import asyncio
import itertools
from collections.abc import AsyncGenerator, Callable
from contextlib import asynccontextmanager

from aiohttp import web
from yarl import URL

from .record import Outcome
from .relay import Relay
from .settings import Settings
from .upstream import MAX_HEADER, Upstream

_BACKLOG = 2048
_SECONDS_TO_DRAIN = 2.5


class _Handler:
    def __init__(self, settings: Settings, upstream: Upstream, observe: Callable[[Outcome], None]) -> None:
        self.running: set[asyncio.Task[None]] = set()
        self._settings = settings
        self._upstream = upstream
        self._observe = observe
        self._numbers = itertools.count(1)

    async def handle(self, request: web.BaseRequest) -> web.StreamResponse:
        # The relay has a task of its own because it can outlast the client's response.
        relay = Relay(self._settings, self._upstream, request, f"#{next(self._numbers)}")
        task = asyncio.create_task(self._run(relay))
        self.running.add(task)
        task.add_done_callback(self.running.discard)
        try:
            await relay.client.ended.wait()
        except asyncio.CancelledError:
            relay.client.has_left = True
            if relay.is_worth_finishing:
                asyncio.get_running_loop().call_later(_SECONDS_TO_DRAIN, task.cancel)
            else:
                task.cancel()
            raise
        return relay.client.response

    async def _run(self, relay: Relay) -> None:
        try:
            self._observe(await relay.run())
        finally:
            relay.client.ended.set()


@asynccontextmanager
async def serve(settings: Settings, observe: Callable[[Outcome], None]) -> AsyncGenerator[str]:
    """Run the proxy, and yield its URL. `observe` hears of each exchange when it is over. Raises OSError."""
    upstream = Upstream(settings)
    handler = _Handler(settings, upstream, observe)
    # Without cancellation a handler never learns that its client left during a silence. Request bodies are
    # forwarded as they came, so they must not be inflated.
    server = web.Server(
        handler.handle,
        handler_cancellation=True,
        auto_decompress=False,
        access_log=None,
        max_line_size=MAX_HEADER,
        max_field_size=MAX_HEADER,
    )
    runner = web.ServerRunner(server, shutdown_timeout=_SECONDS_TO_DRAIN)
    try:
        await runner.setup()
        await web.TCPSite(runner, settings.host, settings.port, backlog=_BACKLOG).start()
        yield str(URL.build(scheme="http", host=settings.host, port=runner.addresses[0][1]))
    finally:
        await runner.cleanup()
        if handler.running:
            await asyncio.wait(handler.running)
        await upstream.close()
