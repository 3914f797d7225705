import asyncio
import json
import os
import resource
import signal
import sys
from contextlib import suppress
from dataclasses import replace

import aiohttp
import pytest

from tests.support.cli import wirelint
from tests.support.streams import exchange
from tests.support.upstream import proxied, upstream
from wirelint.proxy.recording import recorder
from wirelint.validator import End, Response, check, read_captures

from .harness import CHAT, FAULTY, PATIENCE, REQUEST, SOUND, command, eventually

KEY = "sk-0123456789abcdefghijklmnopqrstuvwxyz"


async def record(response, request, path="/v1/chat/completions", **options):
    async with proxied(response, keep_captures=True) as rig, aiohttp.ClientSession() as session:
        async with session.post(rig.url + path, json=request, **options):
            return await rig.relayed()


async def test_a_capture_holds_what_the_upstream_sent_and_checks_the_same():
    faulty = exchange("role", {"text": {"delta.content": "$xc3"}}, {"text": {"delta.content": "$xa9"}}, end="cut")
    relayed = await record(faulty.response, faulty.request.body)
    (capture,) = read_captures(relayed.capture.to_line())
    assert (capture.request, capture.response.body) == (faulty.request, faulty.response.body)
    assert capture.response.end is End.CUT
    assert check(capture).findings == relayed.result.findings
    assert [finding.rule for finding in relayed.result.findings] == ["character-split", "stream-truncated"]


async def test_credentials_reach_neither_the_capture_nor_the_findings():
    secrets = [KEY, "query-secret-1", "cookie-secret-2", "body-secret-3", "azure-secret-4", "mcp-secret-5"]
    echo = json.dumps({"detail": f"{'x' * 110} Wrong key {' '.join(secrets)}"}).encode()
    response = Response(401, {"set-cookie": "session=server-secret", "x-echo": KEY}, echo)
    request = {"api_key": secrets[3], "tools": [{"type": "mcp", "authorization": secrets[5]}]}
    headers = {"Authorization": f"Bearer {KEY}", "Cookie": f"a=b; c={secrets[2]}", "api-key": secrets[4]}
    relayed = await record(response, request, f"/v1/chat/completions?key={secrets[1]}&v=1", headers=headers)
    told = repr(relayed) + relayed.capture.to_line().decode()
    assert [secret for secret in [*secrets, KEY[:14], "server-secret"] if secret in told] == []
    assert relayed.path == "/v1/chat/completions?key=[redacted]&v=1"
    assert [finding.rule for finding in relayed.result.findings] == ["error-malformed", "access-refused"]


def names_in(path) -> list[str]:
    return [capture.name for capture in read_captures(path.read_bytes())]


async def ask(session, proxy, query="", request=REQUEST) -> bytes:
    return await (await session.post(f"{proxy.url}{CHAT}?{query}", json=request)).read()


async def test_recordings_are_private_rotate_and_keep_only_faulty_exchanges_masked(session, tmp_path):
    path = tmp_path / "captures.jsonl"
    path.touch(0o644)
    flags = ("--record", path, "--record-max-size=5k", "--record-keep=2", "--record-faulty", "--record-mask")
    async with upstream(lambda seen: seen.play((FAULTY if "faulty" in seen.target else SOUND).response)) as (url, _):
        async with command("--upstream", url, *flags) as proxy:
            for number in range(1, 41):
                await ask(session, proxy, "sound" if number % 2 else "faulty")
                await proxy.logged("exchange", number)
            assert await proxy.stop() == 1
    files = [tmp_path / f"captures.jsonl{ending}" for ending in (".2", ".1", "")]
    assert set(tmp_path.iterdir()) == set(files)
    assert {(file.stat().st_mode & 0o777, file.stat().st_size <= 5120) for file in files} == {(0o600, True)}
    names = [name for file in files for name in names_in(file)]
    assert len(names) > 3
    assert names == [f"#{number}" for number in range(2, 41, 2)][-len(names) :]
    (capture, *_) = read_captures(path.read_bytes())
    assert capture.response.body == FAULTY.response.body.replace(b"Hello", b"xxxxx")
    assert [finding.rule for finding in check(capture).findings] == ["finish-reason-missing"]


