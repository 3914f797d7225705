"""Batching, the prompt cache, the queue and failures, on real MLX."""

import asyncio
import json
import threading

import aiohttp
import openai
import pytest
from mlx_lm.models.cache import ChunkedKVCache

from .harness import HELLO, broken_off, error_of, serving
from .models import WEATHER, build_tiny_model, crash, dictate, token_id

ENDLESS = {"logit_bias": {token_id("a"): 100}}
GREEDY = {"temperature": 0, "max_tokens": 6, "logprobs": True}


class Valve:
    """Stands in front of the network, where it can count its steps, hold it up or break it."""

    def __init__(self) -> None:
        self.batch_sizes: list[int] = []
        self.threads: set[threading.Thread] = set()
        self.open = threading.Event()
        self.open.set()
        self.failure: Exception | None = None

    def wrap(self, network):
        self.network, self.layers = network, network.layers
        return self

    def __call__(self, tokens, cache):
        self.open.wait(30)
        if self.failure:
            raise self.failure
        self.batch_sizes.append(len(tokens))
        self.threads.add(threading.current_thread())
        return self.network(tokens, cache=cache)


class Unbatchable(Valve):
    def make_cache(self):
        return [ChunkedKVCache(4096) for _ in self.layers]


def question(number: int) -> list[dict]:
    return [{"role": "user", "content": f"{number}?" * (1 + 9 * number)}]


@pytest.mark.parametrize(
    ("valve", "tuning", "batched"),
    [
        (Valve(), {"run_ahead": True}, True),
        (Valve(), {"run_ahead": False, "prompt_tokens_per_step": 16}, True),
        (Valve(), {"batch_size": 1}, False),
        (Unbatchable(), {}, False),
    ],
)
async def test_a_reply_is_the_same_alone_and_in_company(tiny_model, valve, tuning, batched):
    requests = [GREEDY | {"messages": question(number)} for number in range(4)]
    requests.append({"tools": [WEATHER], "tool_choice": "required", "seed": 1, "max_tokens": 15})
    async with serving(tiny_model, cache_entries=0) as client:
        alone = [await client.reply(**fields) for fields in requests]
    async with serving(tiny_model, wrap=valve.wrap, **tuning) as client:
        assert await asyncio.gather(*(client.reply(**fields) for fields in requests)) == alone
    assert len({reply["content"] for reply in alone}) == len(alone)
    assert (max(valve.batch_sizes) > 1) == batched
    assert [thread.name for thread in valve.threads] == ["mlx"]


@pytest.mark.parametrize("run_ahead", [False, True])
@pytest.mark.parametrize("config", [{}, {"sliding_window": 8, "layer_types": ["sliding_attention", "full_attention"]}])
async def test_the_prompt_cache_is_used_and_changes_nothing(tmp_path, config, run_ahead):
    model = build_tiny_model(tmp_path, num_hidden_layers=2, **config)
    first = question(3)
    second = [*first, {"role": "assistant", "content": "Hm."}, *HELLO]
    requests = [GREEDY | {"messages": first, "max_tokens": 1}] + [
        GREEDY | {"messages": messages} for messages in (first, second, second)
    ]

    async def run(entries: int) -> tuple[list[int], list[dict]]:
        async with serving(model, cache_entries=entries, run_ahead=run_ahead) as client:
            bodies = [await client.body(**fields) for fields in requests]
        cached = [body["usage"]["prompt_tokens_details"]["cached_tokens"] for body in bodies]
        return cached, [entry for body in bodies for entry in body["choices"][0]["logprobs"]["content"]]

    (never, cold), (cached, warm) = await run(0), await run(16)
    assert never == [0, 0, 0, 0]
    assert cached[0] == 0
    assert min(cached[1:]) >= len(first[0]["content"])
    assert [entry["bytes"] for entry in warm] == [entry["bytes"] for entry in cold]
    assert [entry["logprob"] for entry in warm] == pytest.approx([e["logprob"] for e in cold], abs=1e-4)


