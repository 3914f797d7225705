"""A request is either served or told which parameter is wrong."""

import asyncio
import io
from pathlib import Path

import pytest
from yarl import URL

from wirelint.backend.errors import ApiError
from wirelint.backend.generation import Model, load_model, plan_conversation
from wirelint.backend.server import MAX_BODY_BYTES

from .harness import chat_request, error_of, serving
from .models import TINY_CONTEXT, WEATHER, build_tiny_model, dictate


def tool(**function) -> dict:
    return {"type": "function", "function": {"name": "f"} | function}


def user(content) -> list[dict]:
    return [{"role": "user", "content": content}]


def responses(**fields) -> dict:
    return {"path": "/v1/responses", "input": "Hi"} | fields


UNIQUE = {"type": "object", "properties": {"a": {"type": "array", "uniqueItems": True}}}
SCHEMA_PARAM = "response_format.json_schema.schema"


def schema_format(schema: dict, **more) -> dict:
    return {"response_format": {"type": "json_schema", "json_schema": {"name": "x", "schema": schema} | more}}


@pytest.mark.parametrize(
    ("fields", "param"),
    [
        ({"messages": None}, "messages"),
        ({"messages": []}, "messages"),
        ({"messages": [{"content": "hi"}]}, "messages[0].role"),
        ({"messages": [{"role": "wizard", "content": "hi"}]}, "messages[0].role"),
        ({"messages": [{"role": "tool", "content": "hi"}]}, "messages[0].tool_call_id"),
        ({"messages": user(None)}, "messages[0].content"),
        ({"messages": user([{"type": "text"}])}, "messages[0].content[0].text"),
        ({"messages": user([{"type": "image_url", "image_url": {}}])}, "messages[0].content[0].type"),
        ({"max_tokens": "many"}, "max_tokens"),
        ({"max_completion_tokens": 0}, "max_completion_tokens"),
        ({"temperature": 2.5}, "temperature"),
        ({"n": 17}, "n"),
        ({"stop": [""]}, "stop[0]"),
        ({"logit_bias": {"99999": 1}}, "logit_bias"),
        ({"logit_bias": {"word": 1}}, "logit_bias"),
        ({"logit_bias": {"1": 101}}, "logit_bias"),
        ({"top_logprobs": 2}, "top_logprobs"),
        ({"stream_options": {"include_usage": True}}, "stream_options"),
        ({"tool_choice": "required"}, "tool_choice"),
        ({"tool_choice": tool(), "tools": [WEATHER]}, "tool_choice"),
        ({"tools": [WEATHER, WEATHER]}, "tools"),
        ({"tools": [tool(name='a"b')]}, "tools[0].function.name"),
        ({"tools": [tool(parameters={"type": "string"})]}, "tools[0].function.parameters"),
        ({"tools": [WEATHER, tool(parameters=UNIQUE, strict=True)]}, "tools[1].function.parameters"),
        ({"response_format": {"type": "json_schema"}}, "response_format.json_schema"),
        (schema_format(UNIQUE, strict=True), SCHEMA_PARAM),
        (schema_format({"$ref": "#/nowhere"}), SCHEMA_PARAM),
        (schema_format({"$ref": "#"}), SCHEMA_PARAM),
        (schema_format({"anyOf": [{"allOf": [{"$ref": "#"}]}]}), SCHEMA_PARAM),
        (schema_format({"properties": {"a": {"$ref": "#/properties/a"}}}), SCHEMA_PARAM),
        ({"chat_template_kwargs": {"chat_template": "{{ 1 }}"}}, "chat_template_kwargs"),
        ({"guided_json": {}}, "guided_json"),
        ({"modalities": ["audio"]}, "modalities"),
        ({"functions": []}, "functions"),
        ({"adapters": "elsewhere"}, "adapters"),
        ({"path": "/v1/completions"}, "prompt"),
        ({"path": "/v1/completions", "prompt": ""}, "prompt"),
        ({"path": "/v1/completions", "prompt": [1, "a"]}, "prompt"),
        ({"path": "/v1/completions", "prompt": [-1]}, "prompt"),
        ({"path": "/v1/completions", "prompt": ["a"] * 65}, "prompt"),
        ({"path": "/v1/completions", "prompt": ["a"] * 9, "n": 8}, "n"),
        ({"path": "/v1/completions", "prompt": "a", "suffix": "b"}, "suffix"),
        ({"path": "/v1/completions", "prompt": "a", "echo": True, "logprobs": 1}, "echo"),
        (responses(input=[]), "input"),
        (responses(input=[{"role": "user"}]), "input[0].content"),
        (responses(input=user([{"type": "input_image", "image_url": "data:,"}])), "input[0].content[0].type"),
        (responses(input=[{"type": "item_reference", "id": "a"}]), "input[0].type"),
        (responses(input=[{"type": "function_call_output", "output": "a"}]), "input[0].call_id"),
        (responses(previous_response_id="resp_1"), "previous_response_id"),
        (responses(background=True), "background"),
        (responses(tools=[tool()]), "tools[0].name"),
        (responses(tools=[{"type": "web_search"}], tool_choice="required"), "tool_choice"),
        (responses(tools=[{"type": "web_search"}], tool_choice={"type": "web_search"}), "tool_choice"),
        (responses(text={"format": {"type": "json_schema", "schema": UNIQUE, "strict": True}}), "text.format.schema"),
    ],
)
async def test_a_400_names_the_parameter(client, fields, param):
    status, error = await client.refusal(**fields)
    assert (status, error["type"], error["param"]) == (400, "invalid_request_error", param)
    assert f"'{param}'" in error["message"]


