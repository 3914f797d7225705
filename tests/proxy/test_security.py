"""Where a request can go, which headers go with it, and whose key it spends."""

import asyncio

import pytest
from aiohttp import web

from tests.support.sdk import chat_result
from tests.support.streams import exchange
from tests.support.upstream import proxied, proxy_to, upstream
from wirelint.validator import Response

from .harness import CHAT, HELLO, PATIENCE, PLAIN, REQUEST, SOUND, connected, posting, private_tls, raw_reply

KEY = "sk-upstream-0123456789abcdef"
HIDDEN = "[redacted]".ljust(len(KEY), "*")
CLIENT_KEY = "client-0123456789abcdef"
APP = "http://localhost:5173"
UPGRADE = b"GET /v1/realtime HTTP/1.1\r\nHost: localhost\r\nConnection: keep-alive, Upgrade\r\nUpgrade: %s\r\n\r\n"


def getting(target: str, *headers: str, method="GET") -> bytes:
    lines = [f"{method} {target} HTTP/1.1", "Connection: close", *(headers or ["Host: localhost"]), "", ""]
    return "\r\n".join(lines).encode("latin-1")


@pytest.mark.parametrize(
    "target", ["http://{}/x", "//{}/x", "///{}/x", "/@{}/x", "@{}/x", "/\\{}/x", "/%2f{}/x", "/x?y=http://{}", "{}"]
)
@pytest.mark.parametrize("method", ["GET", "CONNECT"])
async def test_no_target_or_header_names_another_server(caplog, target, method):
    async with upstream(PLAIN) as (other_url, strays), proxied(PLAIN) as rig:
        other = other_url.removeprefix("http://")
        headers = [f"{name}: {other}" for name in ("Host", "X-Forwarded-Host", "X-Original-Url", "Forwarded")]
        reply = await raw_reply(rig.url, getting(target.format(other), *headers, method=method))
    assert reply.split()[1] in ([b"200"] if rig.requests else [b"400", b"405"])
    assert (strays, "the proxy failed" in caplog.text) == ([], False)
    for seen in rig.requests:
        assert (seen.headers["host"], seen.target[0]) == (rig.upstream_url.removeprefix("http://"), "/")


async def test_neither_a_redirect_nor_the_environment_names_another_server(session, monkeypatch):
    async with upstream(PLAIN) as (other, strays):
        for name in ("http_proxy", "HTTP_PROXY", "ALL_PROXY"):
            monkeypatch.setenv(name, other)
        async with proxied(Response(302, {"location": other}), upstream_key=KEY) as rig:
            response = await session.get(rig.url + "/v1/models", allow_redirects=False)
    assert (response.status, response.headers["location"], strays) == (302, other, [])


@pytest.mark.parametrize("climb", ["..", "%2e%2E", "%252e%252e", "..%2f..", "..%5c", "..;", ".%2e"])
async def test_no_path_climbs_out_of_the_upstreams_prefix(climb):
    async with upstream(PLAIN) as (url, requests), proxy_to(url + "/team/v1") as rig:
        assert b'"path-refused"' in await raw_reply(rig.url, getting(f"/v1/{climb}/admin"))
        assert b"200" in await raw_reply(rig.url, getting("/v1/models/a..b"))
    assert [seen.target for seen in requests] == ["/team/v1/models/a..b"]


async def test_hop_by_hop_headers_are_dropped_both_ways():
    hops = {"Keep-Alive": "timeout=9", "TE": "trailers", "Trailer": "X", "Upgrade": "h2c", "X-Hop": "1"}
    hops |= {"Proxy-Authorization": "a", "Proxy-Authenticate": "b", "Proxy-Connection": "c"}
    async with proxied(Response(200, hops | {"Connection": "X-Hop", "X-End": "1"}, b"ok")) as rig:
        reply = await raw_reply(rig.url, posting({}, "/x", Connection="close, x-hop", **hops, **{"X-End": "1"}))
    assert set(rig.requests[0].headers) == {"host", "content-length", "x-end"}
    assert [name for name in [*hops, "X-End"] if f"\n{name}:".encode() in reply] == ["X-End"]


async def test_a_body_goes_with_a_request_that_offers_another_protocol():
    """Java's client offers HTTP/2 on each plain request."""
    async with proxied(SOUND.response) as rig:
        async with connected(rig.url, posting(Connection="Upgrade, HTTP2-Settings", Upgrade="h2c")) as (reader, _):
            await reader.readuntil(b"[DONE]")
    assert rig.requests[0].body == posting().partition(b"\r\n\r\n")[2]


