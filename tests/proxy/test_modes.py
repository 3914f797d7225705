"""What the real SDK gets through each mode."""

import asyncio

import aiohttp
import openai
import pytest

from tests.support.sdk import chat_result, openai_client
from tests.support.streams import by_event, exchange, text
from tests.support.upstream import proxied
from wirelint.validator import Policy

from .harness import CHAT, HELLO, REQUEST, SOUND


@pytest.mark.parametrize("mode", ["report", "repair", "strict"])
@pytest.mark.parametrize("sound", [SOUND, exchange("body"), exchange("refusal", status=404)])
async def test_a_sound_reply_passes_as_it_came(mode, sound):
    async with proxied(sound.response, mode) as rig, aiohttp.ClientSession() as session:
        async with session.post(rig.url + CHAT, json=sound.request.body) as response:
            assert (response.status, await response.read()) == (sound.response.status, sound.response.body)
            assert response.headers["content-type"] == sound.response.headers["content-type"]
        assert await rig.rules() == ["model-unknown"] * (sound.response.status >= 400)


async def test_report_mode_names_a_fault_and_changes_nothing():
    faulty = exchange("hello", "usage", "done").response
    async with proxied(faulty, "report") as rig, aiohttp.ClientSession() as session:
        async with session.post(rig.url + CHAT, json=REQUEST) as response:
            assert await response.read() == faulty.body
        assert await rig.rules() == ["finish-reason-missing"]


async def test_report_mode_passes_a_cut_on_as_a_cut():
    cut = exchange("hello", end="cut").response
    async with proxied(cut, "report") as rig, aiohttp.ClientSession() as session:
        response = await session.post(rig.url + CHAT, json=REQUEST)
        with pytest.raises(aiohttp.ClientPayloadError):
            await response.read()
        assert await rig.rules() == ["stream-truncated"]


async def test_repair_mode_supplies_a_missing_finish():
    async with proxied(exchange("hello", "usage", "done").response) as rig:
        assert await chat_result(rig.url, REQUEST) == HELLO


async def test_a_bare_done_is_an_error_unless_it_is_trusted():
    bare = exchange("hello", "done").response
    async with proxied(bare) as rig:
        assert "--trust-done" in (await chat_result(rig.url, REQUEST))["error"]
    async with proxied(bare, policy=Policy(trust_done=True)) as rig:
        assert await chat_result(rig.url, REQUEST) == HELLO


async def test_strict_mode_ends_the_reply_at_the_first_error():
    async with proxied(exchange("hello", text("!", id="other"), "stopped").response, "strict") as rig:
        assert "[id-changed]" in (await chat_result(rig.url, REQUEST))["error"]


async def test_an_error_in_the_first_event_gets_a_real_status():
    overflow = exchange({"error": {"error.type": "invalid_request_error"}}, "done").response
    async with proxied(overflow) as rig, openai_client(rig.url) as client:
        with pytest.raises(openai.BadRequestError, match="Out of memory"):
            await client.chat.completions.create(**REQUEST)


async def test_headers_and_keep_alives_wait_only_so_long_for_the_first_event():
    go_on = asyncio.Event()

    async def slow(seen):
        await seen.head()
        await seen.send(b": ping\n")
        await go_on.wait()
        await seen.send(SOUND.response.body)
        await seen.end()

    async with proxied(slow, head_wait=0.05) as rig, aiohttp.ClientSession() as session:
        response = await session.post(rig.url + CHAT, json=REQUEST)
        assert await response.content.readline() == b": ping\n"
        go_on.set()
        assert await response.read() == SOUND.response.body


@pytest.mark.parametrize("mode", ["report", "repair", "strict"])
async def test_each_piece_of_text_arrives_before_the_next_is_sent(mode):
    frames = by_event(exchange("role", text("a"), text("b"), text("c"), "stopped"))
    received = asyncio.Queue()

    async def in_step(seen):
        await seen.head()
        for number, frame in enumerate(frames):
            await seen.send(frame)
            if number < 4:
                await received.get()
        await seen.end()

    async with proxied(in_step, mode) as rig, aiohttp.ClientSession() as session:
        response = await session.post(rig.url + CHAT, json=REQUEST)
        for frame in frames:
            assert await response.content.readuntil(b"\n\n") == frame
            received.put_nowait(frame)


async def test_a_finished_stream_that_stays_open_is_ended():
    async with proxied(exchange("hello", "stop", "usage", end="open").response) as rig:
        assert await chat_result(rig.url, REQUEST) == HELLO
        assert await rig.rules() == ["done-missing"]


async def test_what_follows_done_is_checked_after_the_client_has_gone():
    gone = asyncio.Event()

    async def late(seen):
        await seen.head()
        await seen.send(SOUND.response.body)
        await gone.wait()
        await seen.send(exchange("error").response.body)
        await seen.end()

    async with proxied(late, "report") as rig:
        assert await chat_result(rig.url, REQUEST) == HELLO
        gone.set()
        assert await rig.rules() == ["data-after-done"]


async def test_a_body_and_a_stream_are_each_delivered_as_asked():
    async with proxied(exchange("body").response) as rig:
        assert await chat_result(rig.url, REQUEST) == HELLO
    async with proxied(exchange("call", "called").response) as rig:
        async with openai_client(rig.url, _strict_response_validation=True) as client:
            reply = await client.chat.completions.create(**exchange("body").request.body)
    assert reply.choices[0].message.tool_calls[0].function.arguments == '{"city":"Paris"}'
    assert (reply.choices[0].finish_reason, reply.usage.total_tokens) == ("tool_calls", 8)
