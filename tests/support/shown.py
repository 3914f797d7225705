"""Sends a model's text through a live proxy in rescue mode, in three dialects, streamed and not."""

import random
from dataclasses import replace
from itertools import pairwise, product

import aiohttp

from tests.support.upstream import proxied
from tests.validator.rescue.replies import DIALECTS as NAMES
from tests.validator.rescue.replies import read, sent
from wirelint.validator.dialects import DIALECTS
from wirelint.validator.protocol import Options, Part, Tool, Turn


async def deliveries(chat_request, text, calls=(), *, parser_works=False):
    """For each form: its name, what the server sent and what the client got. The request is translated from Chat."""
    asked, chance, results, replies = DIALECTS["chat"].read_request(chat_request), random.Random(text), [], []
    cuts = sorted({0, len(text), *(chance.randrange(len(text) + 1) for _ in range(12))})
    pieces = [text[start:end] for start, end in pairwise(cuts)]

    async def deliver(capture, body):
        replies.append(capture.response)
        async with http.post(rig.url + DIALECTS[capture.dialect].path, json=body) as response:
            delivered = replace(capture.response, status=response.status, body=await response.read())
        await rig.relayed()
        return replace(capture, request=replace(capture.request, body=body), response=delivered)

    async with proxied(lambda seen: seen.play(replies[-1], 500), "rescue") as rig, aiohttp.ClientSession() as http:
        for dialect, stream in product(NAMES, (True, False)):
            body = _translated(asked, dialect, stream)
            if parser_works:
                own = sent("", dialect, calls=[("get_time", "{}")])
                await deliver(own, own.request.body | {"model": body["model"]})
            capture = sent(pieces, dialect, calls=calls, stream=stream)
            came = read(replace(capture, request=replace(capture.request, body=body)))
            results.append((f"{dialect}, stream={stream}", came, read(await deliver(capture, body))))
    return results


def _translated(asked, dialect, stream):
    if dialect == "chat":
        return asked.body | {"stream": stream}
    spec, conversation = DIALECTS[dialect], asked.conversation()
    turns = [Turn(one.role, [Part(p.kind, p.all_text, p.id, p.name) for p in one.parts]) for one in conversation.turns]
    system = turns.pop(0) if turns[0].role == "system" else None
    tools = [Tool(tool.name, tool.parameters, tool.description) for tool in conversation.tools]
    body = spec.write_conversation(replace(conversation, turns=turns, instructions=system, tools=tools, source={}))
    options = spec.write_options(Options(json={"type": "object"} if asked.json_format else False), stream)
    if asked.json_format and dialect == "messages":
        options["output_config"] = {"format": {"type": "json_schema", "schema": {"type": "object"}}}
    return body | {key: value for key, value in options.items() if value} | {"model": asked.model, "stream": stream}
