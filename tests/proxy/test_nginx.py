"""The configuration in docs/guide/operations.md, in real nginx, in front of two proxies."""

import asyncio
import re
import shutil
import socket
from contextlib import AsyncExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.support.sdk import chat_result
from tests.support.streams import exchange
from tests.support.upstream import upstream

from .harness import (
    CHAT,
    FAULTY,
    HELLO,
    REQUEST,
    ROLE,
    TEXT,
    command,
    connected,
    eventually,
    is_refusing,
    pausing,
    read_all,
)

NGINX = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
AROUND = """
daemon off; master_process off; pid nginx.pid; events {}
http {
    access_log off; client_body_temp_path .; proxy_temp_path .;
    fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    %s
}
"""

pytestmark = pytest.mark.skipif(NGINX is None, reason="nginx is not installed")


@pytest.fixture
async def site(tmp_path):
    site = SimpleNamespace(answer=lambda seen: seen.play(FAULTY.response))
    async with AsyncExitStack() as stack:
        url, site.requests = await stack.enter_async_context(upstream(lambda seen: site.answer(seen)))
        starts = (stack.enter_async_context(command("--upstream", url, "--mode=repair")) for _ in range(2))
        site.proxies = await asyncio.gather(*starts)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            site.url = f"http://127.0.0.1:{probe.getsockname()[1]}"
        page = (Path(__file__).parents[2] / "docs/guide/operations.md").read_text()
        config = re.search(r"```nginx\n(.*?)```", page, re.S)[1]
        addresses = iter([*(proxy.url for proxy in site.proxies), site.url])
        config = re.sub(r"127\.0\.0\.1:\d+", lambda _: next(addresses).removeprefix("http://"), config)
        (tmp_path / "nginx.conf").write_text(AROUND % config)
        nginx = await asyncio.create_subprocess_exec(NGINX, "-e", "stderr", "-p", tmp_path, "-c", "nginx.conf")
        stack.push_async_callback(nginx.wait)
        stack.callback(nginx.kill)
        await eventually(lambda: not is_refusing(site.url))
        yield site


async def test_replies_failures_hang_ups_and_websockets_pass_through(site, session):
    large = REQUEST | {"messages": [{"role": "user", "content": "x" * 2**21}]}
    assert await chat_result(site.url, large) == HELLO

    site.answer = lambda seen: seen.play(exchange("hello").response)
    for _ in range(4):
        body, is_whole = await read_all(await session.post(site.url + CHAT, json=REQUEST))
        assert (b"[stream-truncated]" in body, is_whole) == (True, False)

    site.answer = pausing()
    response = await session.post(site.url + CHAT, json=REQUEST)
    assert await response.content.readexactly(len(ROLE + TEXT)) == ROLE + TEXT
    response.close()
    await eventually(site.requests[-1].reader.at_eof)

    async def switches(seen):
        await seen.raw(b"HTTP/1.1 101 Switching\r\nConnection: upgrade\r\nUpgrade: websocket\r\n\r\n")
        await seen.raw(await seen.reader.readexactly(4))

    site.answer = switches
    upgrade = b"GET /v1/realtime HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n"
    async with connected(site.url, upgrade) as (reader, writer):
        assert b" 101 " in await reader.readuntil(b"\r\n\r\n")
        writer.write(b"ping")
        assert await reader.readexactly(4) == b"ping"


async def test_load_is_shared_and_an_instance_can_be_stopped(site):
    go_on, first = asyncio.Event(), site.proxies[0]
    site.answer = pausing(go_on)
    replies = [asyncio.create_task(chat_result(site.url, REQUEST)) for _ in range(4)]
    await eventually(lambda: len(site.requests) == 4)
    first.process.terminate()
    assert "2 open exchanges" in (await first.logged("notice"))[0]["message"]
    replies += [asyncio.create_task(chat_result(site.url, REQUEST)) for _ in range(4)]
    await eventually(lambda: len(site.requests) == 8)
    go_on.set()
    assert await asyncio.gather(*replies) == [HELLO] * 8
    assert await first.status() == 0


async def test_a_request_is_not_sent_again_when_its_instance_dies(site, session):
    site.answer = lambda seen: seen.until_closed()
    unanswered = asyncio.ensure_future(session.post(site.url + CHAT, json=REQUEST))
    await eventually(lambda: site.requests)
    site.answer = lambda seen: seen.play(FAULTY.response)
    site.proxies[0].process.kill()  # nginx begins with its first server.
    assert ((await unanswered).status, len(site.requests)) == (502, 1)
    assert await chat_result(site.url, REQUEST) == HELLO
