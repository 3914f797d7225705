"""`wirelint proxy` as a service: signals, metrics, logs, workers, and outputs that block."""

import asyncio
import json
import os
import re
import signal
import sys
from pathlib import Path

import aiohttp
import pytest

from tests.support.cli import COMMAND
from tests.support.sdk import chat_result
from tests.support.streams import exchange, text
from tests.support.upstream import upstream
from wirelint.validator import check, read_captures

from .harness import (
    CHAT,
    FAULTY,
    HELLO,
    PATIENCE,
    PLAIN,
    REQUEST,
    ROLE,
    SOUND,
    TEXT,
    command,
    eventually,
    is_refusing,
    pausing,
    raw_reply,
    read_all,
)

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")


def workers_of(proxy) -> list[int]:
    return [
        int(pid) for pid in Path(f"/proc/{proxy.process.pid}/task/{proxy.process.pid}/children").read_text().split()
    ]


async def begun(session, url) -> aiohttp.ClientResponse:
    response = await session.post(url + CHAT, json=REQUEST)
    assert await response.content.readexactly(len(ROLE + TEXT)) == ROLE + TEXT
    return response


@pytest.mark.parametrize("workers", [1, 2])
async def test_sigterm_drains(session, tmp_path, workers):
    go_on, record = asyncio.Event(), tmp_path / "captures.jsonl"
    async with upstream(pausing(go_on)) as (url, _):
        async with command("--upstream", url, "--admin-port=0", "--workers", workers, "--record", record) as proxy:
            health = proxy.log[0]["admin_url"] + "/health"
            assert (await session.get(health)).status == 200
            responses = [await begun(session, proxy.url) for _ in range(4)]
            proxy.process.terminate()
            await eventually(lambda: is_refusing(proxy.url))
            assert (await session.get(health)).status == 503
            assert (await proxy.metrics())["wirelint_open_streams"] == 4
            go_on.set()
            assert {ROLE + TEXT + await response.read() for response in responses} == {SOUND.response.body}
            assert await proxy.status() == 0
    assert (proxy.log[-1]["clean"], len(read_captures(record.read_bytes()))) == (4, 4)


@pytest.mark.parametrize(
    ("flags", "signals"), [(["--drain-timeout=0.1"], 1), (["--mode=repair"], 2), (["--workers=2"], 2)]
)
async def test_a_reply_that_outlasts_the_drain_ends_with_an_error(session, flags, signals):
    async with upstream(pausing()) as (url, _), command("--upstream", url, "--fail-on=note", *flags) as proxy:
        response = await begun(session, proxy.url)
        for _ in range(signals):
            proxy.process.terminate()
            await eventually(lambda: is_refusing(proxy.url))
        rest, is_whole = await read_all(response)
        assert (b"[proxy-stopped]" in rest, is_whole) == (True, False)
        assert await proxy.status() == 0  # The server has done nothing wrong.


@pytest.mark.parametrize("mode", ["report", "repair"])
async def test_a_reply_that_is_cut_at_shutdown_keeps_its_findings_in_the_recording(session, tmp_path, mode):
    record, faulty = tmp_path / "cut.jsonl", exchange("role", text("a", id="other")).response.body

    async def answer(seen):
        await seen.head()
        await seen.send(faulty)
        await seen.until_closed()

    flags = ("--mode", mode, "--drain-timeout=0.1", "--record", str(record))
    async with upstream(answer) as (url, _), command("--upstream", url, *flags) as proxy:
        response = await session.post(proxy.url + CHAT, json=REQUEST)
        await response.content.readuntil(b'"a"')
        proxy.process.terminate()
        await read_all(response)
        await proxy.status()
    (capture,) = read_captures(record.read_bytes())
    assert [finding.rule for finding in check(capture).findings] == ["id-changed"]


@pytest.mark.parametrize(("mode", "workers"), [("report", 1), ("repair", 3)])
async def test_metrics_the_log_and_the_recording_count_every_exchange(session, tmp_path, mode, workers):
    long = exchange("role", *["text"] * 400, "usage", "done").response

    def answer(seen):
        return seen.play({"sound": SOUND.response, "faulty": long}.get(seen.target.partition("?")[2], PLAIN))

    async def ask(path):
        await (await session.post(proxy.url + path, json=REQUEST)).read()

    record = tmp_path / "captures.jsonl"
    flags = ("--mode", mode, "--workers", workers, "--admin-port=0", "--record", record)
    flags += ("--ignore=stream-buffered",)  # The long reply does come all at once, and on a busy machine after a wait.
    async with upstream(answer) as (url, _), command("--upstream", url, *flags) as proxy:
        await asyncio.gather(*map(ask, [f"{CHAT}?sound"] * 20 + [f"{CHAT}?faulty"] * 30 + ["/metrics", "/health"]))
        lines, metrics = await proxy.logged("exchange", 52), await proxy.metrics()
        assert await proxy.stop() == 1
    assert (metrics["wirelint_dropped_total log"], metrics["wirelint_dropped_total recording"]) == (0, 0)
    assert {name: n for name, n in metrics.items() if n and re.match(r"wirelint_\w+(_total|_count)", name)} == {
        "wirelint_exchanges_total chat clean": 20,
        "wirelint_exchanges_total chat error": 30,
        "wirelint_exchanges_total none unchecked": 2,
        "wirelint_findings_total error finish-reason-missing": 30,
        **({"wirelint_repairs_total finish-reason-missing": 30} if mode == "repair" else {}),
        "wirelint_first_chunk_seconds_count chat": 50,
    }
    captures = {capture.name: capture.response.body for capture in read_captures(record.read_bytes())}
    bodies = {"clean": SOUND.response.body, "error": long.body, "unchecked": PLAIN.body}
    assert (len(captures), captures) == (52, {line["name"]: bodies[line["verdict"]] for line in lines})


