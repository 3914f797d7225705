import openai
import pytest

from .models import dictate, token_id

PATH = "/v1/completions"
GREETING = dictate("Hello", " world", " again")


async def twins(client, **fields) -> list[tuple[str, str]]:
    body = await client.body(PATH, **fields)
    *chunks, last = await client.chunks(PATH, stream_options={"include_usage": True}, **fields)
    assert body["object"] == last["object"] == "text_completion"
    assert (last["choices"], last["usage"]["total_tokens"]) == ([], body["usage"]["total_tokens"])
    for whole in body["choices"]:
        parts = [part for chunk in chunks for part in chunk["choices"] if part["index"] == whole["index"]]
        assert "".join(part["text"] for part in parts) == whole["text"]
        assert [p["finish_reason"] for p in parts] == [None] * (len(parts) - 1) + [whole["finish_reason"]]
        if whole["logprobs"]:
            assert [t for part in parts for t in part["logprobs"]["tokens"]] == whole["logprobs"]["tokens"]
    return [(choice["text"], choice["finish_reason"]) for choice in body["choices"]]


@pytest.mark.parametrize(
    ("fields", "text", "finish"),
    [
        ({}, "Hello world again", "stop"),
        ({"max_tokens": 2, "logprobs": 0}, "Hello world", "length"),
        ({"stop": "ld ag"}, "Hello wor", "stop"),
        ({"stop": "ld ag", "max_tokens": 2}, "Hello world", "length"),
        ({"echo": True}, "Say: Hello world again", "stop"),
    ],
)
async def test_endings(client, fields, text, finish):
    assert await twins(client, prompt="Say: ", **GREETING, **fields) == [(text, finish)]


@pytest.mark.parametrize("prompt", [["a", "b"], [[token_id("a")], [token_id("b")]]])
async def test_each_prompt_has_n_choices(client, prompt):
    choices = await twins(client, prompt=prompt, n=2, echo=True, **dictate("!"))
    assert [text for text, _ in choices] == ["a!", "a!", "b!", "b!"]


async def test_the_default_limit_is_sixteen(client):
    body = await client.body(PATH, prompt=[token_id("a")] * 3, logit_bias={token_id("a"): 100})
    assert (body["choices"][0]["text"], body["usage"]["total_tokens"]) == ("a" * 16, 19)


async def test_logprobs_through_the_sdk(client):
    async with openai.AsyncOpenAI(base_url=f"{client.url}/v1", api_key="unused") as sdk:
        reply = await sdk.post(
            "/completions",
            cast_to=openai.types.Completion,
            body={"prompt": "Say: ", "logprobs": 2, **GREETING},
        )
    logprobs = reply.choices[0].logprobs
    assert (logprobs.tokens, logprobs.text_offset) == (["Hello", " world", " again"], [5, 10, 16])
    assert [max(top.values()) for top in logprobs.top_logprobs] == logprobs.token_logprobs
    assert [len(top) for top in logprobs.top_logprobs] == [2, 2, 2]
