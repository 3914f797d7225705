"""Who gets the inspector's data, and how much of it is kept."""

import asyncio
import json
import re
import subprocess
import sys
import tracemalloc
from contextlib import asynccontextmanager

import aiohttp
import pytest
from aiohttp import web

from tests.support.cli import saved, serving, wirelint
from tests.support.streams import exchange, text
from tests.support.upstream import upstream
from wirelint.inspector.entry import Entry
from wirelint.inspector.server.routes import Inspector
from wirelint.inspector.server.store import Store
from wirelint.proxy.runtime.admin import serve_app
from wirelint.proxy.transport.listener import listen, url_of
from wirelint.validator import Policy

FAULTY = exchange("hello", "usage", "done")
DATA = ["/api/exchanges", "/api/exchanges/1/detail", "/api/exchanges/1/capture", "/api/search?q=a"]


def entry(capture=FAULTY):
    return Entry.of_saved(capture, Policy.default())


def rows_in(page):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', page)[1])["rows"]


@asynccontextmanager
async def inspector(token=None):
    app, store = web.Application(), Store()
    store.add(entry())
    Inspector(store, Policy.default(), token).add_routes(app)
    with listen("127.0.0.1", 0) as listener:
        async with serve_app(app, listener), aiohttp.ClientSession(url_of(listener)) as session:

            async def statuses(paths, **headers):
                return {(await session.get(path, headers=headers)).status for path in paths}

            yield statuses


async def test_without_a_token_only_this_machine_is_answered():
    async with inspector() as statuses:
        for host in ("localhost:1", "127.0.0.1", "[::1]:8485"):
            assert await statuses(["/", *DATA], Host=host) == {200}
        for host in ("rebound.test", "127.0.0.1.rebound.test:80", "localhost.rebound.test", ""):
            assert await statuses(["/", *DATA], Host=host) == {403}
        assert await statuses(DATA, **{"X-Forwarded-For": "192.0.2.1"}) == {403}
        assert await statuses(DATA, **{"Sec-Fetch-Site": "same-site"}) == {403}


async def test_with_a_token_all_data_needs_it():
    async with inspector("sesame") as statuses:
        assert await statuses(["/"], Host="box.test") == {200}
        assert await statuses(DATA, Host="box.test", Authorization="Bearer sesame") == {200}
        assert await statuses(DATA) == {401}
        assert await statuses(DATA, Authorization="Bearer sésame") == {401}


async def test_an_id_that_is_gone_or_of_another_run_is_not_found():
    async with inspector() as statuses:
        assert await statuses(
            ["/api/exchanges/2/detail", f"{DATA[1]}?run=old", f"/api/exchanges/{'9' * 5000}/curl"]
        ) == {404}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["inspect", "-", "--host", "0.0.0.0"], "add --token-env"),
        (["inspect", "-", "--token-env", "NOT_SET"], "that one is not set"),
        (["proxy", "--inspect", "--admin-host", "0.0.0.0"], "add --inspect-token-env"),
        (["proxy", "--inspect-memory", "1M"], "needs --inspect"),
    ],
)
def test_it_does_not_start_in_the_open(arguments, words):
    result = wirelint(*arguments, "--port=0")
    assert result.exit_code == 2
    assert words in result.output


def test_memory_stays_within_the_limit_and_the_latest_are_kept():
    store, one = Store(2**20), entry(exchange("role", *[text("word " * 20)] * 100))
    tracemalloc.start()
    try:
        for _ in range(500):
            store.add(one)
        held = tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
    assert 2**19 < held < 2**20
    assert [row["id"] for row in store.rows_after(0)] == list(range(store.first, 501))
    assert (store.get(store.first - 1), store.get(500)) == (None, one)


def test_an_exchange_too_large_to_keep_keeps_its_findings_and_its_neighbours():
    store = Store(2**20)
    store.add(entry())
    store.add(entry(exchange("role", text("x" * 2**20))))
    assert store.get(1).capture == entry().capture
    assert (store.get(2).capture, store.get(2).result.findings[0].rule) == (None, "stream-truncated")


async def test_a_proxy_shows_what_it_delivered():
    async with upstream(FAULTY.response) as (url, _), aiohttp.ClientSession() as session:
        with serving("proxy", "--upstream", url, "--mode=repair", "--inspect") as proxy:
            admin = re.search(r"http://[\d.:]+", proxy.process.stdout.readline())[0]
            received = await (await session.post(proxy.url + FAULTY.request.path, json=FAULTY.request.body)).text()
            await asyncio.to_thread(lambda: next(line for line in proxy.process.stdout if line.startswith("#")))
            listing = await (await session.get(admin + DATA[0])).json()
            path = f"{admin}/api/exchanges/{listing['rows'][0]['id']}"
            steps = (await (await session.get(f"{path}/detail")).json())["steps"][1:-1]
            assert f"curl -sN {url}/v1/chat" in await (await session.get(f"{path}/curl")).json()
    assert "".join(step.get("delivered", step.get("raw")) for step in steps) == received
    assert listing["proxy"] == proxy.url
    assert received.encode() != FAULTY.response.body


async def test_without_the_flag_the_admin_port_shows_nothing():
    async with upstream(FAULTY.response) as (url, _), aiohttp.ClientSession() as session:
        with serving("proxy", "--upstream", url, "--admin-port=0", until="are at") as admin:
            assert {(await session.get(admin.url + path)).status for path in ("/", *DATA)} == {404}


def test_check_writes_the_page_without_aiohttp(tmp_path):
    file = saved(tmp_path / "two.jsonl", exchange("sound"), FAULTY)
    script = "import sys; sys.modules['aiohttp'] = None; from wirelint.cli import main; main()"
    run = subprocess.run([sys.executable, "-P", "-c", script, "check", file, "--format=html"], capture_output=True)
    assert run.returncode == 1
    assert [row["rules"] for row in rows_in(run.stdout.decode())] == [{}, {"finish-reason-missing": "error"}]
