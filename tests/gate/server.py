"""A scripted server that keeps to the protocol in all four dialects, until it is given a fault.

`python -m tests.gate.server PORT [FAULT...]` runs it as a process.
"""

import asyncio
import json
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from functools import partial

from aiohttp import web

from wirelint.validator import End
from wirelint.validator.faults import FAULTS, Wire

from .dialects import CREATED, DIALECTS
from .faults import GATE_FAULTS, ServedWire
from .model import Job, Said, generate, write

MODEL = "toy"
CONTEXT = 2048
CATALOGUE = FAULTS | GATE_FAULTS

_LIMIT_KEYS = ("max_tokens", "max_completion_tokens", "max_output_tokens")


class Refusal(Exception):
    def __init__(self, message: str, status: int = 400, code: str | None = None, headers: dict | None = None):
        self.message, self.status, self.code, self.headers = message, status, code, headers


@dataclass
class Server:
    """`vet` sees each request first, and may raise `Refusal`. `speak` stands in for the model and its parser.

    `edit` may change each reply, as a fault does.
    """

    faults: Sequence[str] = ()
    dialects: Sequence[str] = tuple(DIALECTS)
    vet: Callable[[web.Request, dict], None] = lambda request, body: None
    speak: Callable[[Job], Said] = lambda job: generate(job, write(job))
    edit: Callable[[Wire], None] | None = None
    pace: float = 0
    """Seconds between events."""
    context_is_listed: bool = True
    base: str = "/v1"
    url: str = ""
    sent: list[Wire] = field(default_factory=list, repr=False)
    _sending: list[Wire] = field(default_factory=list)

    @asynccontextmanager
    async def running(self, port: int = 0):
        app = web.Application(client_max_size=2**24)
        app.router.add_get(f"{self.base}/models", self._list)
        for name in self.dialects:
            app.router.add_post(f"{self.base}/{DIALECTS[name].route}", partial(self._answer, name))
        runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.1)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", port).start()
        self.url = f"http://127.0.0.1:{runner.addresses[0][1]}"
        try:
            yield self
        finally:
            await runner.cleanup()

    @contextmanager
    def in_a_thread(self):
        loop, serving = asyncio.new_event_loop(), self.running()
        loop.run_until_complete(serving.__aenter__())
        (thread := threading.Thread(target=loop.run_forever)).start()
        try:
            yield self
        finally:
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            loop.run_until_complete(serving.__aexit__(None, None, None))
            loop.close()

    async def _list(self, request: web.Request) -> web.StreamResponse:
        model = {"id": MODEL, "object": "model", "created": CREATED, "owned_by": "tests"}
        model |= {"max_model_len": CONTEXT} if self.context_is_listed else {}
        return await self._send(
            request, ServedWire("models", {}, [{"object": "list", "data": [model]}], is_stream=False)
        )

    async def _answer(self, name: str, request: web.Request) -> web.StreamResponse:
        body, headers = {}, None
        try:
            body = _parse(await request.read())
            self.vet(request, body)
            wire = self._reply(name, body)
        except Refusal as refusal:
            error, headers = DIALECTS[name].error(refusal.message, refusal.code), refusal.headers
            wire = ServedWire(name, body, [error], is_stream=False, status=refusal.status)
        return await self._send(request, wire, headers)

    def _reply(self, name: str, body: dict) -> Wire:
        kind = DIALECTS[name]
        limit = next((body[key] for key in _LIMIT_KEYS if key in body), CONTEXT)
        if body.get("model") != MODEL:
            raise Refusal("There is no such model.", 404, "model_not_found")
        if not isinstance(body.get(kind.input_key), kind.input_types) or not isinstance(limit, int):
            raise Refusal("The input or the limit is missing, or has the wrong type.")
        dialect = kind(body, len(self.sent))
        if dialect.input_tokens > CONTEXT:
            raise Refusal("The prompt exceeds the context length.", code="context_length_exceeded")
        said, is_stream = self.speak(dialect.job(limit)), bool(body.get("stream"))
        events = dialect.events(said) if is_stream else [dialect.body(said)]
        if self.faults or self.edit:  # A fault in one event must not show in another that shares a part of it.
            events = [event if isinstance(event, bytes) else json.loads(json.dumps(event)) for event in events]
        return ServedWire(name, body, events, is_stream)

    async def _send(self, request: web.Request, wire: Wire, headers: dict | None = None) -> web.StreamResponse:
        wire.earlier, wire.overlapping = tuple(self.sent), tuple(self._sending)
        for name in self.faults:
            CATALOGUE[name].inject(wire)
        if self.edit and wire.dialect in DIALECTS:
            self.edit(wire)
        self.sent.append(wire)
        self._sending.append(wire)
        try:
            return await self._write(request, wire, headers or {})
        except (asyncio.CancelledError, ConnectionError):
            wire.end = End.CLIENT_LEFT if wire.end is End.CLEAN else wire.end
            return web.Response()
        finally:
            self._sending = [other for other in self._sending if other is not wire]

    async def _write(self, request: web.Request, wire: Wire, headers: dict) -> web.StreamResponse:
        whole = wire.to_response()
        response = web.StreamResponse(status=wire.status, headers=whole.headers | headers)
        if wire.is_answered:
            await response.prepare(request)
        for piece in wire.frames() if self.pace else filter(None, [whole.body]):
            await response.write(piece)
            await asyncio.sleep(self.pace)
        if wire.end is End.OPEN:
            await asyncio.Future()
        if wire.end is End.CUT:
            await asyncio.sleep(0.01)  # What is still unread when a connection breaks may be lost.
            request.transport.close()
        return response


def _parse(data: bytes) -> dict:
    try:
        return json.loads(data)
    except ValueError:
        raise Refusal("The body is not JSON.") from None


async def _serve(port: str, *faults: str) -> None:
    async with Server(faults).running(int(port)):
        await asyncio.Future()


if __name__ == "__main__":
    asyncio.run(_serve(*sys.argv[1:]))
