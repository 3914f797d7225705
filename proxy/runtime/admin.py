"""The admin port. It is apart from the proxy's own, where every path belongs to the upstream."""

import socket
from collections.abc import AsyncGenerator, Callable
from contextlib import asynccontextmanager

from aiohttp import web
from prometheus_client.exposition import choose_encoder

from .metrics import Metrics

_SECONDS_TO_CLOSE = 0.5


def admin_app(metrics: Metrics, is_draining: Callable[[], bool]) -> web.Application:
    """The app for /health and /metrics. More routes may be added until it is served."""

    async def health(_request: web.Request) -> web.Response:
        if is_draining():
            return web.json_response({"status": "draining"}, status=503)
        return web.json_response({"status": "ok"})

    async def scrape(request: web.Request) -> web.Response:
        encode, content_type = choose_encoder(request.headers.get("Accept", ""))
        return web.Response(body=encode(metrics.registry), headers={"Content-Type": content_type})

    app = web.Application()
    app.add_routes([web.get("/health", health), web.get("/metrics", scrape)])
    return app


@asynccontextmanager
async def serve_app(app: web.Application, listener: socket.socket) -> AsyncGenerator[None]:
    runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=_SECONDS_TO_CLOSE)
    await runner.setup()
    try:
        await web.SockSite(runner, listener).start()
        yield
    finally:
        await runner.cleanup()
