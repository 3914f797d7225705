"""The proxy as plain HTTP, including each aiohttp default that would be wrong for it.

The default that cuts a reply after five minutes is in test_timeouts.py.
"""

import asyncio
import gzip
import io
import json
import re
import socket
import ssl
import zlib

import aiohttp
import openai
import pytest
import trustme

from tests.support.sdk import chat_result, openai_client
from tests.support.streams import by_event, exchange
from tests.support.upstream import proxied, proxy_to, upstream
from wirelint.proxy.transport.upstream import upstream_path
from wirelint.validator import End, Response

from .harness import CHAT, PLAIN, REQUEST, SOUND, connected, posting, raw_reply


@pytest.mark.parametrize("method", ["GET", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"])
async def test_any_other_route_is_forwarded_and_counted_as_not_checked(session, method):
    async def teapot(seen):
        await seen.head(418, [("x-one", "1"), ("x-one", "2"), ("connection", "x-hop"), ("x-hop", "no")])
        await seen.send(seen.body)
        await seen.end()

    headers = {"Authorization": "Bearer key", "X-Custom": "yes", "Proxy-Authorization": "no"}
    async with proxied(teapot) as rig:
        response = await session.request(method, f"{rig.url}/a%2Fb/c?d=%20&d=2", data=b"\xff", headers=headers)
        assert (response.status, await response.read()) == (418, b"\xff")
        assert (response.headers.getall("x-one"), "x-hop" in response.headers) == (["1", "2"], False)
        assert (await rig.relayed()).result.unchecked
    (seen,) = rig.requests
    assert (seen.method, seen.target) == (method, "/a%2Fb/c?d=%20&d=2")
    assert (seen.headers["authorization"], seen.headers["x-custom"]) == ("Bearer key", "yes")
    assert "proxy-authorization" not in seen.headers
    assert seen.headers["host"] == rig.upstream_url.removeprefix("http://")


async def test_a_route_is_known_by_its_ending(session):
    async with proxied(exchange("hello").response) as rig:
        await session.post(f"{rig.url}/openai/deployments/d/chat/completions?api-version=1", json=REQUEST)
        assert await rig.rules() == ["stream-truncated"]


@pytest.mark.parametrize(
    ("base", "path", "joined"),
    [
        ("", CHAT, CHAT),
        ("/v1/", CHAT, CHAT),
        ("/v1", "/chat/completions", CHAT),
        ("/v1", "/health", "/health"),
        ("/api", CHAT, "/api" + CHAT),
        ("/openai/v1", CHAT, "/openai" + CHAT),
        ("/v1beta/openai", CHAT, "/v1beta/openai/chat/completions"),
    ],
)
def test_v1_appears_once(base, path, joined):
    assert upstream_path(base, path) == joined


async def test_a_redirect_is_passed_on_and_not_followed(session):
    async with proxied(Response(307, {"location": "/elsewhere"})) as rig:
        response = await session.post(rig.url + CHAT, json=REQUEST, allow_redirects=False)
        assert (response.status, response.headers["location"], len(rig.requests)) == (307, "/elsewhere", 1)
        assert "307" in (await rig.relayed()).result.unchecked


async def test_a_request_over_one_mebibyte_is_forwarded():
    request = REQUEST | {"messages": [{"role": "user", "content": "x" * 3 * 2**20}]}
    async with proxied(SOUND.response) as rig:
        assert (await chat_result(rig.url, request))["finish"] == "stop"
    assert json.loads(rig.requests[0].body) == request


async def test_more_than_a_hundred_upstream_requests_are_open_at_once(session):
    everyone = asyncio.Barrier(130)

    async def when_all_have_come(seen):
        await everyone.wait()
        await seen.play(PLAIN)

    async with proxied(when_all_have_come) as rig, asyncio.timeout(60):
        responses = await asyncio.gather(*(session.get(rig.url) for _ in range(everyone.parties)))
    assert {response.status for response in responses} == {200}


async def test_one_users_cookie_never_goes_with_anothers_request():
    async with upstream(Response(200, {"set-cookie": "who=first"})) as (url, requests):
        # aiohttp's jar ignores cookies from a bare address, so only a name shows the fault.
        async with proxy_to(url.replace("127.0.0.1", "localhost")) as rig:
            for _ in range(2):
                async with aiohttp.ClientSession() as user, user.get(rig.url) as response:
                    assert response.headers["set-cookie"] == "who=first"
    assert "cookie" not in requests[1].headers


@pytest.mark.parametrize("mode", ["report", "repair"])
@pytest.mark.parametrize("events", [None, 0, 2])
async def test_the_upstream_request_is_closed_when_the_client_leaves_during_a_silence(session, mode, events):
    silent, closed = asyncio.Event(), asyncio.Event()

    async def falls_silent(seen):
        if events is not None:
            await seen.head()
            await seen.send(b"".join(by_event(SOUND)[:events]))
        silent.set()
        await seen.until_closed()
        closed.set()

    async def read_all(url):
        async with session.post(url, json=REQUEST) as response:
            await response.read()

    async with proxied(falls_silent, mode) as rig, asyncio.timeout(30):
        client = asyncio.create_task(read_all(rig.url + CHAT))
        await silent.wait()
        client.cancel()
        await closed.wait()
        relayed = await rig.relayed()
    assert (relayed.end, relayed.result.findings) == (End.CLIENT_LEFT, ())
    assert "client left" in relayed.result.unchecked


async def test_a_gzip_request_is_forwarded_as_it_came_and_still_read(session):
    packed = gzip.compress(json.dumps(REQUEST | {"n": 2}).encode())
    async with proxied(SOUND.response) as rig:
        await session.post(rig.url + CHAT, data=packed, headers={"Content-Encoding": "gzip"})
        assert await rig.rules() == ["choices-too-few"]
    assert (rig.requests[0].body, rig.requests[0].headers["content-encoding"]) == (packed, "gzip")


@pytest.mark.parametrize(("coding", "bits"), [("gzip", 31), ("deflate", 15), ("deflate", -15)])
@pytest.mark.parametrize("mode", ["report", "repair"])
async def test_a_compressed_stream_is_checked(session, coding, bits, mode):
    faulty = exchange("hello", "usage", "done")

    async def compressed(seen):
        await seen.head(200, {"content-type": "text/event-stream", "content-encoding": coding})
        packer = zlib.compressobj(wbits=bits)
        for frame in by_event(faulty):
            await seen.send(packer.compress(frame) + packer.flush(zlib.Z_SYNC_FLUSH))
        await seen.send(packer.flush())
        await seen.end()

    async with proxied(compressed, mode) as rig:
        response = await session.post(rig.url + CHAT, json=REQUEST, headers={"Accept-Encoding": f"br, {coding}"})
        assert (b'"stop"' in await response.read()) == (mode == "repair")
        assert ("content-encoding" in response.headers) == (mode == "report")
        assert await rig.rules() == ["finish-reason-missing"]
    assert rig.requests[0].headers["accept-encoding"] == coding


async def test_damaged_compression_is_an_error():
    async with proxied(Response(200, {"content-encoding": "gzip"}, b"not gzip")) as rig:
        assert "stream-truncated" in (await chat_result(rig.url, REQUEST))["error"]


@pytest.mark.parametrize("mode", ["report", "repair"])
async def test_an_unreachable_upstream_gives_an_openai_shaped_502(mode):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"http://me:password123@127.0.0.1:{unheard.getsockname()[1]}"
        async with proxy_to(url, mode) as rig, openai_client(rig.url) as client:
            for request in (client.chat.completions.create(**REQUEST), client.models.list()):
                with pytest.raises(openai.InternalServerError, match="Connection refused") as caught:
                    await request
                assert caught.value.status_code == 502
                assert set(caught.value.body) == {"message", "type", "param", "code"}
                assert "password123" not in caught.value.message
            assert await rig.rules() == ["no-response"]


@pytest.mark.parametrize("is_trusted", [True, False])
async def test_an_https_upstream_is_verified(monkeypatch, tmp_path, is_trusted):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    (authority if is_trusted else trustme.CA()).cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    async with upstream(SOUND.response, context) as (url, _), proxy_to(url) as rig:
        result = await chat_result(rig.url, REQUEST)
    assert result.get("finish") == "stop" if is_trusted else "cannot verify" in result["error"]


@pytest.mark.parametrize(("method", "status"), [("HEAD", 200), ("DELETE", 204), ("GET", 304)])
async def test_a_response_without_a_body_leaves_the_connection_fit_for_the_next(method, status):
    head = b"HTTP/1.1 %d Fine\r\n%s\r\n" % (status, b"Content-Length: 5\r\n" * (method == "HEAD"))
    async with proxied(lambda seen: seen.raw(head), upstream_key="sk-0123456789") as rig:
        async with connected(rig.url) as (reader, writer):
            for _ in range(2):
                writer.write(f"{method} /v1/models HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
                got = await reader.readuntil(b"\r\n\r\n")
                assert (got.startswith(head[:-2]), b"chunked" in got) == (True, False)


@pytest.mark.parametrize("mode", ["report", "repair"])
async def test_an_http_1_0_client_gets_a_stream_without_chunks(mode):
    """That is what nginx speaks to an upstream by default."""
    async with proxied(SOUND.response, mode) as rig:
        reply = await raw_reply(rig.url, posting(version="1.0", Connection="keep-alive"))
    assert reply.partition(b"\r\n\r\n")[2] == SOUND.response.body


async def test_a_client_that_asks_before_it_sends_its_body_is_told_to_go_on():
    head, _, body = posting(Expect="100-continue").partition(b"\r\n\r\n")
    async with proxied(SOUND.response) as rig, connected(rig.url, head + b"\r\n\r\n") as (reader, writer):
        assert await reader.readuntil(b"\r\n\r\n") == b"HTTP/1.1 100 Continue\r\n\r\n"
        writer.write(body)
        assert b"[DONE]" in await reader.read()


async def test_requests_sent_back_to_back_are_answered_in_order():
    def in_kind(seen):
        return seen.play(exchange("role", {"text": {"delta.content": seen.target[-3:]}}, "stopped").response)

    requests = [posting(path=f"{CHAT}?n={n}", Connection="close" if n == 2 else "keep-alive") for n in range(3)]
    async with proxied(in_kind) as rig:
        replies = await raw_reply(rig.url, b"".join(requests))
    assert re.findall(rb"n=\d|\r\n0\r\n", replies) == [b"n=0", b"\r\n0\r\n", b"n=1", b"\r\n0\r\n", b"n=2", b"\r\n0\r\n"]


@pytest.mark.parametrize("path", [CHAT, "/v1/files"])
async def test_a_refusal_that_comes_before_the_upload_has_ended_reaches_the_client(session, path):
    async def refuses_at_once(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(b"HTTP/1.1 413 Too Large\r\nConnection: close\r\nContent-Length: 9\r\n\r\ntoo large")
        await answered.wait()
        writer.close()

    answered = asyncio.Event()
    async with await asyncio.start_server(refuses_at_once, "127.0.0.1", 0) as server:
        async with proxy_to(f"127.0.0.1:{server.sockets[0].getsockname()[1]}", "report") as rig:
            response = await session.post(rig.url + path, data=io.BytesIO(b" " * 2**24))
            assert (response.status, await response.read()) == (413, b"too large")
            answered.set()
