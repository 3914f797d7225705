"""Which credentials leave a capture, and which words and schemas stay."""

import json
import random
import string
import time
from dataclasses import replace

import pytest

from tests.support.streams import exchange, text
from wirelint.proxy.replay.library import Library
from wirelint.validator import Request, Response, check
from wirelint.validator.captures.sharing import redact, redactor_for
from wirelint.validator.privacy.redactor import Redactor

KEY = "Zq7vK2mX9pLw4RtB8nYc"
PLACEHOLDERS = [
    *("anything", "sk-no-key-required", "lm-studio", "not-needed", "placeholder", "NOT_NEEDED", "YOUR_API_KEY"),
    *("dummy-key", "token-abc123", "sk-xxxxxxxx", "whatever", "NoKeyNeeded", "password", "required", "llama.cpp"),
]


def stored(capture, key=None):
    if key:
        capture = replace(
            capture, request=replace(capture.request, extra={"headers": {"Authorization": f"Bearer {key}"}})
        )
    return redact(capture, redactor_for(capture))


def mcp(**fields):
    return {"tools": [{"type": "mcp", "server_label": "wiki", **fields}]}


def azure(**parameters):
    return {"data_sources": [{"type": "azure_search", "parameters": parameters}]}


@pytest.mark.parametrize(
    "body",
    [
        mcp(headers={"Authorization": f"Bearer {KEY}"}),
        mcp(headers={"X-Acme": KEY}),
        mcp(server_url=f"https://mcp.test/mcp?tavilyApiKey={KEY}&v=1"),
        mcp(server_url=f"https://mcp.test/mcp?code={KEY}"),
        mcp(server_url=f"https://mcp.test/s/{KEY}/mcp"),
        mcp(server_url=f"https://me:{KEY}@mcp.test/mcp"),
        {"input": [{"type": "tool_search_output", **mcp(authorization=KEY)}]},
        {"tools": [{"container": {"network_policy": {"domain_secrets": [{"name": "A", "value": KEY}]}}}]},
        {"mcp_servers": [{"url": f"https://mcp.test/sse?token={KEY}"}]},
        {"mcp_servers": [{"authorization_token": KEY}]},
        {"fallback_credit_token": KEY},
        azure(authentication={"type": "api_key", "key": KEY}),
        azure(authentication={"encoded_api_key": KEY}),
        azure(authentication={"connection_string": f"Server=db;Password={KEY};"}),
        azure(embedding_dependency={"authentication": {"access_token": KEY}}),
        azure(embeddingKey=KEY),
        *({name: KEY} for name in ("aws_access_key_id", "aws_secret_access_key", "aws_session_token")),
        *({name: KEY} for name in ("aws_web_identity_token", "azure_ad_token", "client_secret", "azure_password")),
        {"vertex_credentials": {"type": "service_account", "private_key": KEY}},
        {"vertex_credentials": json.dumps({"type": "service_account", "private_key": KEY})},
        {"extra_headers": {"cf-aig-authorization": f"Bearer {KEY}"}},
        {"fallbacks": [{"model": "other", "api_key": KEY}]},
    ],
    ids=json.dumps,
)
def test_a_credential_in_the_body_is_hidden_there_and_where_the_reply_repeats_it(body):
    capture = replace(exchange("role", text(f"Use {KEY}."), "stopped"), request=Request(body=body))
    once = stored(capture)
    assert KEY.encode() not in once.to_line()
    assert b"Use [redacted]." in once.response.body
    assert stored(once) == once
    assert KEY in json.dumps(capture.request.body)


@pytest.mark.parametrize(
    "body",
    [
        {"messages": [{"role": "user", "content": [{"type": "text", "text": f"OPENAI_API_KEY={KEY}"}]}]},
        {"user": KEY, "metadata": {KEY: "used"}},
        f"not JSON: {KEY}",
    ],
)
def test_the_requests_own_key_is_hidden_where_its_body_repeats_it(body):
    assert KEY.encode() not in stored(replace(exchange("sound"), request=Request(body=body)), KEY).to_line()


def test_a_redacted_capture_still_answers_the_request_that_it_was_made_from():
    capture = exchange("sound", request=mcp(headers={"X-Acme": KEY}))
    assert Library([stored(capture)], exact=True).answer(capture.request).remarks == ["same request"]


def test_a_signed_link_in_the_conversation_loses_its_signature():
    part = {"image_url": {"url": f"https://files.test/cat.png?v=1&X-Amz-Signature={KEY}"}}
    line = stored(exchange("sound", request={"messages": [{"content": [part]}]})).to_line()
    assert b"https://files.test/cat.png?v=1&X-Amz-Signature=[redacted]" in line


