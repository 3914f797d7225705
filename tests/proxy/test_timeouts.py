"""Each wait has a limit, and ends in an error that names its flag."""

import asyncio
import socket

import aiohttp
import pytest

from tests.support.sdk import READERS, chat_result
from tests.support.streams import by_event, exchange
from tests.support.upstream import proxied, proxy_to
from wirelint.validator import End, Response

from .harness import (
    BODY_REQUEST,
    CHAT,
    ENDING,
    HELLO,
    MODES,
    REQUEST,
    ROLE,
    SOUND,
    TEXT,
    connected,
    pausing,
    posting,
    read_all,
)

LOOPS = ["asyncio"]  # uvloop's clock cannot be moved.


@pytest.fixture
async def skip_time(monkeypatch):
    """A function that moves the clocks of the event loop and of the proxy on by so many seconds."""
    loop, skipped = asyncio.get_running_loop(), [0]
    real_time = loop.time
    monkeypatch.setattr(loop, "time", lambda: real_time() + skipped[0])
    for module in ("relay.attempt", "relay.relay", "transport.downstream", "relay.timer"):
        monkeypatch.setattr(f"wirelint.proxy.{module}.monotonic", loop.time)

    async def skip(seconds):
        for _ in range(20):  # Each is a turn of the loop, however busy the machine is.
            await asyncio.sleep(0.002)
        skipped[0] += seconds
        await asyncio.sleep(0.002)

    return skip


@pytest.mark.parametrize("mode", ["report", "repair"])
@pytest.mark.parametrize(("minutes_to_begin", "minutes_of_silence", "is_whole"), [(25, 9, True), (0, 11, False)])
async def test_the_defaults_suit_a_slow_model(skip_time, mode, minutes_to_begin, minutes_of_silence, is_whole):
    """aiohttp's own default would cut the reply after five minutes."""

    async def slow(seen):
        await skip_time(60 * minutes_to_begin)
        await seen.head()
        for frame in (ROLE, TEXT, TEXT, TEXT):
            await seen.send(frame)
            await skip_time(60 * minutes_of_silence)
        await seen.send(b"".join(ENDING))
        await seen.end()

    async with proxied(slow, mode) as rig, aiohttp.ClientSession(timeout=aiohttp.ClientTimeout()) as patient:
        body, _ = await read_all(await patient.post(rig.url + CHAT, json=REQUEST))
    assert (b"[DONE]" in body, b"--silence-timeout" in body) == (is_whole, not is_whole)


@pytest.mark.parametrize("mode", MODES)
async def test_connecting(session, mode):
    with socket.create_server(("127.0.0.1", 0)) as mute:  # It never answers the TLS handshake.
        async with proxy_to(f"https://127.0.0.1:{mute.getsockname()[1]}", mode, connect_timeout=0.1) as rig:
            response = await session.post(rig.url + CHAT, json=REQUEST)
            assert response.status == 504
            assert "in 0.1 s (--connect-timeout)" in (await response.json())["error"]["message"]
            assert await rig.rules() == ["no-response"]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(("path", "body"), [(CHAT, REQUEST), (CHAT, BODY_REQUEST), ("/v1/embeddings", {})])
async def test_a_server_that_never_answers(session, mode, path, body):
    async with proxied(lambda seen: seen.until_closed(), mode, first_byte_timeout=0.1) as rig:
        response = await session.post(rig.url + path, json=body)
        assert response.status == 504
        assert "for 0.1 s (--first-byte-timeout)" in (await response.json())["error"]["message"]
        assert (await rig.relayed()).end is End.OPEN


@pytest.mark.parametrize("mode", MODES)
async def test_a_server_that_sends_only_headers(mode):
    headers_only = Response(200, {"content-type": "text/event-stream"}, b"", End.OPEN)
    async with proxied(headers_only, mode, first_byte_timeout=0.3) as rig:
        assert "--first-byte-timeout" in (await chat_result(rig.url, REQUEST))["error"]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(("dialect", "read"), READERS.items())
async def test_silence_reaches_each_sdk_as_an_error(mode, dialect, read):
    stalled = exchange("hello", dialect=dialect, end="open")
    async with proxied(stalled.response, mode, silence_timeout=0.1) as rig:
        assert "silent for 0.1 s (--silence-timeout)" in (await read(rig.url, stalled.request.body))["error"]
        assert await rig.rules() == ["stream-truncated"]
        await asyncio.wait_for(rig.requests[0].until_closed(), 30)


@pytest.mark.parametrize("mode", ["repair", "strict"])
async def test_silence_inside_a_body_is_a_gateway_timeout(session, mode):
    half = Response(200, {"content-type": "application/json"}, b'{"id": "chatcmpl-1", "choi', End.OPEN)
    async with proxied(half, mode, silence_timeout=0.1) as rig:
        response = await session.post(rig.url + CHAT, json=BODY_REQUEST)
        assert response.status == 504
        assert "--silence-timeout" in (await response.json())["error"]["message"]


async def test_silence_on_another_route_cuts_the_response(session):
    async with proxied(pausing(), silence_timeout=0.1) as rig:
        assert await read_all(await session.get(rig.url + "/events")) == (ROLE + TEXT, False)
        assert "--silence-timeout" in (await rig.relayed()).result.unchecked


@pytest.mark.parametrize("filler", [TEXT, b": ping\n"])
async def test_any_byte_ends_a_silence(skip_time, filler):
    async def steady(seen):
        await seen.head()
        for frame in (ROLE, *[filler] * 5):
            await seen.send(frame)
            await skip_time(2)
        await seen.send(b"".join(by_event(SOUND)[1:]))
        await seen.end()

    async with proxied(steady, silence_timeout=8) as rig:
        assert (await chat_result(rig.url, REQUEST))["finish"] == "stop"


async def test_a_client_that_never_finishes_its_request_is_hung_up_on():
    async with proxied(SOUND.response, client_timeout=0.5) as rig:
        async with connected(rig.url, posting()[:-10]) as (reader, _):
            assert await reader.read() == b""
        assert rig.requests == []
        assert await chat_result(rig.url, REQUEST) == HELLO


async def test_a_client_that_never_finishes_its_headers_is_hung_up_on(skip_time):
    async with proxied(SOUND.response) as rig:
        for unfinished in (b"", posting()[:30]):
            reader, writer = await asyncio.open_connection("127.0.0.1", int(rig.url.rpartition(":")[2]))
            writer.write(unfinished)
            await skip_time(2 * 3600)
            assert await asyncio.wait_for(reader.read(), 5) == b""
            writer.close()
