"""Secrets through the live proxy: what the client, the log, the recording and the inspector get."""

import asyncio
import gzip
import json
import zlib

import pytest

from tests.support.streams import exchange, text
from tests.support.upstream import proxied, upstream
from wirelint.validator import Response

from .harness import CHAT, ENDING, MODES, REQUEST, ROLE, SOUND, TEXT, command, pausing, read_all

KEY = "sk-upstream-0123456789abcdef"


def error_quoting(key):
    return json.dumps({"error": {"message": f"Bad key {key}.", "type": "authentication_error"}}).encode()


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("key", [KEY, "open-sesame"])
@pytest.mark.parametrize("is_stream", [True, False])
async def test_an_error_under_status_200_does_not_show_the_proxys_key(session, mode, key, is_stream):
    plain = ROLE + TEXT + b"data: %b\n\n" % error_quoting(key) if is_stream else error_quoting(key)

    async def answer(seen):
        body = gzip.compress(plain) if "gzip" in seen.target else plain
        headers = {"content-type": "text/event-stream" if is_stream else "application/json", "x-echo": key}
        headers |= {"content-encoding": "gzip"} if "gzip" in seen.target else {}
        is_sized = "sized" in seen.target
        await seen.head(200, headers | ({"content-length": len(body)} if is_sized else {}))
        for at in range(0, len(body), 9):
            await (seen.raw if is_sized else seen.send)(body[at : at + 9])
            await asyncio.sleep(0)
        if not is_sized:
            await seen.end()

    async with proxied(answer, mode, upstream_key=key, keep_captures=True) as rig:
        for path in (CHAT, "/v1/embeddings"):
            for query in ("", "sized", "gzip", "gzip-sized"):
                response = await session.post(f"{rig.url}{path}?{query}", json=REQUEST | {"stream": is_stream})
                body, is_whole = await read_all(response)
                assert b"Bad key [redacted]" in body
                assert is_whole or mode != "report"
                assert key not in repr([body, response.headers, await rig.relayed()])


@pytest.mark.parametrize("mode", MODES)
async def test_looking_for_the_key_delays_no_text(session, mode):
    go_on = asyncio.Event()
    async with proxied(pausing(go_on), mode, upstream_key=KEY) as rig:
        response = await session.post(rig.url + CHAT, json=REQUEST)
        assert await response.content.readexactly(len(ROLE + TEXT)) == ROLE + TEXT
        go_on.set()
        assert await read_all(response) == (b"".join(ENDING), True)


@pytest.mark.parametrize("end", ["clean", "cut"])
async def test_a_body_that_ends_like_the_start_of_the_key_arrives_as_it_ended(session, end):
    reply = exchange({"raw": "ask-up"}, end=end).response
    async with proxied(reply, "report", upstream_key=KEY) as rig:
        assert await read_all(await session.get(rig.url)) == (b"ask-up", end == "clean")


async def test_a_compressed_body_without_the_key_passes_as_it_came(session):
    body = gzip.compress(b"{}")

    async def answer(seen):
        await seen.head(200, {"content-encoding": "gzip", "content-length": len(body)})
        await seen.raw(body)

    async with proxied(answer, "report", upstream_key=KEY) as rig:
        assert await (await session.get(rig.url, auto_decompress=False)).read() == body


async def test_a_body_that_cannot_be_searched_is_not_passed_on(session):
    packer = zlib.compressobj(0, wbits=31)
    damaged = packer.compress(error_quoting(KEY)) + packer.flush(zlib.Z_SYNC_FLUSH) + b"\xff" * 9
    for status, coding in ((200, "br"), (200, "gzip"), (401, "gzip")):
        async with proxied(Response(status, {"content-encoding": coding}, damaged), "report", upstream_key=KEY) as rig:
            response = await session.get(rig.url, auto_decompress=False)
            body, is_whole = await read_all(response)
            assert KEY.encode() not in body
            assert response.status == 502 or not is_whole


@pytest.mark.parametrize("mode", MODES)
async def test_a_placeholder_key_leaves_its_word_in_the_reply(session, mode):
    reply = exchange("role", text("The key: ask me anything"), "stopped").response
    async with proxied(reply, mode, upstream_key="anything", keep_captures=True) as rig:
        assert await (await session.post(rig.url + CHAT, json=REQUEST)).read() == reply.body
        assert (await rig.relayed()).capture.response.body == reply.body


@pytest.mark.parametrize("flags", [(), ("--record-mask",)])
async def test_no_secret_reaches_the_recording_the_log_or_the_inspector(session, tmp_path, flags):
    own, header, in_url, azure, aws = secrets = [f"Zq{n}vK2mX9pLw4RtB8nYc" for n in range(5)]
    request = SOUND.request.body | {
        "model": own,
        "messages": [{"role": "user", "content": f"My key is {own}"}],
        "tools": [{"type": "mcp", "headers": {"X-Acme": header}, "server_url": f"https://mcp.test/?key={in_url}"}],
        "data_sources": [{"parameters": {"authentication": {"key": azure}}}],
        "aws_session_token": aws,
    }
    echo = Response(200, {"content-type": "application/json"}, error_quoting(" ".join([KEY, *secrets])))
    path, flags = tmp_path / "captures.jsonl", (*flags, "--upstream-key-env=KEY", "--inspect", "--admin-port=0")
    async with (
        upstream(echo) as (url, seen),
        command("--upstream", url, "--record", path, *flags, env={"KEY": KEY}) as proxy,
    ):
        await read_all(await session.post(proxy.url + CHAT, json=request, headers={"Authorization": f"Bearer {own}"}))
        await proxy.logged("exchange")
        page = proxy.log[0]["admin_url"]
        shown = []
        for part in ("", "/1/detail", "/1/capture", "/1/curl", "/1/masked", "/1/report"):
            response = await session.get(f"{page}/api/exchanges{part}")
            assert response.status == 200
            shown.append(await response.text())
        await proxy.stop()
    assert json.loads(seen[0].body) == request
    for told in (path.read_text(), repr(proxy.log), " ".join(shown)):
        assert "[redacted]" in told
        assert [secret for secret in (KEY, *secrets) if secret[:12] in told] == []
