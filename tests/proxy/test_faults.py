"""Connections that break, clients that lag, and checks that fail."""

import asyncio
import gc
import os
import random
import socket
import weakref
import zlib
from contextlib import suppress

import pytest
from yarl import URL

from tests.support.sdk import chat_result
from tests.support.streams import cut_at, exchange, text
from tests.support.upstream import proxied, proxy_to, upstream
from wirelint.validator import End, Limits, Policy
from wirelint.validator.dialects.chat import Chat

from .harness import (
    CHAT,
    ENDING,
    HELLO,
    MODES,
    PATIENCE,
    PLAIN,
    REQUEST,
    ROLE,
    SOUND,
    TEXT,
    connected,
    pausing,
    posting,
    private_tls,
    raw_reply,
    read_all,
    reset,
)

LOOPS = ["asyncio", "uvloop"]
MOST_IN_FLIGHT = 48 * 2**20
"""More than the kernel's buffers for two connections can hold."""

BREAKS = {"reset": reset, "close": lambda writer: writer.close(), "half-close": lambda writer: writer.write_eof()}


async def flood(writer, piece) -> int:
    """Write `piece()` until the reader takes no more, and return how many times."""
    count = sent = 0
    with suppress(TimeoutError):
        while sent < 2 * MOST_IN_FLIGHT:
            writer.write(data := piece())
            count, sent = count + 1, sent + len(data)
            await asyncio.wait_for(writer.drain(), 0.3)
    assert sent < MOST_IN_FLIGHT
    return count


def chunk(data: bytes) -> bytes:
    return b"%x\r\n%s\r\n" % (len(data), data)


@pytest.mark.parametrize(
    ("mode", "path", "is_packed"),
    [("report", CHAT, False), ("repair", CHAT, False), ("repair", CHAT, True), ("repair", "/other", False)],
)
async def test_a_slow_client_slows_its_upstream_and_loses_nothing(session, mode, path, is_packed):
    event, stalled = TEXT.replace(b"Hello", b"word " * 2000), asyncio.get_running_loop().create_future()
    packer = zlib.compressobj(0, wbits=31)

    def pack(data):
        return packer.compress(data) + packer.flush(zlib.Z_SYNC_FLUSH) if is_packed else data

    async def endless(seen):
        await seen.head(200, {"content-type": "text/event-stream", "content-encoding": "gzip" * is_packed})
        await seen.send(pack(ROLE))
        stalled.set_result(await flood(seen.writer, lambda: chunk(pack(event))))
        await seen.send(pack(b"".join(ENDING)) + packer.flush() * is_packed)
        await seen.end()

    async with proxied(endless, mode, silence_timeout=2) as rig:
        response = await session.post(rig.url + path, json=REQUEST)
        count = await asyncio.wait_for(stalled, PATIENCE)
        if path == CHAT and mode == "repair" and not is_packed:
            await asyncio.sleep(2.2)  # A server that is not being read is not silent.
        assert await response.read() == ROLE + event * count + b"".join(ENDING)
        assert await rig.rules() == []


async def test_a_client_that_stops_reading_is_hung_up_on_and_the_server_not_blamed():
    async def endless(seen):
        await seen.head()
        await seen.send(ROLE)
        while True:
            await seen.send(TEXT.replace(b"Hello", b"word " * 2000))

    async with proxied(endless, client_timeout=0.5) as rig, connected(rig.url, posting()):
        relayed = await rig.relayed()
    assert (relayed.end, relayed.result.findings) == (End.CLIENT_LEFT, ())


async def test_a_slow_upstream_slows_an_upload():
    with socket.create_server(("127.0.0.1", 0)) as deaf:
        head = b"POST /v1/files HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n"
        async with proxy_to(f"127.0.0.1:{deaf.getsockname()[1]}", drain_timeout=0) as rig:
            async with connected(rig.url, head) as (_, writer):
                assert await flood(writer, lambda: chunk(b"x" * 2**16)) > 1


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("how", BREAKS)
async def test_an_upstream_that_breaks_off_fails_one_reply(session, mode, how):
    has_text = asyncio.Event()

    async def breaks_once(seen):
        if has_text.is_set():
            return await seen.play(SOUND.response)
        await seen.head()
        await seen.send(ROLE + TEXT)
        await has_text.wait()
        BREAKS[how](seen.writer)
        return await seen.until_closed()

    async with proxied(breaks_once, mode) as rig:
        response = await session.post(rig.url + CHAT, json=REQUEST)
        assert await response.content.readexactly(len(ROLE + TEXT)) == ROLE + TEXT
        has_text.set()
        rest, is_whole = await read_all(response)
        assert (is_whole, b"[stream-truncated]" in rest) == (False, mode != "report")
        assert await rig.rules() == ["stream-truncated"]
        assert await chat_result(rig.url, REQUEST) == HELLO