@pytest.mark.parametrize(
    "framing",
    [
        "Content-Length: 5\r\nTransfer-Encoding: chunked",
        "Content-Length: 5\r\nContent-Length: 40",
        "Content-Length: 38\r\nConnection: content-length",
        "Transfer-Encoding: gzip",
    ],
)
async def test_a_body_never_becomes_a_request_of_its_own(framing):
    inner = b"0\r\n\r\nGET /inner HTTP/1.1\r\nHost: xy\r\n\r\n"
    async with proxied(PLAIN) as rig:
        await raw_reply(rig.url, getting("/outer", "Host: localhost", framing) + inner)
    assert {seen.target for seen in rig.requests} <= {"/outer"}


async def test_bytes_that_are_not_text_do_not_break_an_exchange(caplog):
    async def odd(seen):
        await seen.raw(b"HTTP/1.1 200 D\xe9j\xe0\r\nX-Name: caf\xe9\r\nContent-Length: 2\r\n\r\nok")

    async with proxied(odd, keep_captures=True) as rig:
        reply = await raw_reply(rig.url, getting("/caf%E9?a=%FF", "Host: localhost", "X-Name: caf\xe9"))
        assert (await rig.relayed()).capture.to_line()
    assert (reply.split()[1], reply[-2:], caplog.text) == (b"200", b"ok", "")
    assert rig.requests[0].target == "/caf%E9?a=%FF"


@pytest.mark.parametrize("is_tls", [False, True])
async def test_a_websocket_is_tunnelled_unchecked(session, tmp_path, is_tls):
    async def echo(request):
        socket = web.WebSocketResponse(protocols=["realtime"])
        await socket.prepare(request)
        await socket.send_str(f"{request.headers['Authorization']} {KEY in request.headers['Authorization']}")
        async for message in socket:
            await socket.send_bytes(message.data)
        return socket

    context, authority = private_tls(tmp_path) if is_tls else (None, None)
    runner = web.ServerRunner(web.Server(echo))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0, ssl_context=context).start()
    url = f"http{'s' * is_tls}://127.0.0.1:{runner.addresses[0][1]}"
    async with proxy_to(url, "strict", upstream_key=KEY, upstream_ca=authority, silence_timeout=0.05) as rig:
        async with session.ws_connect(rig.url + "/v1/responses", protocols=["realtime"], compress=15) as socket:
            assert (socket.protocol, await socket.receive_str()) == ("realtime", f"Bearer {HIDDEN} True")
            await asyncio.sleep(0.1)
            for message in (b"hi", b"", b"s" * 126, b"s" * 2**16, bytes(range(256)) * 12_000):
                await socket.send_bytes(message)
                assert await socket.receive_bytes() == message
        assert (socket.close_code, "WebSocket" in (await rig.relayed()).result.unchecked) == (1000, True)
    await runner.cleanup()


@pytest.mark.parametrize("closer", ["client", "server"])
async def test_a_tunnel_loses_no_byte_at_either_end(closer):
    last_words, heard = b"z" * 2**23, asyncio.get_running_loop().create_future()

    async def switches(seen):
        await seen.raw(b"HTTP/1.1 101 Switching\r\nConnection: upgrade\r\nUpgrade: websocket\r\n\r\nfirst")
        if closer == "server":
            seen.writer.write(last_words)
        else:
            await asyncio.sleep(0.2)
            heard.set_result(await seen.reader.read())
        seen.writer.close()

    async with proxied(switches) as rig, connected(rig.url, UPGRADE % b"websocket") as (reader, writer):
        await reader.readuntil(b"\r\n\r\nfirst")
        if closer == "server":
            await asyncio.sleep(0.2)
            assert len(await reader.read()) == len(last_words)
        else:
            writer.write(last_words)
            writer.close()
            assert len(await asyncio.wait_for(heard, PATIENCE)) == len(last_words)


def frame(flags: int, text: str) -> bytes:
    return bytes([flags, len(text)]) + text.encode("latin-1")


