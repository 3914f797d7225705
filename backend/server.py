"""The HTTP routes, and the life of the server around an engine."""

import asyncio
import logging
import os
from collections.abc import AsyncGenerator, Callable
from contextlib import asynccontextmanager
from functools import partial
from typing import TypeVar

from aiohttp import web
from aiohttp.typedefs import Handler

from .conversation import Json
from .errors import ApiError, StartupError, one_line
from .generation import Engine, Job, count_tokens, plan_completions, plan_conversation
from .replies import ChatWriter, CompletionWriter, MessagesWriter, ResponsesWriter, Writer
from .requests import (
    ChatRequest,
    CompletionRequest,
    ConversationRequest,
    CountRequest,
    MessagesRequest,
    Request,
    ResponsesRequest,
)
from .sending import json_response, reported, send_body, send_stream

MODEL_ALIAS = "default"
MAX_BODY_BYTES = 16 << 20

_R = TypeVar("_R", bound=Request)
_C = TypeVar("_C", bound=ConversationRequest)
_Writing = Callable[[str, _R, list[Job]], Writer]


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
            app.router.add_post(f"{prefix}/chat/completions", partial(self._converse, ChatRequest, ChatWriter))
            app.router.add_post(f"{prefix}/responses", partial(self._converse, ResponsesRequest, ResponsesWriter))
            app.router.add_get(f"{prefix}/responses", _refuse_websocket)
            app.router.add_post(f"{prefix}/messages", partial(self._converse, MessagesRequest, MessagesWriter))
            app.router.add_post(f"{prefix}/messages/count_tokens", self._count_tokens)
            app.router.add_post(f"{prefix}/completions", self._complete)
            app.router.add_get(f"{prefix}/models", self._list_models)
            app.router.add_get(f"{prefix}/models/{{name:.+}}", self._get_model)
        return app

    # Tokenising a long prompt or compiling a grammar would hold up every other stream, so each has a thread.

    async def _converse(self, kind: type[_C], writer: _Writing[_C], http: web.Request) -> web.StreamResponse:
        request = await self._read(http, kind)
        jobs = await asyncio.to_thread(plan_conversation, self._model, request.conversation(), request.options())
        return await self._answer(http, request, jobs, writer)

    async def _complete(self, http: web.Request) -> web.StreamResponse:
        request = await self._read(http, CompletionRequest)
        jobs = await asyncio.to_thread(plan_completions, self._model, request.prompts(), request.options())
        return await self._answer(http, request, jobs, CompletionWriter)

    async def _count_tokens(self, http: web.Request) -> web.Response:
        conversation = (await self._read(http, CountRequest)).conversation()
        return json_response({"input_tokens": await asyncio.to_thread(count_tokens, self._model, conversation)})

    async def _read(self, http: web.Request, kind: type[_R]) -> _R:
        request = kind.decode(await http.read())
        self._check_model(request.model)
        return request

    async def _answer(
        self, http: web.Request, request: _R, jobs: list[Job], writing: _Writing[_R]
    ) -> web.StreamResponse:
        writer = writing(self._model.name, request, jobs)
        with self._engine.generate(jobs) as events:
            return await (send_stream(http, writer, events) if request.stream else send_body(writer, events))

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


async def _refuse_websocket(http: web.Request) -> web.Response:
    """Answer a WebSocket upgrade with 426. Codex then falls back to HTTP at once, instead of retrying for seconds."""
    if "Upgrade" in http.headers:
        raise ApiError("This server has no WebSocket transport. Use POST.", status=426)
    raise web.HTTPMethodNotAllowed(http.method, ["POST"])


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
    writer = MessagesWriter if request.path.removeprefix("/v1").startswith("/messages") else Writer
    response = json_response(writer.error_body(error), error.status)
    response.headers.update(headers)
    return response