async def test_what_agents_send_is_accepted(client):
    call = {"id": "a", "type": "function", "function": {"name": "f", "arguments": '{"cut": '}}
    reply = await client.reply(
        messages=[
            {"role": "developer", "content": "Be brief."},
            {"role": "user", "name": "me", "content": [{"type": "text", "text": "Hi", "cache_control": {}}]},
            {"role": "assistant", "content": None, "refusal": None, "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "a", "content": [{"type": "text", "text": "No."}]},
        ],
        tools=[tool(parameters=UNIQUE), tool(name="g", parameters={"$ref": "#/nowhere"}, strict=False)],
        store=False,
        user="u",
        metadata={"a": "b"},
        prompt_cache_key="k",
        audio=None,
        reasoning_effort="high",
        response_format={"type": "text"},
        seed=2**63,
        stop=None,
        **dictate("Hello"),
    )
    assert reply["content"] == "Hello"


@pytest.mark.parametrize("stream", [False, True])
async def test_an_overlong_prompt(client, stream):
    status, error = await client.refusal(messages=user("x" * TINY_CONTEXT), stream=stream)
    assert (status, error["param"], error["code"]) == (400, "messages", "context_length_exceeded")


def test_a_huge_prompt_is_refused_before_much_of_it_is_tokenised(tiny_model, monkeypatch):
    model, encode, read = load_model(Path(tiny_model), "tiny"), Model.encode, []
    monkeypatch.setattr(Model, "encode", lambda self, text, **options: read.append(len(text)) or encode(self, text))
    request = chat_request(messages=user("word " * 2_000_000))
    with pytest.raises(ApiError, match="maximum context length is 2048"):
        plan_conversation(model, request.conversation(), request.options())
    assert sum(read) < 100_000


async def test_an_unknown_parameter_is_ignored_and_logged_once(client, caplog):
    assert (await client.reply(max_token=1, **dictate("Hello", "bye")))["content"] == "Hellobye"
    assert caplog.messages == ["Ignoring these parameters: max_token"]


async def test_a_request_cannot_name_another_model(client, tmp_path):
    status, error = await client.refusal(model=build_tiny_model(tmp_path))
    assert (status, error["param"], error["code"]) == (404, "model", "model_not_found")
    for name in ("tiny", "default", None):
        assert (await client.body("/chat/completions", model=name, max_tokens=1))["model"] == "tiny"


@pytest.mark.parametrize(
    ("method", "path", "body", "status"),
    [
        ("GET", "/v1/models/other/name", b"", 404),
        ("POST", "/v1/embeddings", b"{}", 404),
        ("GET", "/v1/completions", b"", 405),
        ("POST", "/v1/completions", b"{", 400),
        ("POST", "/v1/completions", b"[]", 400),
        ("POST", "/v1/completions", b'{"prompt": "\xff"}', 400),
        ("POST", "/v1/completions", b'{"prompt": "\\ud800"}', 400),
        pytest.param("POST", "/v1/completions", b'{"user": ' + b"[" * 100_000, 400, id="deep"),
        pytest.param("POST", "/v1/completions", b" " * (MAX_BODY_BYTES + 1), 413, id="large"),
    ],
)
async def test_every_http_error_has_openais_shape(client, method, path, body, status):
    async with client.session.request(method, client.url + path, data=io.BytesIO(body)) as response:
        assert (response.status, (await error_of(response))["type"]) == (status, "invalid_request_error")


async def test_a_malformed_header_is_not_logged(client, caplog, capfd):
    url = URL(client.url)
    reader, writer = await asyncio.open_connection(url.host, url.port)
    writer.write(b"GET /v1/models HTTP/1.1\r\nAuthorization: Bearer sk-secret\x00\r\n\r\n")
    assert b" 400 " in await reader.readline()
    writer.close()
    assert "sk-secret" not in caplog.text + capfd.readouterr().err


@pytest.mark.parametrize(
    ("template", "param", "cause"),
    [(None, "model", "no chat template"), ("{{ raise_exception('Never.') }}", "messages", "Never")],
)
async def test_a_template_that_is_absent_or_refuses(tmp_path, template, param, cause):
    async with serving(build_tiny_model(tmp_path, template=template)) as client:
        status, error = await client.refusal()
        assert (status, error["param"]) == (400, param)
        assert cause in error["message"]
        assert (await client.body("/v1/completions", prompt="a", **dictate("!")))["choices"][0]["text"] == "!"
