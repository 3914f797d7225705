"""Repairs that change the request, or add to a silence."""

import asyncio
import gzip
import json

import openai
import pytest

from tests.backend.harness import serving
from tests.backend.models import build_tiny_model
from tests.support.sdk import READERS, chat_result, openai_client
from tests.support.streams import by_event, exchange, run
from tests.support.upstream import proxied, proxy_to
from wirelint.validator import Capture, Level, Request, Response
from wirelint.validator.requests import RequestRepairs

from .harness import BODY_REQUEST, CHAT, HELLO, REQUEST, ROLE, SOUND, TEXT, read_all

ALWAYS = RequestRepairs(stream=True)
NEVER = RequestRepairs(stream=False)
USAGE = RequestRepairs(usage=True)
NO_USAGE = {key: value for key, value in REQUEST.items() if key != "stream_options"}
CALL = {"id": "call_a", "type": "function", "function": {"name": "get_weather", "arguments": '{"city":"Paris"}'}}


def only(stream: bool, response: Response):
    """A server that stalls unless it is asked in one of the two ways."""
    return lambda seen: seen.play(response) if json.loads(seen.body).get("stream") is stream else seen.until_closed()


async def test_a_body_is_served_from_a_stream():
    async with proxied(only(True, exchange("call", "called").response), request_repairs=ALWAYS) as rig:
        async with openai_client(rig.url, _strict_response_validation=True) as client:
            reply = await client.chat.completions.create(**BODY_REQUEST)
        assert await rig.rules() == ["request-streamed"]
    assert reply.choices[0].message.tool_calls[0].to_dict() == CALL
    assert (reply.choices[0].finish_reason, reply.usage.total_tokens) == ("tool_calls", 8)
    assert json.loads(rig.requests[0].body) == REQUEST


@pytest.mark.parametrize("dialect", ["chat", "completions", "responses", "messages"])
@pytest.mark.parametrize("stream", [True, False])
async def test_each_dialect_converts_to_a_sound_reply(session, dialect, stream):
    sent, asked = (exchange(kind, dialect=dialect) for kind in ("sound", "body")[:: 1 if stream else -1])
    async with proxied(only(stream, sent.response), request_repairs=RequestRepairs(stream)) as rig:
        response = await session.post(rig.url + asked.request.path, json=asked.request.body)
        got = Response(response.status, {"content-type": response.content_type}, await response.read())
    assert got.headers == asked.response.headers
    assert run(Capture("got", asked.request, got, dialect)).rules == []
    assert b"Hello" in got.body


@pytest.mark.parametrize(
    ("pieces", "words"), [(["hello"], "stream-truncated"), (["hello", "error"], "Out of memory"), (["done"], "finish")]
)
async def test_a_stream_that_fails_is_an_error_status_however_late(pieces, words):
    async def late(seen):
        await seen.head()
        for frame in by_event(exchange(*pieces)):
            await seen.send(frame)
            await asyncio.sleep(0.05)
        await seen.end()

    async with proxied(late, request_repairs=ALWAYS, head_wait=0.01, keep_alive=0.01) as rig:
        async with openai_client(rig.url) as client:
            with pytest.raises(openai.InternalServerError, match=words):
                await client.chat.completions.create(**BODY_REQUEST)


async def test_a_stream_with_calls_is_served_from_a_body():
    body = exchange({"body": {"message.content": None, "message.tool_calls": [CALL], "choice.finish_reason": "stop"}})
    async with proxied(only(False, body.response), request_repairs=NEVER) as rig:
        result = await chat_result(rig.url, REQUEST)
        assert await rig.rules() == ["request-unstreamed", "stop-after-tool-calls"]
    assert result["tool_calls"] == [{"name": "get_weather", "arguments": {"city": "Paris"}}]
    assert result["finish"] == "tool_calls"
    assert json.loads(rig.requests[0].body) == BODY_REQUEST | {"stream": False}


@pytest.mark.parametrize("request_", [REQUEST, NO_USAGE])
async def test_a_stream_served_from_a_body_has_usage_only_if_asked(session, request_):
    async with proxied(exchange("body").response, request_repairs=NEVER) as rig:
        body = await (await session.post(rig.url + CHAT, json=request_)).read()
    assert (b"total_tokens" in body) == ("stream_options" in request_)


