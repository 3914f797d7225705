"""Chat on real MLX with the tiny model. Each `reply` is fetched whole and streamed, which must agree."""

import asyncio
import json
import math

import jsonschema
import openai
import pytest

from .harness import HELLO, serving
from .models import CHATML, TINY_CONTEXT, WEATHER, build_tiny_model, dictate, token_id

GREETING = dictate("Hello", " world", " again")
NO_END = {"logit_bias": {token_id("<|im_end|>"): -100}}
TO_THE_POINT = {"logit_bias": {token_id("<|im_end|>"): 50, token_id("<think>"): -50, token_id("<"): -50}}
CLOCK = {"type": "function", "function": {"name": "get_time"}}


@pytest.mark.parametrize("parameter", ["max_tokens", "max_completion_tokens"])
@pytest.mark.parametrize(
    ("limit", "content", "tokens", "finish"),
    [(1, "Hello", 1, "length"), (3, "Hello world again", 3, "length"), (4, "Hello world again", 3, "stop")],
)
async def test_a_reply_is_length_exactly_when_it_used_its_limit(client, parameter, limit, content, tokens, finish):
    reply = await client.reply(**GREETING, **{parameter: limit})
    assert (reply["content"], reply["tokens"], reply["finish"]) == (content, tokens, finish)


async def test_the_context_limits_a_reply_that_asks_for_more(client):
    messages = [{"role": "user", "content": "x" * (TINY_CONTEXT - 30)}]
    body = await client.body(messages=messages, max_tokens=10**6, **NO_END)
    assert (body["choices"][0]["finish_reason"], body["usage"]["total_tokens"]) == ("length", TINY_CONTEXT)


async def test_usage_is_streamed_only_on_request(client):
    assert not any("usage" in chunk for chunk in await client.chunks(**GREETING))


async def test_a_stop_string_may_start_and_end_inside_tokens(client):
    reply = await client.reply(**GREETING, stop=["absent", "lo wor"])
    assert (reply["content"], reply["tokens"], reply["finish"]) == ("Hel", 2, "stop")


async def test_control_tokens_are_counted_but_never_shown(client):
    reply = await client.reply(**dictate("Hello", "<|im_start|>", "<tool_call>", "</think>", " world"))
    assert (reply["content"], reply["tokens"]) == ("Hello world", 5)


async def test_a_character_split_across_tokens_arrives_whole(client):
    fields = dictate("Ã", "©", "!") | {"logprobs": True}  # the two bytes of é
    deltas = [chunk["choices"][0]["delta"].get("content") for chunk in await client.chunks(**fields)]
    assert deltas == ["", "é", "!", None]
    entries = (await client.body(**fields))["choices"][0]["logprobs"]["content"]
    assert [(e["token"], e["bytes"]) for e in entries] == [("\\xc3", [195]), ("\\xa9", [169]), ("!", [33])]


async def test_logprobs_rank_the_alternatives(client):
    body = await client.body(temperature=0, max_tokens=5, logprobs=True, top_logprobs=20)
    entries = body["choices"][0]["logprobs"]["content"]
    assert entries
    for entry in entries:
        values = [alternative["logprob"] for alternative in entry["top_logprobs"]]
        assert len(values) == 20
        assert values == sorted(values, reverse=True)
        assert values[0] == entry["logprob"]
        assert sum(map(math.exp, values)) < 1


async def test_a_seed_repeats_in_any_batch_and_choices_differ(client):
    fields = {"n": 3, "max_tokens": 12, "top_p": 0.9, "top_k": 100, "min_p": 0.01, **NO_END}
    alone, usage = await client.twins(seed=7, **fields)
    (in_company, _), (other, _) = await asyncio.gather(*(client.twins(seed=s, **fields) for s in (7, -8)))
    assert in_company == alone != other
    assert len({choice["content"] for choice in alone}) == 3
    assert usage["completion_tokens"] == 36
    assert usage["prompt_tokens"] == (await client.body(max_tokens=1))["usage"]["prompt_tokens"]


async def test_replies_without_a_seed_differ(client):
    first, second = [await client.body(max_tokens=12, **NO_END) for _ in range(2)]
    assert first["choices"] != second["choices"]


@pytest.mark.parametrize("narrow", [{"top_k": 1}, {"top_p": 0}, {"top_p": 1e-4}, {"min_p": 1}, {"temperature": 1e-40}])
async def test_the_narrowest_sampling_is_greedy(client, narrow):
    assert await client.reply(max_tokens=8, **narrow) == await client.reply(max_tokens=8, temperature=0)


@pytest.mark.parametrize(
    ("penalty", "content"),
    [({}, "lllll"), ({"presence_penalty": 2}, "lllll"), ({"frequency_penalty": 2}, "lllo")],
)
async def test_penalties_count_the_reply_and_not_the_prompt(client, penalty, content):
    bias = {token_id("l"): 55, token_id("o"): 50}
    reply = await client.reply(temperature=0, max_tokens=len(content), logit_bias=bias, **penalty)
    assert reply["content"] == content


