"""A proxy that spoils each request in one way: `python -m scripts.servers.spoilers NAME PORT UPSTREAM`."""

import json
import sys
from collections.abc import Callable
from dataclasses import replace

import aiohttp
from aiohttp import web

from wirelint.validator.dialects import DIALECTS, dialect_of_route
from wirelint.validator.protocol import Conversation, Part, Turn


def _each_part(change: Callable[[Part, Turn, Conversation], list[Part]]) -> Callable[[dict, str], dict]:
    def spoil(body: dict, dialect: str) -> dict:
        def changed(turn: Turn) -> Turn:
            return replace(turn, parts=[new for part in turn.parts for new in change(part, turn, conversation)])

        conversation = DIALECTS[dialect].read_conversation(body)
        turns = [new for turn in conversation.turns if (new := changed(turn)).parts or not turn.parts]
        instructions = conversation.instructions and changed(conversation.instructions)
        return DIALECTS[dialect].write_conversation(replace(conversation, turns=turns, instructions=instructions))

    return spoil


def _is_beside_a_call(part: Part, turn: Turn, conversation: Conversation) -> bool:
    following = conversation.turns[conversation.turns.index(turn) :][:2] if turn.role == "assistant" else []
    return part.kind == "text" and any(one.of_kind("call") for one in following)


def _sorted(value: object) -> object:
    return json.loads(json.dumps(value, sort_keys=True))


def _without_descriptions(body: dict, _dialect: str) -> dict:
    return json.loads(json.dumps(body), object_hook=lambda one: {k: v for k, v in one.items() if k != "description"})


def _system(times: int) -> Callable[[dict, str], dict]:
    return _each_part(lambda part, turn, _: [replace(part, text=part.text * times) if turn.role == "system" else part])


SPOILERS: dict[str, tuple[Callable[[dict, str], dict], str, str]] = {
    "results-emptied": (
        _each_part(lambda part, *_: [replace(part, text="", content=None) if part.kind == "result" else part]),
        "prompt-results",
        "prompt-lost",
    ),
    "system-emptied": (_system(0), "prompt-system", "prompt-lost"),
    "system-doubled": (_system(2), "prompt-system", "prompt-added"),
    "reasoning-dropped": (
        _each_part(lambda part, *_: [part] * (part.kind != "reasoning")),
        "prompt-reasoning",
        "prompt-lost",
    ),
    "text-beside-call-dropped": (
        _each_part(lambda part, *at: [replace(part, text="") if _is_beside_a_call(part, *at) else part]),
        "prompt-calls",
        "prompt-lost",
    ),
    "descriptions-dropped": (_without_descriptions, "prompt-tools", "prompt-lost"),
    "keys-sorted": (lambda body, _: _sorted(body), "prompt-key-order", "prompt-changed"),
}
"""Each with the scenario and the rule that must find it."""


def spoiling(spoil: Callable[[dict, str], dict], upstream: str) -> web.Application:
    async def forward(request: web.Request) -> web.Response:
        body, dialect = await request.read(), dialect_of_route(request.method, request.path)
        if dialect and not DIALECTS[dialect].as_prompt:
            body = json.dumps(spoil(json.loads(body), dialect)).encode()
        headers = {"content-type": "application/json"}
        try:
            async with aiohttp.request(request.method, upstream + request.path, data=body, headers=headers) as reply:
                return web.Response(status=reply.status, body=await reply.read(), content_type=reply.content_type)
        except aiohttp.ClientConnectionError:
            return web.Response(status=503)

    app = web.Application(client_max_size=2**24)
    app.router.add_route("*", "/{path:.*}", forward)
    return app


if __name__ == "__main__":
    name, port, upstream = sys.argv[1:]
    web.run_app(spoiling(SPOILERS[name][0], upstream), host="127.0.0.1", port=int(port), print=None)