@pytest.mark.parametrize("repairs", [ALWAYS, NEVER, USAGE])
@pytest.mark.parametrize("request_", [NO_USAGE, BODY_REQUEST])
async def test_a_refusal_keeps_its_status(session, repairs, request_):
    refusal = exchange("refusal", status=404).response
    async with proxied(refusal, request_repairs=repairs) as rig:
        response = await session.post(rig.url + CHAT, json=request_)
        assert (response.status, await response.read()) == (404, refusal.body)


@pytest.mark.parametrize("repairs", [ALWAYS, NEVER])
async def test_a_server_that_ignores_the_change_still_serves_the_client(session, repairs):
    asked = exchange("body" if repairs is ALWAYS else "sound")
    async with proxied(asked.response, request_repairs=repairs) as rig:
        response = await session.post(rig.url + CHAT, json=asked.request.body)
        assert (response.content_type, await response.read()) == (
            asked.response.headers["content-type"],
            asked.response.body,
        )


async def test_usage_shows_a_truncation_and_is_stripped_again(session):
    async def cut_at_three_tokens(seen):
        usage = ["usage"] if json.loads(seen.body).get("stream_options") else []
        await seen.play(exchange("role", {"text": {"usage": None}}, *usage, "done").response)

    request = NO_USAGE | {"max_tokens": 3}
    async with proxied(cut_at_three_tokens) as rig:
        assert "error" in await chat_result(rig.url, request)
    async with proxied(cut_at_three_tokens, request_repairs=USAGE) as rig:
        assert (await chat_result(rig.url, request))["finish"] == "length"
        assert await rig.rules() == ["usage-requested", "finish-reason-missing"]
        body = await (await session.post(rig.url + CHAT, json=request)).read()
    assert b"usage" not in body
    assert b'"choices":[]' not in body


async def test_usage_is_stripped_from_every_chunk_of_a_long_stream(session):
    stream = exchange("role", *[{"text": {"usage": None}}] * 20, "stopped").response
    async with proxied(stream, request_repairs=USAGE) as rig:
        body = await (await session.post(rig.url + CHAT, json=NO_USAGE)).read()
    assert (body.count(b"Hello"), b"usage" in body) == (20, False)


@pytest.mark.parametrize(
    ("repairs", "asked"),
    [
        (USAGE, SOUND),
        (USAGE, exchange("body")),
        (USAGE, exchange("sound", dialect="messages")),
        (ALWAYS, SOUND),
        (NEVER, exchange("body")),
    ],
)
async def test_a_request_that_needs_no_change_goes_byte_for_byte(session, repairs, asked):
    data = json.dumps(asked.request.body, indent=3).encode()
    async with proxied(asked.response, request_repairs=repairs) as rig:
        assert await (await session.post(rig.url + asked.request.path, data=data)).read() == asked.response.body
        assert await rig.rules() == []
    assert rig.requests[0].body == data


async def test_a_changed_request_keeps_every_other_field_and_true_headers(session):
    extra = {"seed": 2**70, "x_vendor": {"a": [1.5, None, "é\ud83d"]}, "stream_options": {"include_obfuscation": False}}
    packed = gzip.compress(json.dumps(NO_USAGE | extra).encode())
    async with proxied(SOUND.response, request_repairs=USAGE) as rig:
        await (await session.post(rig.url + CHAT, data=packed, headers={"Content-Encoding": "gzip"})).read()
    (seen,) = rig.requests
    options = {"include_obfuscation": False, "include_usage": True}
    assert json.loads(seen.body) == NO_USAGE | extra | {"stream_options": options}
    assert "content-encoding" not in seen.headers


async def test_a_capture_has_the_request_that_the_server_got(session):
    async with proxied(SOUND.response, request_repairs=ALWAYS, keep_captures=True) as rig:
        await (await session.post(rig.url + CHAT, json=BODY_REQUEST)).read()
        capture = (await rig.relayed()).capture
    assert (capture.request, run(capture).rules) == (Request("POST", CHAT, REQUEST), [])