async def test_reasoning_is_split_from_content(client):
    script = dictate("<think>", "Hello", "</think>", "\n", "bye")
    (choice,), usage = await client.twins(**script, logprobs=True, stop="ell")
    assert (choice["reasoning"], choice["content"], choice["pieces"]) == ("Hello", "bye", [b"bye"])
    assert usage["completion_tokens_details"] == {"reasoning_tokens": 3}


async def test_a_template_may_open_the_reasoning_unless_the_effort_is_none(tmp_path):
    template = CHATML + "{% if enable_thinking %}<think>\n{% endif %}"
    async with serving(build_tiny_model(tmp_path, template=template)) as client:
        thought = await client.reply(**dictate("Hello", "</think>", "bye"), reasoning_effort="low")
        direct = await client.reply(**dictate("bye"), reasoning_effort="none")
    assert [(r["reasoning"], r["content"]) for r in (thought, direct)] == [("Hello", "bye"), ("", "bye")]


async def test_a_required_call_fits_its_schema_even_from_random_weights(client):
    reply = await client.reply(
        tools=[WEATHER, CLOCK], tool_choice="required", seed=0, parallel_tool_calls=False, **TO_THE_POINT
    )
    name, arguments = reply["calls"][0]
    cities = [("get_weather", {"city": city}) for city in ("Paris", "Tokyo")]
    assert (name, json.loads(arguments)) in [*cities, ("get_time", {})]
    assert (reply["content"], reply["finish"]) == ("", "tool_calls")


@pytest.mark.parametrize(("parallel", "finish"), [(True, "length"), (False, "tool_calls")])
async def test_auto_is_constrained_once_a_call_opens(client, parallel, finish):
    eager = {"temperature": 0, "max_tokens": 90, "logit_bias": {token_id("<tool_call>"): 50}}
    reply = await client.reply(tools=[CLOCK], parallel_tool_calls=parallel, **eager)
    assert reply["calls"][0] == ("get_time", "{}")
    assert (len(reply["calls"]) > 1, reply["finish"]) == (parallel, finish)


async def test_a_model_closes_its_reasoning_before_it_calls(client):
    script = dictate("<think>", "Hello", "<tool_call>", "</think>")
    reply = await client.reply(tools=[CLOCK], parallel_tool_calls=False, **script)
    assert (reply["reasoning"], reply["calls"]) == ("Hello", [("get_time", "{}")])


async def test_auto_may_answer_in_words(client):
    reply = await client.reply(tools=[WEATHER], **dictate("Hello", "<tool"))
    assert (reply["content"], reply["calls"], reply["finish"]) == ("Hello<tool", [], "stop")


async def test_none_never_writes_a_call(client):
    reply = await client.reply(tools=[WEATHER], tool_choice="none", **dictate("<tool", "_call", "!", ">\n"))
    assert (reply["content"], reply["calls"]) == ("<tool!_call>\n", [])


async def test_none_does_not_leave_the_reply_empty(client):
    reply = await client.reply(tools=[WEATHER], tool_choice="none", **dictate("<tool_call>"))
    assert (bool(reply["content"].strip()), reply["finish"]) == (True, "stop")


async def test_response_format_is_enforced(client):
    schema = {
        "type": "object",
        "properties": {"word": {"type": "string", "maxLength": 5}, "flag": {"$ref": "#/$defs/flag"}},
        "required": ["word", "flag"],
        "additionalProperties": False,
        "$defs": {"flag": {"type": "boolean"}},
    }
    wanted = {"type": "json_schema", "json_schema": {"name": "x", "schema": schema, "strict": True}}
    choices, _ = await client.twins(response_format=wanted, n=2, seed=1, **TO_THE_POINT)
    for choice in choices:
        jsonschema.validate(json.loads(choice["content"]), schema)
        assert choice["finish"] == "stop"
    brief = await client.reply(response_format={"type": "json_object"}, **dictate("Hello", "{", "}"))
    assert (brief["content"], brief["finish"]) == ("{}", "stop")


async def test_the_sdk_stream_helper_completes_a_call_and_the_turn_after(client):
    tool = WEATHER | {"function": WEATHER["function"] | {"strict": True}}
    async with openai.AsyncOpenAI(base_url=f"{client.url}/v1", api_key="unused") as sdk:
        (listed,) = (await sdk.models.list()).data
        assert await sdk.models.retrieve(listed.id) == listed
        async with sdk.chat.completions.stream(
            model=listed.id, messages=HELLO, tools=[tool], tool_choice="required", **TO_THE_POINT
        ) as stream:
            message = (await stream.get_final_completion()).choices[0].message
        (call,) = message.tool_calls
        assert message.content is None
        assert call.function.parsed_arguments["city"] in ("Paris", "Tokyo")
        history = [*HELLO, message, {"role": "tool", "tool_call_id": call.id, "content": "Sunny"}]
        answer = await sdk.chat.completions.create(model="default", messages=history, tools=[tool], extra_body=GREETING)
    assert (answer.model, answer.choices[0].message.content) == (listed.id, "Hello world again")
