"""Responses and Messages through their SDKs, and the gate as the judge of all four dialects."""

import asyncio
import json
from pathlib import Path
from types import SimpleNamespace

import anthropic
import openai
import pytest

from tests.support.cli import wirelint
from wirelint.backend.events import Arguments, CallStart, Finish
from wirelint.backend.generation import load_model, plan_conversation
from wirelint.backend.replies import MessagesWriter
from wirelint.backend.requests import MessagesRequest, ResponsesRequest
from wirelint.validator import check

from .harness import broken_off, chat_request, serving
from .models import TINY_CONTEXT, WEATHER, crash, token_id

SCRIPTS = Path(__file__).with_name("scripts.yaml")
SCHEMA = WEATHER["function"]["parameters"]
FUNCTION = {"type": "function", **WEATHER["function"]}
TOOL = {"name": "get_weather", "description": "Get the weather", "input_schema": SCHEMA}
PATCH = {"type": "custom", "name": "apply_patch", "format": {"type": "grammar", "definition": "start: /.+/"}}
CLOCK = {"type": "namespace", "name": "clock", "description": "", "tools": [{"type": "function", "name": "now"}]}


def ask(script: str) -> dict:
    return {"role": "user", "content": f"@@{script}@@"}


@pytest.fixture
async def reciting(puppet):
    async with serving(puppet("qwen3-xml")) as client:
        yield client


def responses_sdk(client):
    return openai.AsyncOpenAI(base_url=f"{client.url}/v1", api_key="unused", max_retries=0)


def messages_sdk(client):
    return anthropic.AsyncAnthropic(base_url=client.url, api_key="unused", max_retries=0)


async def respond(sdk, stream: bool, **fields):
    if not stream:
        return await sdk.responses.create(model="default", **fields)
    async with sdk.responses.stream(model="default", **fields) as events:
        return [event async for event in events][-1].response


async def message(sdk, stream: bool, **fields):
    fields = {"model": "default", "max_tokens": 100} | fields
    if not stream:
        return await sdk.messages.create(**fields)
    async with sdk.messages.stream(**fields) as events:
        return await events.get_final_message()


both_modes = pytest.mark.parametrize("stream", [False, True])


async def test_the_gate_finds_nothing_in_any_dialect(puppet):
    """`just backend` runs all of it, on every family."""
    only = "token-limit,stop-word,tool-second-turn,messages/cut-call,responses/cut-call,reasoning,bad-*,models"
    async with serving(puppet("mistral")) as client:
        flags = ["--only", only, "--scripts", SCRIPTS, "--require", "--fail-on=warning"]
        result = await asyncio.to_thread(wirelint, "test", client.url, *flags)
    assert result.exit_code == 0, result.output


@both_modes
async def test_responses_a_call_and_the_turn_after(reciting, stream):
    async with responses_sdk(reciting) as sdk:
        first = await respond(sdk, stream, input=[ask("call-after-reasoning")], tools=[FUNCTION])
        thought, call = first.output
        assert (first.status, thought.content[0].text.strip()) == ("completed", "Look it up.")
        assert (call.name, json.loads(call.arguments), call.status) == ("get_weather", {"city": "Paris"}, "completed")
        result = {"type": "function_call_output", "call_id": call.call_id, "output": "@@text-after-result@@"}
        second = await respond(sdk, stream, input=[ask("call"), *first.output, result], tools=[FUNCTION])
    assert second.output_text == "It is sunny."
    openai.types.responses.Response.model_validate(first.model_dump(warnings=False))


@both_modes
async def test_responses_custom_and_namespaced_tools(reciting, stream):
    tools = [{"type": "web_search"}, PATCH, CLOCK]
    async with responses_sdk(reciting) as sdk:
        whole = await respond(sdk, stream, input=[ask("custom-call")], tools=tools)
        limit = whole.usage.output_tokens - 12
        (cut,) = (await respond(sdk, stream, input=[ask("custom-call")], tools=tools, max_output_tokens=limit)).output
        (clock,) = (await respond(sdk, stream, input=[ask("namespaced-call")], tools=tools)).output
    (patch,) = whole.output
    assert (patch.type, patch.name, patch.input) == ("custom_tool_call", "apply_patch", '*** Begin\n+say "é"')
    assert (cut.status, cut.input[:9], patch.input.startswith(cut.input)) == ("incomplete", "*** Begin", True)
    assert (clock.type, clock.namespace, clock.name, clock.arguments) == ("function_call", "clock", "now", "{}")
    for script in ("custom-call", "namespaced-call"):
        request = {"input": [ask(script)], "tools": tools, "stream": stream}
        async with reciting.post("/v1/responses", **request) as response:
            assert check(await response.read(), request=request).findings == ()