@pytest.mark.parametrize("dialect", READERS)
@pytest.mark.parametrize("converts", [False, True])
async def test_no_sdk_trips_on_keep_alives_wherever_they_fall(dialect, converts):
    reply = exchange("body" if converts else "sound", dialect=dialect).response

    async def halting(seen):
        await asyncio.sleep(0.05)
        await seen.head(200, reply.headers)
        for at in range(0, len(reply.body), 150):
            await asyncio.sleep(0.01)
            await seen.send(reply.body[at : at + 150])
        await seen.end()

    async with proxied(halting, keep_alive=0.004, request_repairs=NEVER if converts else RequestRepairs()) as rig:
        assert await READERS[dialect](rig.url, exchange("sound", dialect=dialect).request.body) == HELLO
        assert await rig.rules() == [*["request-unstreamed"] * converts, "keepalive-added"]


async def test_keep_alives_fill_the_wait_for_headers_and_each_silence(session):
    heard = asyncio.Queue()

    async def waits_to_be_missed(seen):
        await heard.get()
        await seen.head()
        await seen.send(ROLE + TEXT)
        await heard.get()
        await seen.send(SOUND.response.body.removeprefix(ROLE + TEXT))
        await seen.end()

    async with proxied(waits_to_be_missed, keep_alive=0.02) as rig:
        response = await session.post(rig.url + CHAT, json=REQUEST)
        assert (response.status, response.content_type) == (200, "text/event-stream")
        body = b""
        for awaited in (b": keep-alive\n", TEXT + b": keep-alive\n"):
            body += await response.content.readuntil(awaited)
            heard.put_nowait(None)
        body += await response.read()
    assert body.replace(b": keep-alive\n", b"") == SOUND.response.body


async def test_keep_alives_do_not_hide_a_stall(session):
    async with proxied(lambda seen: seen.until_closed(), keep_alive=0.02, first_byte_timeout=0.5) as rig:
        body, is_whole = await read_all(await session.post(rig.url + CHAT, json=REQUEST))
    assert (b"--first-byte-timeout" in body, is_whole) == (True, False)


@pytest.mark.parametrize("dialect", READERS)
@pytest.mark.parametrize("status", [404, 307])
async def test_a_refusal_after_keep_alives_is_an_error_event(dialect, status):
    async def refuses_late(seen):
        await asyncio.sleep(0.1)
        await seen.play(exchange("refusal", status=status).response)

    async with proxied(refuses_late, keep_alive=0.01) as rig:
        result = await READERS[dialect](rig.url, exchange("sound", dialect=dialect).request.body)
    assert ("No such model" if status == 404 else "status 307") in result["error"]


async def test_a_body_gets_no_keep_alives(session):
    body = exchange("body").response

    async def slow(seen):
        await asyncio.sleep(0.1)
        await seen.play(body)

    async with proxied(slow, keep_alive=0.01) as rig:
        assert await (await session.post(rig.url + CHAT, json=BODY_REQUEST)).read() == body.body
        assert await rig.rules() == []


async def test_a_real_model_says_the_same_through_each_repair(tmp_path):
    async def said(url, stream):
        async with openai_client(url, _strict_response_validation=True) as client:
            reply = await client.chat.completions.create(
                model="default", messages=REQUEST["messages"], temperature=0, max_tokens=8, stream=stream
            )
            if not stream:
                return reply.choices[0].message.content, reply.choices[0].finish_reason, reply.usage.total_tokens
            choices = [chunk.choices[0] async for chunk in reply]
            return "".join(choice.delta.content or "" for choice in choices), choices[-1].finish_reason

    async with serving(build_tiny_model(tmp_path)) as backend:
        for repairs, stream in ((ALWAYS, False), (NEVER, True), (USAGE, True)):
            async with proxy_to(backend.url, request_repairs=repairs, keep_alive=0.001) as rig:
                assert await said(rig.url, stream) == await said(backend.url, stream)
                assert not (await rig.relayed()).result.reaches(Level.ERROR)