@pytest.mark.parametrize("mode", MODES)
async def test_a_reply_that_ends_by_a_half_close_is_whole(mode):
    async def old_fashioned(seen):
        await seen.raw(b"HTTP/1.0 200 OK\r\nContent-Type: text/event-stream\r\n\r\n")
        for frame in (ROLE, TEXT, *ENDING):
            await seen.raw(frame)
            await asyncio.sleep(0.005)
        seen.writer.write_eof()
        await seen.until_closed()

    async with proxied(old_fashioned, mode) as rig:
        assert await chat_result(rig.url, REQUEST) == HELLO
        assert await rig.rules() == []


@pytest.mark.parametrize("mode", ["report", "repair"])
@pytest.mark.parametrize("garbage", [b"zz\r\n", b"3\r\nabcdef\r\n"])
async def test_broken_http_framing_fails_the_reply(session, mode, garbage):
    async def garbled(seen):
        await seen.head()
        await seen.send(ROLE + TEXT)
        await asyncio.sleep(0.05)
        await seen.raw(garbage)
        await seen.until_closed()

    async with proxied(garbled, mode) as rig, asyncio.timeout(10):
        body, is_whole = await read_all(await session.post(rig.url + CHAT, json=REQUEST))
        assert (body.startswith(ROLE + TEXT), is_whole) == (True, False)
        assert "stream-truncated" in await rig.rules()


@pytest.mark.parametrize("how", BREAKS)
async def test_a_client_that_breaks_off_frees_its_upstream(how):
    async with proxied(pausing()) as rig:
        async with connected(rig.url, posting()) as (reader, writer):
            await reader.readuntil(b"Hello")
            BREAKS[how](writer)
            assert (await rig.relayed()).end is End.CLIENT_LEFT
        await asyncio.wait_for(rig.requests[0].until_closed(), PATIENCE)


@pytest.mark.parametrize("is_tls", [False, True])
@pytest.mark.parametrize("last_words", [b"", b"HTTP/1.1 408 Request Timeout\r\nContent-Length: 0\r\n\r\n"])
async def test_a_pooled_connection_that_has_just_gone_stale_is_not_used(tmp_path, monkeypatch, last_words, is_tls):
    def give_up_unnoticed(_headers):
        """This runs in the proxy's own turn, so the event loop cannot look before the request goes out."""
        with socket.socket(fileno=os.dup(requests[0].writer.get_extra_info("socket").fileno())) as server_end:
            server_end.send(last_words)
            server_end.shutdown(socket.SHUT_RDWR)

    monkeypatch.setattr("wirelint.proxy.transport.upstream._IDLE_SECONDS", {"http": PATIENCE, "https": PATIENCE})
    context, authority = private_tls(tmp_path) if is_tls else (None, None)
    async with upstream(SOUND.response, context) as (url, requests), proxy_to(url, upstream_ca=authority) as rig:
        assert b"[DONE]" in await raw_reply(rig.url, posting())
        monkeypatch.setattr("wirelint.proxy.relay.incoming.accept_only_readable", give_up_unnoticed)
        assert b"[DONE]" in await raw_reply(rig.url, posting())
    assert len(requests) == 2


async def test_connections_are_pooled():
    async with proxied(SOUND.response) as rig:
        for _ in range(5):
            assert b"[DONE]" in await raw_reply(rig.url, posting())
    assert len({seen.writer for seen in rig.requests}) < 5


async def test_an_upstream_restart_is_survived():
    async with upstream(SOUND.response) as (url, _):
        pass
    async with proxy_to(url) as rig:
        for _ in range(2):
            async with upstream(SOUND.response, port=URL(url).port):
                assert await chat_result(rig.url, REQUEST) == HELLO
            assert "Connection refused" in (await chat_result(rig.url, REQUEST))["error"]


@pytest.mark.parametrize("how", ["reset", "close"])
@pytest.mark.parametrize(("method", "path"), [("POST", CHAT), ("GET", "/v1/models"), ("DELETE", "/v1/files/1")])
async def test_a_request_that_may_have_arrived_is_never_sent_again(session, method, path, how):
    async def dies_on_a_used_connection(seen):
        if seen.target == "/warm":
            await seen.play(PLAIN)
        else:
            BREAKS[how](seen.writer)

    async with proxied(dies_on_a_used_connection) as rig:
        await (await session.get(rig.url + "/warm")).read()
        response = await session.request(method, rig.url + path, json=REQUEST if method == "POST" else None)
        assert response.status == 502
        assert "closed the connection without a response" in (await response.json())["error"]["message"]
    assert [seen.target for seen in rig.requests] == ["/warm", path]