async def test_responses_log_probabilities(reciting):
    body = await reciting.body("/v1/responses", input=[ask("text")], top_logprobs=2)
    (part,) = body["output"][0]["content"]
    assert "".join(entry["token"] for entry in part["logprobs"]) == part["text"] == "It is four."
    assert {len(entry["top_logprobs"]) for entry in part["logprobs"]} == {2}


@both_modes
async def test_messages_a_call_and_the_turn_after(reciting, stream):
    fields = {"tools": [TOOL], "thinking": {"type": "adaptive"}, "system": "Be brief."}
    async with messages_sdk(reciting) as sdk:
        first = await message(sdk, stream, messages=[ask("call-after-reasoning")], **fields)
        thought, call = first.content
        assert (first.stop_reason, thought.thinking.strip(), bool(thought.signature)) == (
            "tool_use",
            "Look it up.",
            True,
        )
        assert (call.name, call.input) == ("get_weather", {"city": "Paris"})
        result = {"type": "tool_result", "tool_use_id": call.id, "content": "@@text-after-result@@"}
        turns = [ask("call"), {"role": "assistant", "content": first.content}, {"role": "user", "content": [result]}]
        second = await message(sdk, stream, messages=turns, stop_sequences=["sun"], **fields)
        counted = await sdk.messages.count_tokens(model="default", messages=turns, **fields)
    assert (second.content[0].text, second.stop_reason, second.stop_sequence) == ("It is ", "stop_sequence", "sun")
    assert counted.input_tokens == second.usage.input_tokens > first.usage.input_tokens


def test_messages_passes_a_calls_numbers_on_as_they_were_written():
    request = MessagesRequest(messages=[], max_tokens=9)
    writer = MessagesWriter("m", request, [SimpleNamespace(prompt=[])])
    arguments = '{"a": 1e999, "b": 0.10000000000000000001}'
    for event in (CallStart("f"), Arguments(arguments), Finish("tool_calls", 3)):
        list(writer.write(0, event))
    assert f'"input":{arguments}'.encode() in writer.frame(writer.body())


async def test_messages_at_the_end_of_the_context(client):
    def turns(size):
        return [{"role": "user", "content": "x" * size}]

    async with messages_sdk(client) as sdk:
        endless = {"logit_bias": {token_id("a"): 100}}
        cut = await message(sdk, False, messages=turns(TINY_CONTEXT - 30), extra_body=endless)
        with pytest.raises(anthropic.BadRequestError, match="prompt is too long"):
            await message(sdk, True, messages=turns(TINY_CONTEXT))
        counted = await sdk.messages.count_tokens(model="default", messages=turns(70_000))
    assert (cut.stop_reason, cut.usage.input_tokens + cut.usage.output_tokens) == (
        "model_context_window_exceeded",
        TINY_CONTEXT,
    )
    assert counted.input_tokens == cut.usage.input_tokens - (TINY_CONTEXT - 30) + 70_000


async def test_messages_refusals_have_anthropics_shape(client):
    image = {"type": "image", "source": {}}
    refusals = [
        ({"model": "other"}, 404, "not_found_error", "'other'"),
        ({"max_tokens": None}, 400, "invalid_request_error", "'max_tokens'"),
        ({"messages": [{"role": "user", "content": [image]}]}, 400, "invalid_request_error", "content[0].type'"),
        (
            {"messages": [ask("a"), {"role": "assistant", "content": "{"}], "tools": [TOOL]},
            400,
            "invalid_request_error",
            "continued",
        ),
        ({"tools": [{"name": "f"}]}, 400, "invalid_request_error", "'tools[0].input_schema'"),
        ({"mcp_servers": [{}]}, 400, "invalid_request_error", "'mcp_servers'"),
    ]
    for fields, status, kind, words in refusals:
        async with client.post("/v1/messages", **{"messages": [ask("a")], "max_tokens": 1} | fields) as response:
            body = await response.json()
        assert (response.status, body["type"], body["error"]["type"]) == (status, "error", kind)
        assert words in body["error"]["message"]


@both_modes
async def test_a_failure_raises_in_both_sdks(client, stream):
    async with responses_sdk(client) as sdk:
        with pytest.raises(openai.APIError, match="not a number"):
            await respond(sdk, stream, input="Hi", extra_body=crash())
    async with messages_sdk(client) as sdk:
        with pytest.raises(anthropic.APIError, match="not a number"):
            await message(sdk, stream, messages=[ask("a")], extra_body=crash())