async def test_the_documented_metrics_and_log_keys_are_the_real_ones():
    async def slow(seen):
        await seen.head()
        await asyncio.sleep(0.3)
        await seen.send(FAULTY.response.body)
        await seen.end()

    async with upstream(slow) as (url, _), command("--upstream", url, "--admin-port=0", "--mode=repair") as proxy:
        assert await chat_result(proxy.url, REQUEST) == HELLO
        (line,), metrics = await proxy.logged("exchange"), await proxy.metrics()
    assert 0.29 <= line["first_chunk_seconds"] == round(metrics["wirelint_first_chunk_seconds_sum chat"], 3)
    page = (Path(__file__).parents[2] / "docs/guide/operations.md").read_text()
    names = {re.sub(r"(_bucket|_count|_sum)?( .*)?$", "", name) for name in metrics if name.startswith("wirelint")}
    assert set(re.findall(r"^\| `(wirelint_\w+)`", page, re.M)) == names
    for logged in (proxy.log[0], line):
        row = re.search(rf"^\| `{logged['event']}` \|(.*)", page, re.M)[1]
        assert {"time", "event", *re.findall(r"`(\w+)`", row)} - {"reason"} == set(logged)


@on_linux
async def test_a_worker_that_dies_is_replaced_and_none_outlives_the_parent(session):
    go_on = asyncio.Event()
    async with upstream(pausing(go_on)) as (url, _), command("--upstream", url, "--workers=2") as proxy:
        lost, first = await begun(session, proxy.url), workers_of(proxy)
        for pid in first:
            os.kill(pid, signal.SIGKILL)
        assert await read_all(lost) == (b"", False)
        assert "a worker ended" in (await proxy.logged("notice", 2))[0]["message"]
        response = await begun(session, proxy.url)
        assert len(await eventually(lambda: len(workers_of(proxy)) == 2 and set(workers_of(proxy)) - set(first))) == 2
        proxy.process.kill()
        await eventually(lambda: is_refusing(proxy.url))
        go_on.set()
        assert ROLE + TEXT + await response.read() == SOUND.response.body
        assert await proxy.status() == -signal.SIGKILL  # This waits for all that hold the output's pipe.


@pytest.mark.parametrize("is_closed", [False, True])
async def test_a_blocked_or_closed_terminal_stalls_neither_traffic_nor_the_exit(session, is_closed):
    reading, writing = os.pipe()
    async with upstream(PLAIN) as (url, _):
        arguments = (*COMMAND, "proxy", "--port=0", "--admin-port=0", "--upstream", url)
        process = await asyncio.create_subprocess_exec(*arguments, stdout=writing, stderr=writing)
        os.close(writing)
        try:
            with open(reading, closefd=False) as output:  # noqa: ASYNC230 (nothing else has to run meanwhile)
                proxy, admin = (re.search(r"http://[\d.:]+", output.readline())[0] for _ in range(2))
            if is_closed:
                os.close(reading)
            async with asyncio.timeout(PATIENCE):
                for _ in range(100):
                    assert await (await session.get(f"{proxy}/{'x' * 60_000}")).read() == PLAIN.body
                metrics = await (await session.get(admin + "/metrics")).text()
                assert re.search(r'wirelint_dropped_total\{output="log"\} [1-9]', metrics)
                process.terminate()
                assert await process.wait() == 0
        finally:
            if process.returncode is None:
                process.kill()
            if not is_closed:
                os.close(reading)


async def test_no_key_and_no_malformed_request_reaches_the_log(session):
    keys = {"THEIRS": "sk-upstream-0123456789", "OURS": "client-0123456789"}
    flags = ("--upstream-key-env=THEIRS", "--client-key-env=OURS")
    async with upstream(PLAIN) as (url, requests), command("--upstream", url, *flags, env=keys) as proxy:
        await session.get(f"{proxy.url}/x?key={keys['OURS']}", headers={"Authorization": f"Bearer {keys['OURS']}"})
        malformed = f"GET / HTTP/1.1\r\nAuthorization : Bearer {keys['OURS']}\0\r\n\r\n"
        assert b" 400 " in await raw_reply(proxy.url, malformed.encode())
        await proxy.stop()
    assert requests[0].headers["authorization"] == f"Bearer {keys['THEIRS']}"
    assert "0123456789" not in json.dumps(proxy.log)
