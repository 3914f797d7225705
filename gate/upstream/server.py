"""The scripted server's HTTP layer. Its caller decides what to answer."""

import asyncio
import os
import socket
import time
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import cached_property

from aiohttp import web
from multidict import CIMultiDict

from ...proxy.replay import Playback
from ...proxy.runtime import serve_app
from ...proxy.transport import MAX_REQUEST, Downstream, TooLarge, listen, parse_request, url_of
from ...validator import Capture, End, Request, Response
from ...validator.captures import redact
from ...validator.dialects import DIALECTS, dialect_of_route, error_body
from ...validator.privacy import Redactor
from ...validator.protocol import Conversation, Failure, Json, ParsedRequest, is_object
from ..scenarios import GateError

_LISTING = {"object": "list", "data": [{"id": "scripted", "object": "model", "created": 0, "owned_by": "wirelint"}]}
"""The list of models. Requests for any other model are answered too."""
_SECONDS_FOR_A_STUCK_CLIENT = 60.0


class Visit:
    """One request to the scripted server, with the means to answer it. Answering is cancelled if the client leaves."""

    def __init__(self, incoming: web.Request, dialect: str, body: Json) -> None:
        self.dialect = dialect
        self.path = incoming.path
        self.body = body
        self.time = time.time()
        self.client = Downstream(incoming, None, timeout=_SECONDS_FOR_A_STUCK_CLIENT, keeps_copy=True)
        self._headers = list(incoming.headers.items())

    @property
    def conversation(self) -> Conversation:
        return self.asked.conversation()

    @cached_property
    def plain(self) -> Conversation:
        """The conversation with every client-run tool as a plain function, which is how scripts call tools."""
        spec = DIALECTS[self.dialect]
        if spec.plain_tools is None:
            return self.conversation
        return spec.read_conversation(spec.plain_tools(self.body).plain(self.body))

    @cached_property
    def asked(self) -> ParsedRequest:
        return DIALECTS[self.dialect].read_request(self.body)

    @property
    def is_stream(self) -> bool:
        return bool(self.body.get("stream"))

    @property
    def redactor(self) -> Redactor:
        return Redactor(self._headers, self.path, self.body)

    def capture(self, name: str) -> Capture:
        """The exchange as far as it has got, without the request's credentials."""
        response = self.client.delivered or Response(None, end=End.CLIENT_LEFT)
        if response.end is End.CUT and not self.client.is_chunked:
            response = replace(response, end=End.CLEAN)  # In HTTP/1.0 a cut looks like a clean end.
        capture = Capture(name, Request("POST", self.path, self.body), response, self.dialect, round(self.time, 3))
        return redact(capture, self.redactor)

    async def play(self, response: Response, read_size: int | None = None) -> None:
        """Send the whole response, `read_size` bytes or else one event at a time."""
        events, body = await self.begin(response), response.body
        await self.send((body[at : at + read_size] for at in range(0, len(body), read_size)) if read_size else events)
        await self.end(response.end)

    async def begin(self, response: Response) -> list[bytes]:
        """Send the head, and return the events that are to follow."""
        playback = Playback.of(response)
        await self.client.begin(response.status or 200, None, CIMultiDict(playback.headers))
        return [piece for _, piece in playback.pieces]

    async def send(self, pieces: Iterable[bytes]) -> None:
        for piece in pieces:
            if not self.client.write(piece):
                await self.client.drain()

    async def end(self, how: End) -> None:
        if how not in (End.CLEAN, End.CUT):
            await asyncio.Future[None]()
        await self.client.end(how, after_error=how is End.CUT)
        await self.client.linger()


def _listen(port: int) -> socket.socket:
    try:
        return listen("127.0.0.1", port)
    except OSError as error:
        raise GateError(f"cannot listen on 127.0.0.1:{port}: {os.strerror(error.errno or 0)}") from None


@asynccontextmanager
async def scripted_server(answer: Callable[[Visit], Awaitable[None]], port: int = 0) -> AsyncGenerator[str]:
    """Serve on loopback, under any prefix, and yield the origin. Raises GateError."""

    async def handle(incoming: web.Request) -> web.StreamResponse:
        dialect = dialect_of_route(incoming.method, incoming.path)
        if incoming.method == "GET" and incoming.path.endswith("/models"):
            return web.json_response(_LISTING)
        if dialect is None and incoming.headers.get("Upgrade", "").lower() == "websocket":
            # After a 426 Codex goes on over HTTP at once. After a 404 it keeps trying for several seconds.
            return _refusal(None, 426, "the scripted server has no WebSocket transport")
        if dialect is None:
            return _refusal(None, 404, f"the scripted server has no route {incoming.method} {incoming.path}")
        try:
            body = parse_request(await incoming.read())
        except TooLarge as error:
            return _refusal(dialect, 413, str(error))
        if not is_object(body):
            return _refusal(dialect, 400, "the request is not a JSON object")
        visit = Visit(incoming, dialect, body)
        try:
            await answer(visit)
        except asyncio.CancelledError:
            visit.client.hang_up()
            raise
        return visit.client.response

    app = web.Application(client_max_size=MAX_REQUEST)
    app.router.add_route("*", "/{path:.*}", handle)
    with _listen(port) as listener:
        async with serve_app(app, listener):
            yield url_of(listener)


def _refusal(dialect: str | None, status: int, reason: str) -> web.Response:
    return web.json_response(error_body(dialect, Failure(f"wirelint: {reason}", status)), status=status)