async def test_a_full_queue_gives_429_while_the_loop_stays_free(tiny_model):
    valve = Valve()
    async with serving(tiny_model, wrap=valve.wrap, batch_size=1, queue_size=1) as client:
        valve.open.clear()
        admitted = [await client.post(stream=True, **dictate("Hello")) for _ in range(2)]
        async with client.post() as refused:
            assert (refused.status, refused.headers["Retry-After"]) == (429, "1")
            assert (await error_of(refused))["code"] == "rate_limit_exceeded"
        valve.open.set()
        for response in admitted:
            assert (await response.text()).endswith("data: [DONE]\n\n")
        assert (await client.reply(**dictate("bye")))["content"] == "bye"


@pytest.mark.parametrize("stream", [False, True])
async def test_a_client_that_leaves_frees_its_slot(tmp_path, stream):
    valve = Valve()
    model = build_tiny_model(tmp_path, max_position_embeddings=10**6)
    async with serving(model, wrap=valve.wrap, batch_size=1) as client:
        valve.batch_sizes.clear()
        leaver = asyncio.create_task(client.chunks(**ENDLESS) if stream else client.body(**ENDLESS))
        while len(valve.batch_sizes) < 5:  # noqa: ASYNC110 (the steps are counted on another thread)
            await asyncio.sleep(0.01)
        leaver.cancel()
        async with asyncio.timeout(60):
            assert (await client.reply(**dictate("bye")))["content"] == "bye"


async def test_a_failure_ends_the_stream_with_an_error_and_drops_the_connection(client):
    url = client.url.removeprefix("http://").split(":")
    reader, writer = await asyncio.open_connection(url[0], int(url[1]))
    body = json.dumps({"messages": HELLO, "stream": True, **crash()}).encode()
    writer.write(b"POST /v1/chat/completions HTTP/1.1\r\nHost: x\r\nContent-Length: %d\r\n\r\n" % len(body) + body)
    raw = await reader.read()
    writer.close()
    assert b'"content":" boom"' in raw
    assert raw.endswith(
        b'data: {"error":{"message":"Generation failed: the model\'s output is not a number",'
        b'"type":"server_error","param":null,"code":"generation_failed"}}\n\n\r\n'
    )


async def test_the_sdk_raises_on_a_failure_and_its_neighbour_is_unharmed(client):
    neighbour = asyncio.create_task(client.reply(max_tokens=40, **ENDLESS))
    async with openai.AsyncOpenAI(base_url=f"{client.url}/v1", api_key="unused", max_retries=0) as sdk:
        request = {"model": "default", "messages": HELLO, "extra_body": crash()}
        with pytest.raises(openai.InternalServerError, match="not a number"):
            await sdk.chat.completions.create(**request)
        with pytest.raises(openai.APIError, match="not a number"):
            async for _ in await sdk.chat.completions.create(stream=True, **request):
                pass
    assert (await neighbour)["content"] == "a" * 40


async def test_the_server_recovers_when_the_whole_batch_fails(tiny_model, caplog):
    valve = Valve()
    async with serving(tiny_model, wrap=valve.wrap) as client:
        valve.failure = MemoryError("out of\x1b[31m memory")
        status, error = await client.refusal()
        assert (status, error["message"]) == (500, "Generation failed: out of [31m memory")
        assert caplog.messages == [error["message"]]
        valve.failure = None
        assert (await client.reply(**dictate("bye")))["content"] == "bye"


async def test_shutting_down_is_an_error_for_a_running_reply(tmp_path):
    model = build_tiny_model(tmp_path, max_position_embeddings=10**6)
    async with aiohttp.ClientSession() as outliving:
        async with serving(model) as client:
            body = {"messages": HELLO, "stream": True, **ENDLESS}
            response = await outliving.post(f"{client.url}/v1/chat/completions", json=body)
            reading = asyncio.create_task(broken_off(response))
        *events, last = [json.loads(frame.removeprefix(b"data: ")) for frame in (await reading).split(b"\n\n")[:-1]]
    assert not any(choice["finish_reason"] for event in events for choice in event["choices"])
    assert last["error"]["code"] == "shutting_down"
