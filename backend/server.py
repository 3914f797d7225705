"""The HTTP routes, and the life of the server around an engine."""

import asyncio
import logging
import os
from collections.abc import AsyncGenerator, Callable
from contextlib import asynccontextmanager
from typing import TypeVar

from aiohttp import web
from aiohttp.typedefs import Handler

from .chat import Chat
from .completions import Completion
from .engine import Engine
from .errors import ApiError, StartupError, one_line
from .model import Model
from .request import ChatRequest, CompletionRequest, Request
from .wire import Exchange, Json, json_response, reported, send_stream

MODEL_ALIAS = "default"
MAX_BODY_BYTES = 16 << 20

_R = TypeVar("_R", bound=Request)


@asynccontextmanager
async def listening(engine: Engine, host: str, port: int) -> AsyncGenerator[str]:
    """Serve the engine's model and yield the base URL. The engine is closed on the way out."""
    # aiohttp would log a malformed request with a traceback that quotes its headers, keys included.
    silent = logging.Logger("http", logging.CRITICAL)
    runner = web.AppRunner(
        _Routes(engine).application(),
        handler_cancellation=True,
        access_log=None,
        logger=silent,
        shutdown_timeout=1,
    )
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host, port).start()
        except (OSError, UnicodeError) as error:
            raise StartupError(f"cannot listen on {host!r}, port {port}: {_reason(error)}") from error
        address, bound_port = runner.addresses[0][:2]
        yield f"http://[{address}]:{bound_port}" if ":" in address else f"http://{address}:{bound_port}"
    finally:
        await engine.close()
        await runner.cleanup()


def _reason(error: Exception) -> str:
    code = error.errno if isinstance(error, OSError) else None
    return os.strerror(code) if code and code > 0 else one_line(error)


class _Routes:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._model = engine.model

    def application(self) -> web.Application:
        app = web.Application(middlewares=[_shaped_errors], client_max_size=MAX_BODY_BYTES)
        for prefix in ("/v1", ""):
            app.router.add_post(f"{prefix}/chat/completions", self._chat)
            app.router.add_post(f"{prefix}/completions", self._completions)
            app.router.add_get(f"{prefix}/models", self._list_models)
            app.router.add_get(f"{prefix}/models/{{name:.+}}", self._get_model)
        return app

    async def _chat(self, http: web.Request) -> web.StreamResponse:
        return await self._answer(http, ChatRequest, Chat)

    async def _completions(self, http: web.Request) -> web.StreamResponse:
        return await self._answer(http, CompletionRequest, Completion)

    async def _answer(
        self, http: web.Request, kind: type[_R], dialect: Callable[[Model, _R], Exchange]
    ) -> web.StreamResponse:
        request = kind.decode(await http.read())
        self._check_model(request.model)
        # Tokenising a long prompt or compiling a grammar would hold up every other stream.
        exchange = await asyncio.to_thread(dialect, self._model, request)
        with self._engine.generate(exchange.jobs) as events:
            if request.stream:
                return await send_stream(http, exchange.chunks(events))
            return json_response(await exchange.body(events))

    async def _list_models(self, http: web.Request) -> web.Response:
        return json_response({"object": "list", "data": [self._description()]})

    async def _get_model(self, http: web.Request) -> web.Response:
        self._check_model(http.match_info["name"])
        return json_response(self._description())

    def _description(self) -> Json:
        return {
            "id": self._model.name,
            "object": "model",
            "created": self._model.created,
            "owned_by": "wirelint",
            "max_model_len": self._model.context_length,
        }

    def _check_model(self, name: str) -> None:
        served = self._model.name
        if name not in (served, MODEL_ALIAS):
            message = f"The model {name!r} does not exist. This server has {served!r}, or {MODEL_ALIAS!r}."
            raise ApiError(message, param="model", code="model_not_found", status=404)


@web.middleware
async def _shaped_errors(request: web.Request, handler: Handler) -> web.StreamResponse:
    headers: dict[str, str] = {}
    try:
        return await handler(request)
    except web.HTTPException as refusal:
        error = ApiError(f"{refusal.reason}: {request.method} {request.rel_url.raw_path}", status=refusal.status)
        if "Allow" in refusal.headers:
            headers["Allow"] = refusal.headers["Allow"]
    except (web.RequestPayloadError, ConnectionError) as cause:
        error = ApiError(f"The body cannot be read: {one_line(cause)}.")
    except Exception as cause:
        error = reported(cause)
    if error.status == 429:
        headers["Retry-After"] = "1"
    response = json_response(error.body, error.status)
    response.headers.update(headers)
    return response