async def tunnelled(frames: bytes, step: int) -> bytes:
    """All that the client gets from a server that sends `frames`, `step` bytes at a time, to a proxy with a key."""
    head = f"HTTP/1.1 101 {KEY}\r\nConnection: upgrade\r\nUpgrade: websocket\r\nX-Seen: {KEY}\r\n\r\n".encode()

    async def switches(seen):
        await seen.raw(head + frames[:step])
        for start in range(step, len(frames), step):
            await asyncio.sleep(0.001)
            await seen.raw(frames[start : start + step])
        await seen.until_closed()

    async with proxied(switches, upstream_key=KEY) as rig, connected(rig.url, UPGRADE % b"websocket") as (reader, _):
        assert KEY.encode() not in await reader.readuntil(b"\r\n\r\n")
        return await asyncio.wait_for(reader.read(), PATIENCE)


@pytest.mark.parametrize("step", [1, 1000])
async def test_the_proxys_key_is_hidden_in_a_websocket_however_it_is_cut(step):
    sent = [(0x01, f"a {KEY[:5]}"), (0x89, KEY), (0x00, KEY[5:9]), (0x80, KEY[9:]), (0x82, KEY), (0x81, "s")]
    got = [(0x89, HIDDEN), (0x81, f"a {HIDDEN}"), (0x82, HIDDEN), (0x81, "s")]
    frames = b"".join(frame(*one) for one in [*sent, (0x88, f"\x03\xf0{KEY}")])
    expected = b"".join(frame(*one) for one in [*got, (0x88, f"\x03\xf0{HIDDEN}")])
    assert (await tunnelled(frames + b"\xff\xff", step)).startswith(expected)


@pytest.mark.parametrize(
    ("bad", "code"),
    [
        pytest.param(frame(0xC1, KEY), 1002, id="compressed"),
        pytest.param(b"\x81\x81\0\0\0\0a", 1002, id="masked"),
        pytest.param(frame(0x80, KEY), 1002, id="continues nothing"),
        pytest.param(frame(0x01, KEY[:9]) + frame(0x81, KEY[9:]), 1002, id="interrupts a message"),
        pytest.param(b"\x82\x7f" + (2**40).to_bytes(8), 1009, id="too large"),
    ],
)
async def test_a_message_that_cannot_be_searched_closes_the_websocket(bad, code):
    got = await tunnelled(frame(0x81, "hi") + bad, 1000)
    assert (got[:5], int.from_bytes(got[6:8]), b"sk-" in got) == (frame(0x81, "hi") + b"\x88", code, False)


async def test_a_refused_upgrade_leaves_no_open_pipe():
    async with proxied(Response(403, {"content-length": "0"})) as rig:
        async with connected(rig.url, UPGRADE % b"websocket") as (reader, writer):
            assert b" 403 " in await reader.readuntil(b"\r\n\r\n")
            writer.write(getting("/../admin"))
            await reader.read()
    assert [seen.target for seen in rig.requests] == ["/v1/realtime"]


async def test_no_other_protocol_is_switched_to():
    async def switches(seen):
        await seen.raw(b"HTTP/1.1 101 Switching\r\nConnection: upgrade\r\nUpgrade: h2c\r\n\r\n")
        await seen.until_closed()

    async with proxied(switches) as rig, connected(rig.url, UPGRADE % b"h2c") as (reader, _):
        assert b" 502 " in await reader.readline()
    assert "upgrade" not in rig.requests[0].headers


async def test_a_named_origin_gets_a_preflight_and_can_read_the_proxys_own_errors(session):
    asking = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization"}
    async with proxied(PLAIN, allowed_origins={APP}, client_key=CLIENT_KEY) as rig:
        preflight = await session.options(rig.url + CHAT, headers={"Origin": APP} | asking)
        refusal = await session.post(rig.url + CHAT, json=REQUEST, headers={"Origin": APP})
        strangers = [
            await session.options(rig.url + CHAT, headers={"Origin": origin} | asking)
            for origin in (APP + "1", "null", APP.replace("http", "https"))
        ]
    assert (preflight.status, preflight.headers["Access-Control-Allow-Headers"]) == (204, "authorization")
    assert (refusal.status, refusal.headers["Access-Control-Allow-Origin"], rig.requests) == (401, APP, [])
    assert not any("Access-Control-Allow-Origin" in response.headers for response in strangers)


async def test_the_upstreams_own_cors_stands_for_other_origins(session):
    async with proxied(Response(200, {"access-control-allow-origin": "*"}), allowed_origins={APP}) as rig:
        for origin, allowed in ((APP, APP), ("http://localhost:1", "*")):
            response = await session.get(rig.url, headers={"Origin": origin})
            assert response.headers.getall("Access-Control-Allow-Origin") == [allowed]
    assert [seen.headers.get("origin") for seen in rig.requests] == [None, "http://localhost:1"]


