"""A small gateway with faults to switch on. It passes bytes on, or with `upstream_dialect` translates."""

import asyncio
import json
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field, replace

import aiohttp

from wirelint.gate.scenarios import Prompt
from wirelint.gate.upstream import ScriptedReply, respond, scripted_server
from wirelint.validator import Capture, End, Request, Response, check
from wirelint.validator.dialects import DIALECTS
from wirelint.validator.protocol import Part


@dataclass
class Gateway:
    upstream: str
    edit_request: object = lambda body: None
    edit_bytes: object = lambda data: data
    after_failure: bytes | None = None
    """It ends a broken stream cleanly with these."""
    status: dict = field(default_factory=dict)
    buffer: int = 0
    outlives_its_client: bool = False
    timeout: float | None = None
    tries: int = 1
    shuns_for: int = 0
    """After a failure, it refuses so many requests by itself."""
    upstream_dialect: str | None = None
    edit_turn: object = lambda turn: turn

    _to_shun: int = 0

    @asynccontextmanager
    async def running(self):
        timeout = aiohttp.ClientTimeout(sock_read=self.timeout)
        async with aiohttp.ClientSession(timeout=timeout) as self._http, scripted_server(self._answer) as url:
            yield url

    async def _answer(self, visit):
        if self._to_shun:
            self._to_shun -= 1
            await visit.play(respond(visit.dialect, visit.body, ScriptedReply(()), ["status-500"]))
        elif self.upstream_dialect:
            await self._translate(visit)
        else:
            await (asyncio.shield(self._pass_on(visit)) if self.outlives_its_client else self._pass_on(visit))

    async def _pass_on(self, visit):
        body, held = json.loads(json.dumps(visit.body)), b""
        self.edit_request(body)
        for _ in range(self.tries):
            with suppress(aiohttp.ClientError):
                async with self._http.post(self.upstream + visit.path, json=body) as response:
                    if not visit.client.has_begun:
                        status = self.status.get(response.status, response.status)
                        await visit.begin(Response(status, {"content-type": response.content_type}))
                    async for line in response.content:
                        held += self.edit_bytes(line)
                        if len(held) >= self.buffer:
                            held, _ = b"", await visit.send([held])
                await visit.send([held])
                return await visit.end(End.CLEAN)
        self._to_shun = self.shuns_for
        await visit.send([held, self.after_failure or b""])
        return await visit.client.end(End.CUT if self.after_failure is None else End.CLEAN)

    async def _translate(self, visit):
        """Only the last message goes on, and the reply is written anew, with other ids, once it is whole."""
        spec, asked = DIALECTS[self.upstream_dialect], visit.asked
        conversation = Prompt(visit.conversation.messages[-1][1]).written(spec, stream=False)[spec.input_key]
        body = {"model": "m", spec.input_key: conversation, spec.limit_key: asked.limit}
        async with self._http.post(f"{self.upstream}/v1{spec.path}", json=body) as response:
            reply = check(Capture("", Request(), Response(body=await response.read()), spec.name)).reply
        (choice,) = reply.choices
        parts = [Part(kind, text) for kind in ("reasoning", "text", "refusal") if (text := getattr(choice, kind))]
        parts += [Part.call("", call.name, call.arguments) for call in choice.calls]
        turn = ScriptedReply(tuple(parts), 777, choice.finish, spends_limit=choice.finish == "length")
        await visit.play(respond(visit.dialect, visit.body, self.edit_turn(turn)))


def without(kind):
    return lambda turn: replace(turn, parts=tuple(part for part in turn.parts if part.kind != kind))