@pytest.mark.parametrize(
    ("path", "fields", "last"),
    [
        ("/v1/responses", {"input": "Hi"}, b"event: response.failed"),
        ("/v1/messages", {"messages": [ask("a")], "max_tokens": 9}, b"event: error"),
    ],
)
async def test_a_failed_stream_is_well_formed(client, path, fields, last):
    request = fields | crash() | {"stream": True}
    async with client.post(path, **request) as response:
        received = await broken_off(response)
    assert received.split(b"\n\n")[-2].startswith(last)
    assert [finding.rule for finding in check(received, request=request).findings] == ["reply-failed"]


def test_the_three_dialects_make_one_prompt_of_what_agents_send(puppet):
    """Each has its instructions in pieces, sends its reasoning back, and has things that mean nothing here."""
    model, arguments = load_model(Path(puppet("qwen3-xml")), "puppet"), '{"city": "Paris"}'

    def parts(kind, *texts):
        return [{"type": kind, "text": text, "cache_control": {"type": "ephemeral"}} for text in texts]

    chat = chat_request(
        messages=[
            {"role": "system", "content": "One.\nTwo."},
            {"role": "user", "content": parts("text", "Weather?", "In Paris.")},
            {
                "role": "assistant",
                "reasoning": "Hm.",
                "content": "Wait.",
                "tool_calls": [{"id": "a", "function": {"name": "get_weather", "arguments": arguments}}],
            },
            {"role": "tool", "tool_call_id": "a", "content": "Sunny"},
            {"role": "developer", "content": "Hurry."},
        ],
        tools=[WEATHER],
    )
    responses = {
        "input": [
            {"role": "developer", "content": parts("input_text", "One.", "Two.")},
            {"type": "message", "role": "user", "content": parts("input_text", "Weather?", "In Paris.")},
            {"type": "reasoning", "summary": parts("summary_text", "Hm."), "content": None, "encrypted_content": "x"},
            {"type": "web_search_call", "id": "ws_1", "status": "completed"},
            {"type": "message", "role": "assistant", "content": parts("output_text", "Wait.")},
            {"type": "function_call", "call_id": "a", "name": "get_weather", "arguments": arguments},
            {"type": "function_call_output", "call_id": "a", "output": parts("input_text", "Sunny")},
            {"role": "developer", "content": "Hurry."},
        ],
        "tools": [FUNCTION, {"type": "web_search"}],
        "client_metadata": {"turn_id": "1"},
    }
    messages = {
        "system": parts("text", "One.", "Two."),
        "messages": [
            {"role": "user", "content": parts("text", "Weather?", "In Paris.")},
            {
                "role": "assistant",
                "content": [
                    {"type": "redacted_thinking", "data": "x"},
                    {"type": "thinking", "thinking": "Hm.", "signature": "x"},
                    *parts("text", "Wait."),
                    {"type": "tool_use", "id": "a", "name": "get_weather", "input": json.loads(arguments)},
                ],
            },
            {
                "role": "user",
                "content": [{"type": "tool_result", "tool_use_id": "a", "content": parts("text", "Sunny")}],
            },
            {"role": "system", "content": "Hurry."},
        ],
        "tools": [TOOL, {"type": "web_search_20250305", "name": "web_search"}],
        "max_tokens": 9,
        "context_management": {"edits": []},
    }
    others = [
        ResponsesRequest.decode(json.dumps(responses).encode()),
        MessagesRequest.decode(json.dumps(messages).encode()),
    ]
    (prompt,) = {plan_conversation(model, one.conversation(), one.options())[0].text for one in (chat, *others)}
    places = [
        prompt.index(text) for text in ("Get the", "Two.", "In Paris.", "Hm.", "Wait.", "\nParis\n", "Sunny", "Hurry.")
    ]
    assert places == sorted(places)


@pytest.mark.parametrize("family", ["qwen3-xml", "gpt-oss", "llama"])
def test_a_prefill_ends_the_prompt_and_an_empty_one_is_none(family, puppet):
    model = load_model(Path(puppet(family)), "tiny")

    def prompt(*prefill):
        turns = [ask("text"), *({"role": "assistant", "content": text} for text in prefill)]
        request = MessagesRequest.decode(json.dumps({"messages": turns, "max_tokens": 9}).encode())
        return plan_conversation(model, request.conversation(), request.options())[0].text

    assert prompt("It is").endswith("It is")
    assert prompt("") == prompt()