async def test_a_rotation_that_fails_does_not_push_the_old_files_out(tmp_path, monkeypatch):
    relayed, path = await record(SOUND.response, REQUEST), tmp_path / "captures.jsonl"
    writer = recorder.Recorder(recorder.RecorderSettings(path, max_size=10, keep=2))
    monkeypatch.setattr(recorder, "_open", lambda _: os.open(tmp_path / "missing", os.O_RDONLY))
    for number in range(5):
        writer.add(replace(relayed, capture=replace(relayed.capture, name=str(number))))
    writer.close()
    assert (writer.dropped, names_in(tmp_path / "captures.jsonl.1")) == (4, ["0"])


@pytest.mark.skipif(sys.platform != "linux", reason="it changes another process's limits")
async def test_a_full_disk_stalls_nothing_and_spoils_no_line(session, tmp_path):
    path, no_limit = tmp_path / "captures.jsonl", resource.RLIM_INFINITY
    async with upstream(SOUND.response) as (url, _):
        async with command("--upstream", url, "--record", path, "--admin-port=0") as proxy:
            await ask(session, proxy)
            size = await eventually(lambda: path.stat().st_size)
            resource.prlimit(proxy.process.pid, resource.RLIMIT_FSIZE, (size + 100, no_limit))
            for _ in range(5):
                assert await ask(session, proxy) == SOUND.response.body
            async with asyncio.timeout(PATIENCE):
                while (await proxy.metrics())["wirelint_dropped_total recording"] < 5:  # noqa: ASYNC110
                    await asyncio.sleep(0.02)
            resource.prlimit(proxy.process.pid, resource.RLIMIT_FSIZE, (no_limit, no_limit))
            await ask(session, proxy)
            assert await proxy.stop() == 2
    notices = [line["message"] for line in proxy.log if line["event"] == "notice" and "waiting" not in line["message"]]
    assert notices == [
        f"exchanges are missing from {path}: File too large",
        f"5 exchanges could not be recorded in {path}",
    ]
    assert names_in(path) == ["#1", "#7"]


async def test_a_disk_that_hangs_stalls_neither_traffic_nor_the_exit(session, tmp_path):
    os.mkfifo(path := tmp_path / "captures.jsonl")
    large = REQUEST | {"user": "x" * 2**17}
    async with upstream(SOUND.response) as (url, _), command("--upstream", url, "--record", path) as proxy:
        for _ in range(10):
            assert await ask(session, proxy, request=large) == SOUND.response.body
        assert await proxy.stop() == 2


async def test_after_a_kill_at_most_the_last_line_is_lost_and_the_file_can_be_added_to(session, tmp_path):
    path = tmp_path / "captures.jsonl"

    async def keep_asking():
        with suppress(aiohttp.ClientError):
            while True:
                await ask(session, proxy)

    async with upstream(SOUND.response) as (url, _):
        async with command("--upstream", url, "--record", path) as proxy:
            asking = asyncio.create_task(keep_asking())
            await eventually(lambda: path.read_bytes().count(b"\n") >= 20)
            await proxy.stop(signal.SIGKILL)
            await asking
        whole = names_in(path)
        assert whole == [f"#{number}" for number in range(1, len(whole) + 1)]
        path.write_bytes(path.read_bytes() + path.read_bytes()[:300])  # A kill seldom lands inside a write.
        result = wirelint("check", path)
        assert (result.exit_code, "the last line is cut short" in result.stderr) == (0, True)
        async with command("--upstream", url, "--record", path) as proxy:
            await ask(session, proxy)
            await proxy.stop()
    assert names_in(path) == [*whole, "#1"]