@pytest.mark.parametrize(
    ("path", "sent", "got"),
    [
        (CHAT, {"Authorization": "Bearer mine"}, {"authorization": f"Bearer {KEY}"}),
        (CHAT, {}, {"authorization": f"Bearer {KEY}"}),
        (CHAT, {"api-key": "mine"}, {"api-key": KEY}),
        ("/v1/messages", {}, {"x-api-key": KEY}),
    ],
)
async def test_the_clients_key_is_replaced(session, path, sent, got):
    async with proxied(PLAIN, upstream_key=KEY) as rig:
        await session.post(rig.url + path, json=REQUEST, headers=sent)
    assert {name: value for name, value in rig.requests[0].headers.items() if KEY in value or "mine" in value} == got


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://localhost:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Host": "rebound.test:8484"},
        {"Host": "localhost.rebound.test"},
    ],
)
@pytest.mark.parametrize("held_as", ["key", "password", "query"])
async def test_a_web_page_cannot_spend_the_proxys_key(session, headers, held_as):
    async with upstream(PLAIN) as (url, requests):
        url = {"key": url, "password": url.replace("//", f"//me:{KEY}@"), "query": f"{url}?key={KEY}"}[held_as]
        async with proxy_to(url, upstream_key=KEY if held_as == "key" else None, allowed_origins={APP}) as rig:
            assert (await session.post(rig.url + CHAT, data="{}", headers=headers)).status == 403
            assert requests == []
            named = {"Origin": APP, "Sec-Fetch-Site": "cross-site"}
            assert (await session.get(rig.url, headers=named)).status == 200


async def test_a_client_key_is_needed_and_stays_with_the_proxy(session):
    async with proxied(PLAIN, client_key=CLIENT_KEY) as rig:
        for wrong in ("", "Bearer", f"Bearer {CLIENT_KEY}x", f"Bearer {CLIENT_KEY[:-1]}", "Bearer é"):
            response = await session.get(rig.url, headers={"Authorization": wrong})
            assert (response.status, (await response.json())["error"]["code"]) == (401, "invalid_api_key")
        assert rig.requests == []
        for right in ({"Authorization": f"bearer {CLIENT_KEY}"}, {"x-api-key": CLIENT_KEY, "Host": "proxy.test"}):
            assert (await session.get(rig.url, headers=right)).status == 200
    assert CLIENT_KEY not in repr(rig.requests)


@pytest.mark.parametrize("mode", ["report", "repair"])
@pytest.mark.parametrize("status", [401, 307])
async def test_the_proxys_key_is_not_shown_to_a_client_when_the_server_echoes_it(session, mode, status):
    echo = exchange({"refusal": {"error.message": f"Incorrect API key provided: {KEY}"}}).response
    headers = {"content-type": "application/json", "location": f"/v2?key={KEY}", "content-length": len(echo.body)}

    async def echoes(seen):
        await seen.head(status, headers)
        for at in range(0, len(echo.body), 20):
            await seen.raw(echo.body[at : at + 20])
            await asyncio.sleep(0.002)

    async with proxied(echoes, mode, upstream_key=KEY, keep_captures=True) as rig:
        for path in (CHAT, "/v1/embeddings"):
            response = await session.post(rig.url + path, json=REQUEST, allow_redirects=False)
            message = (await response.json())["error"]["message"]
            assert message.startswith("Incorrect API key")
            assert KEY not in repr([message, response.headers, await rig.relayed()])
        assert (await session.request("TRACE", rig.url)).status == 405


@pytest.mark.parametrize(("name", "is_named"), [("127.0.0.1", True), ("127.0.0.1", False), ("other.test", True)])
async def test_a_private_authority_vouches_only_if_named_and_only_for_its_host(tmp_path, name, is_named):
    context, authority = private_tls(tmp_path, name)
    async with upstream(SOUND.response, context) as (url, requests):
        async with proxy_to(url, upstream_ca=authority if is_named else None) as rig:
            result = await chat_result(rig.url, REQUEST)
    if is_named and name == "127.0.0.1":
        assert result == HELLO
    else:
        assert ("cannot verify" in result["error"], requests) == (True, [])
