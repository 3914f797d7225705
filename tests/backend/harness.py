"""Runs the backend in this process, and reads its replies as strictly as OpenAI writes them."""

import json
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import aiohttp
import pytest

from wirelint.backend.events import Arguments, CallStart, Content, Finish, Reasoning
from wirelint.backend.generation import Engine, Tuning, load_model
from wirelint.backend.requests import ChatRequest
from wirelint.backend.server import listening

HELLO = [{"role": "user", "content": "Hello"}]


def chat_request(**fields) -> ChatRequest:
    return ChatRequest.decode(json.dumps({"messages": HELLO} | fields).encode())


@dataclass
class Outcome:
    """What a client gets from events."""

    content: str = ""
    reasoning: str = ""
    calls: list[list[str]] = field(default_factory=list)
    finish: str | None = None
    scored: bytes = field(default=b"", compare=False)  # the tokens that came with a log probability

    def take(self, events) -> None:
        for event in events:
            assert self.finish is None
            match event:
                case Content(text, _, logprobs):
                    self.content += text
                    self.scored += b"".join(logprob.piece for logprob in logprobs)
                case Reasoning(text):
                    self.reasoning += text
                case CallStart(name):
                    self.calls.append([name, ""])
                case Arguments(text):
                    self.calls[-1][1] += text
                case Finish(reason):
                    self.finish = reason


class Client:
    def __init__(self, session: aiohttp.ClientSession, url: str) -> None:
        self.session = session
        self.url = url

    def post(self, path="/v1/chat/completions", **fields):
        """A chat request has a greeting for messages, unless they are given."""
        defaults = {"messages": HELLO} if "chat" in path else {}
        return self.session.post(self.url + path, json=defaults | fields)

    async def body(self, path="/v1/chat/completions", **fields) -> dict:
        async with self.post(path, **fields) as response:
            assert response.status == 200, await response.text()
            return await response.json()

    async def chunks(self, path="/v1/chat/completions", **fields) -> list[dict]:
        async with self.post(path, stream=True, **fields) as response:
            assert response.status == 200, await response.text()
            assert response.headers["Content-Type"] == "text/event-stream; charset=utf-8"
            *frames, done, rest = (await response.text()).split("\n\n")
        assert (done, rest) == ("data: [DONE]", "")
        assert all(frame.startswith("data: {") for frame in frames)
        chunks = [json.loads(frame.removeprefix("data: ")) for frame in frames]
        assert len({(c["id"], c["object"], c["created"], c["model"]) for c in chunks}) == 1
        return chunks

    async def refusal(self, path="/v1/chat/completions", **fields) -> tuple[int, dict]:
        async with self.post(path, **fields) as response:
            return response.status, await error_of(response)

    async def twins(self, **fields) -> tuple[list[dict], dict]:
        """Ask for a chat reply whole and streamed, check that they agree, and return choices and usage."""
        body = await self.body(**fields)
        *chunks, last = await self.chunks(stream_options={"include_usage": True}, **fields)
        assert last["choices"] == []
        assert all(chunk["usage"] is None for chunk in chunks)
        whole = [_summary(choice) for choice in body["choices"]]
        assert whole == gather(chunks)
        for usage in (body["usage"], last["usage"]):
            del usage["prompt_tokens_details"]  # the second twin finds the first in the cache
            assert usage["total_tokens"] == usage["prompt_tokens"] + usage["completion_tokens"]
        assert body["usage"] == last["usage"]
        return whole, body["usage"]

    async def reply(self, **fields) -> dict:
        """The one choice of a pair of twins, with its count of tokens."""
        (choice,), usage = await self.twins(**fields)
        return choice | {"tokens": usage["completion_tokens"]}


@asynccontextmanager
async def serving(model: str, *, wrap=lambda network: network, **tuning):
    """A client of a fresh server. `wrap` may put something in front of the network."""

    def load():
        loaded = load_model(Path(model), "tiny")
        return replace(loaded, network=wrap(loaded.network))

    async with (
        listening(Engine(load, Tuning(**tuning)), "127.0.0.1", 0) as url,
        aiohttp.ClientSession() as session,
    ):
        yield Client(session, url)


async def error_of(response: aiohttp.ClientResponse) -> dict:
    body = await response.json()
    assert list(body) == ["error"]
    assert list(body["error"]) == ["message", "type", "param", "code"]
    return body["error"]


async def broken_off(response: aiohttp.ClientResponse) -> bytes:
    """The bytes of a stream that must end without its last HTTP chunk."""
    received = b""
    with pytest.raises(aiohttp.ClientPayloadError):
        async for data in response.content.iter_any():
            received += data
    return received


def gather(chunks: list[dict]) -> list[dict]:
    by_index: dict[int, list[dict]] = {}
    for chunk in chunks:
        assert chunk["object"] == "chat.completion.chunk"
        (choice,) = chunk["choices"]
        by_index.setdefault(choice["index"], []).append(choice)
    return [_gather_choice(by_index[index]) for index in range(len(by_index))]


def _gather_choice(choices: list[dict]) -> dict:
    *deltas, last = [choice["delta"] for choice in choices]
    assert last == {}
    assert [choice["finish_reason"] for choice in choices[:-1]] == [None] * len(deltas)
    assert [delta.get("role") for delta in deltas] == ["assistant"] + [None] * (len(deltas) - 1)
    calls: list[dict] = []
    for (call,) in (delta["tool_calls"] for delta in deltas if "tool_calls" in delta):
        if call["index"] == len(calls):
            assert call["function"]["arguments"] == ""
            calls.append(call)
        else:
            more = call["function"]["arguments"]
            assert call == {"index": len(calls) - 1, "function": {"arguments": more}}
            calls[-1]["function"]["arguments"] += more
    message = {key: "".join(d.get(key) or "" for d in deltas) for key in ("content", "reasoning_content")}
    logprobs = [entry for choice in choices if choice["logprobs"] for entry in choice["logprobs"]["content"]]
    return _summary(choices[-1] | {"message": message | {"tool_calls": calls}, "logprobs": {"content": logprobs}})


def _summary(choice: dict) -> dict:
    message = choice["message"]
    calls = message.get("tool_calls", [])
    assert len({call["id"] for call in calls if call["type"] == "function"}) == len(calls)
    return {
        "content": message["content"] or "",
        "reasoning": message.get("reasoning_content", ""),
        "calls": [(call["function"]["name"], call["function"]["arguments"]) for call in calls],
        "pieces": [bytes(entry["bytes"]) for entry in (choice["logprobs"] or {"content": []})["content"]],
        "finish": choice["finish_reason"],
    }