@pytest.mark.parametrize("mode", MODES)
async def test_a_bug_in_a_rule_is_reported_and_the_rest_relayed(session, monkeypatch, mode):
    read_event = Chat.read_event
    monkeypatch.setattr(Chat, "read_event", lambda self, event: read_event(self, event) if event.number < 2 else 1 / 0)
    async with proxied(lambda seen: seen.play(SOUND.response, 100), mode) as rig:
        body, is_whole = await read_all(await session.post(rig.url + CHAT, json=REQUEST))
        assert await rig.rules() == ["internal-error"]
    if mode == "strict":
        assert (b"[internal-error]" in body, b"[DONE]" in body, is_whole) == (True, False, False)
    else:
        assert (body, is_whole) == (SOUND.response.body, True)


@pytest.mark.parametrize("mode", MODES)
async def test_input_past_a_limit_is_reported_and_the_rest_relayed(session, mode):
    large = exchange("hello", text("x" * 5000), "stopped").response
    async with proxied(lambda seen: seen.play(large, 700), mode, policy=Policy(limits=Limits(event=1000))) as rig:
        body, is_whole = await read_all(await session.post(rig.url + CHAT, json=REQUEST))
        assert await rig.rules() == ["limit-exceeded"]
    if mode == "strict":
        assert (b"[limit-exceeded]" in body, b"[DONE]" in body, is_whole) == (True, False, False)
    else:
        assert (body, is_whole) == (large.body, True)


@pytest.mark.parametrize("mode", MODES)
async def test_a_request_too_large_to_hold_is_relayed_unchecked(session, monkeypatch, mode):
    monkeypatch.setattr("wirelint.proxy.transport.inbound.MAX_REQUEST", 100)
    async with proxied(SOUND.response, mode) as rig:
        response = await session.post(rig.url + CHAT, json=REQUEST)
        body = await response.read()
        assert "larger than" in (await rig.relayed()).result.unchecked
    assert (response.status, body == SOUND.response.body) == ((413, False) if mode == "strict" else (200, True))


async def test_a_bug_in_the_proxy_fails_one_reply_and_says_so(monkeypatch, caplog):
    async with proxied(SOUND.response) as rig:
        with monkeypatch.context() as patch:
            patch.setattr("wirelint.proxy.relay.incoming.accept_only_readable", lambda _: 1 / 0)
            assert "please report this" in (await chat_result(rig.url, REQUEST))["error"]
        assert await chat_result(rig.url, REQUEST) == HELLO
    assert "the proxy failed in exchange #1" in caplog.text


@pytest.mark.parametrize("mode", ["report", "repair"])
async def test_how_the_upstream_frames_its_chunks_does_not_matter(session, mode):
    """The proxy reads most HTTP chunks by itself, and leaves the rest to aiohttp."""
    lookalike = b": 5\r\n:abcd\r\n"  # From its third byte on, this reads as an HTTP chunk.
    body = ROLE + (TEXT * 3 + lookalike) * 6 + b"".join(ENDING)

    async def ragged(seen):
        choose = random.Random(seen.target)
        await seen.head()
        rest = body
        while rest:
            size = choose.choice([len(TEXT), len(TEXT), rest.find(b"\n\n") + 2, choose.randint(1, 600)])
            piece, rest = rest[:size], rest[size:]
            framed = choose.choice([b"%x", b"%x", b"%X", b"0%x", b"%x;a=b"]) % len(piece) + b"\r\n" + piece + b"\r\n"
            inner = framed.find(lookalike)
            cuts = (
                [inner + 2, inner + len(lookalike)] if inner >= 0 else choose.sample(range(999), choose.randint(0, 1))
            )
            for part in cut_at(framed, cuts):
                await seen.raw(part)
                await asyncio.sleep(0.001)
            if rest.startswith(TEXT * 2) and choose.random() < 0.5:
                await seen.raw(chunk(TEXT) * 2)
                rest = rest.removeprefix(TEXT * 2)
                await asyncio.sleep(0.001)
        await seen.raw(b"0\r\nX-Trailer: 1\r\n\r\n")

    async with proxied(ragged, mode) as rig:
        for _ in range(2):  # The second time on pooled connections.
            responses = await asyncio.gather(*(session.post(f"{rig.url}{CHAT}?{n}", json=REQUEST) for n in range(15)))
            assert {await response.read() for response in responses} == {body}


@pytest.mark.parametrize("reply", [SOUND, exchange("refusal", status=400)], ids=["answered", "refused"])
async def test_long_prompts_do_not_wait_in_memory_for_the_collector(monkeypatch, reply):
    monkeypatch.setattr("wirelint.proxy.runtime.server._MOST_GARBAGE", 2**20)
    states, begin = weakref.WeakSet(), Chat.__init__
    monkeypatch.setattr(Chat, "__init__", lambda self, exchange: (states.add(self), begin(self, exchange))[1])
    gc.disable()
    try:
        async with proxied(reply.response) as rig:
            for _ in range(6):
                await raw_reply(rig.url, posting(REQUEST | {"user": "x" * 2**19}))
                await rig.relayed()
            assert sum("user" in state.exchange.request.body for state in states) <= 2
    finally:
        gc.enable()