def test_a_key_that_the_model_repeats_token_by_token_is_hidden():
    capture = exchange("role", text(f"It is {KEY[:3]}"), text(KEY[3:9]), text(f"{KEY[9:]}."), "stopped")
    result = check(stored(capture, KEY))
    assert (result.reply.choices[0].text, result.findings) == ("It is [redacted].", check(capture).findings)


def test_schemas_the_conversation_and_plain_settings_stay():
    properties = {"api_key": {"type": "string", "default": "unchanged"}, "password": {"enum": ["unchanged"]}}
    schema = {"type": "object", "properties": properties | {"headers": {"description": "A map"}}}
    body = {
        "tools": [{"function": {"name": "log_in", "parameters": schema}}, {"input_schema": schema}],
        "response_format": {"json_schema": {"schema": schema}},
        "guided_json": schema,
        "messages": [{"content": [{"type": "tool_use", "input": {"password": "unchanged"}}]}],
        "prompt_cache_key": "unchanged",
        "chat_template_kwargs": {"eos_token": "unchanged"},
        "api_base": "https://host.test/deployments/gpt-4o-mini-2024-07-18?api-version=2024-08-01-preview",
    }
    capture = exchange("role", text("unchanged"), "stopped", request=body)
    assert stored(capture) == capture


@pytest.mark.parametrize("key", PLACEHOLDERS)
def test_a_placeholder_stays_in_the_conversation_but_not_in_a_header_or_an_error(key):
    said = f"The key is {key}"
    capture = exchange("role", text(said, error=None), "stopped", request={"messages": [{"content": said}]})
    kept = stored(replace(capture, response=replace(capture.response, headers={"x-echo": key})), key)
    assert (kept.request, kept.response.body) == (capture.request, capture.response.body)
    assert kept.response.headers == {"x-echo": "[redacted]"}
    for status in (200, 401):
        refusal = exchange({"refusal": {"error.message": said}}, status=status)
        assert b"The key is [redacted]" in stored(refusal, key).response.body


@pytest.mark.parametrize(
    "earlier",
    [text("error"), text("a", tools={"properties": {"error": {"type": "string"}}}), text("a", item={"error": "No"})],
)
def test_the_word_error_earlier_in_a_stream_does_not_cost_it_a_placeholder(earlier):
    capture = exchange("role", earlier, text("Try lm-studio", tools={"error": {"type": "string"}}), "stopped")
    assert stored(capture, "lm-studio").response == capture.response


def test_a_short_header_is_hidden_where_the_reply_repeats_the_tools_and_only_there():
    tools = mcp(headers={"X-Pin": "blue"})
    reply = Response(body=json.dumps(tools | {"text": "blue"}).encode())
    kept = stored(replace(exchange("sound"), request=Request(body=tools), response=reply))
    assert json.loads(kept.response.body) == mcp(headers={"X-Pin": "[redacted]"}) | {"text": "blue"}


def test_an_error_may_use_a_placeholders_word():
    capture = exchange({"refusal": {"error.message": "The model did not say anything"}}, status=500)
    assert stored(capture, "anything").response == capture.response


@pytest.mark.parametrize("alphabet", [string.hexdigits[:16], string.ascii_letters + string.digits])
def test_a_random_key_is_no_placeholder(alphabet):
    draw = random.Random(0)
    for _ in range(1000):
        key = "sk-" + "".join(draw.choices(alphabet, k=draw.randint(16, 48)))
        assert Redactor([("Api-Key", key)]).hide_in_reply(key.encode(), 200) == b"[redacted]"


@pytest.mark.parametrize("key", ["sk-ab/cd+0123456789=", "open-sesame"])
def test_an_echo_is_hidden_wherever_the_reads_are_cut(key):
    redactor = Redactor([("Api-Key", key)])
    echoes = " ".join([key, key.replace("/", r"\/"), key.replace("+", r"\u002B"), key.replace("=", r"\u003d")])
    body = f'data: {{"a":"{key[:4]}"}}\n\ndata: {{"error":{{"message":"{echoes}"}}}}\n\n{key[:5]}'.encode()
    whole = redactor.hide_in_reply(body, 200)
    assert whole == body.replace(echoes.encode(), b" ".join([b"[redacted]"] * 4))
    for size in range(1, len(body)):
        echo = redactor.echo_filter(200)
        assert b"".join(echo.feed(body[at : at + size]) for at in range(0, len(body), size)) + echo.close() == whole


def test_many_long_or_deep_secrets_take_little_time():
    body = mcp(headers={f"X-Key-{n}": f"{KEY}{n}" for n in range(10_000)}, server_url="https://a/" + "a" * 10**6)
    body |= {"api_key": KEY * 50_000, "url": "https://a/" + "?a" * 10**5, "deep": json.loads("[" * 900 + "]" * 900)}
    capture = replace(exchange("sound"), request=Request(body=body), response=Response(body=b"a" * 10**6))
    began = time.process_time()
    assert KEY.encode() not in stored(capture).to_line()
    assert time.process_time() - began < 5
