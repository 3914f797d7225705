"""`wirelint replay`, through real sockets."""

import asyncio
import math
import signal
import time
from contextlib import asynccontextmanager
from dataclasses import replace

import aiohttp
import pytest

from tests.support.cli import saved, serving, wirelint
from tests.support.sdk import READERS, chat_result
from tests.support.streams import exchange, named, raw, timed
from wirelint.proxy.replay.library import Library
from wirelint.proxy.replay.playback import Playback, with_faults
from wirelint.proxy.runtime.admin import serve_app
from wirelint.proxy.runtime.replay_server import replay_app
from wirelint.proxy.transport.listener import listen, url_of
from wirelint.validator import End, Response, check, rules
from wirelint.validator.captures.examples import wrong_example
from wirelint.validator.faults import FAULTS, faults_named

SOUND = exchange("sound")


@asynccontextmanager
async def replaying(*captures, inject=(), speed=math.inf):
    with listen("127.0.0.1", 0) as listener:
        async with serve_app(replay_app(Library(captures, faults_named(inject)), speed, lambda *_: None), listener):
            yield url_of(listener)


async def fetch(url, capture) -> Response:
    """Without a client library, which may drop the bytes that come just before a cut."""
    reader, writer = await asyncio.open_connection(*url.removeprefix("http://").split(":"))
    writer.write(f"POST {capture.request.path} HTTP/1.1\r\nHost: x\r\nConnection: close\r\n\r\n".encode())
    head, _, rest = (await reader.read()).partition(b"\r\n\r\n")
    writer.close()
    if not head:
        return Response(None, end=End.CUT)
    status, *lines = head.decode().split("\r\n")
    body, end = b"", End.CUT
    while rest:
        size, _, rest = rest.partition(b"\r\n")
        body, rest = body + rest[: int(size, 16)], rest[int(size, 16) + 2 :]
        end = End.CUT if int(size, 16) else End.CLEAN
    return Response(int(status.split()[1]), dict(line.lower().split(": ", 1) for line in lines), body, end)


async def test_every_example_comes_back_byte_for_byte_with_its_ending():
    examples = [capture for rule in rules().values() if (capture := wrong_example(rule))]
    closed = [capture for capture in examples if capture.response.end is End.CLEAN]
    for capture in [*closed, exchange("hello", end="cut"), exchange(raw("data: {"), end="cut")]:
        async with replaying(capture) as url:
            got, sent = await fetch(url, capture), capture.response
        assert (got.status, got.body, got.end) == (sent.status, sent.body, sent.end), capture.name
        assert got.headers["content-type"] == sent.headers["content-type"]


@pytest.mark.parametrize(("dialect", "result"), READERS.items())
async def test_real_sdks_read_a_replay(dialect, result):
    capture = exchange("sound", dialect=dialect)
    async with replaying(capture) as url:
        assert await result(url, capture.request.body) == {"text": "Hello", "tool_calls": [], "finish": "stop"}


async def test_an_open_reply_stays_open():
    async with replaying(exchange("hello", end="open")) as url, aiohttp.ClientSession() as session:
        async with session.post(url + SOUND.request.path) as response:
            await response.content.readuntil(b"Hello")
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(response.read(), 0.3)


@pytest.mark.parametrize(
    ("recorded", "status"), [(Response(None, end=End.CUT), None), (Response(body=b"data: 1", end=End.CLIENT_LEFT), 200)]
)
async def test_a_reply_that_never_ended_is_cut(recorded, status):
    async with replaying(replace(SOUND, response=recorded)) as url:
        got = await fetch(url, SOUND)
    assert (got.status, got.body, got.end) == (status, recorded.body, End.CUT)


async def test_stale_secret_and_broken_headers_are_left_out():
    headers = {"Content-Length": "3", "content-encoding": "br", "set-cookie": "a", "x": "a\r\nb", "retry-after": "7"}
    async with replaying(replace(SOUND, response=replace(SOUND.response, headers=headers))) as url:
        got = await fetch(url, SOUND)
    assert got.body == SOUND.response.body
    assert {name.lower() for name in headers} & set(got.headers) == {"retry-after"}


async def test_recorded_waits_are_kept_scaled_or_left_out():
    capture = timed(SOUND, [0, 0, 3000, 3000, 3000])
    async with replaying(capture, speed=10_000) as url:
        began = time.monotonic()
        assert (await fetch(url, capture)).body == SOUND.response.body
        assert time.monotonic() - began >= 0.29
    async with replaying(capture) as url:
        assert (await asyncio.wait_for(fetch(url, capture), 60)).end is End.CLEAN


@pytest.mark.parametrize(
    "timing",
    [
        7,
        {"reads": [[1]]},
        {"reads": [[-1, 2]]},
        {"reads": [[0, 10**9]]},
        {"reads": [[2, 3], [1, 3]], "end": "x"},
    ],
)
def test_wrong_timing_loses_no_byte(timing):
    playback = Playback.of(replace(SOUND.response, extra={"timing": timing}))
    times, pieces = zip(*playback.pieces, strict=True)
    assert b"".join(pieces) == SOUND.response.body
    assert list(times) == sorted(times)


def test_an_injected_fault_keeps_each_events_time():
    response, _ = with_faults(timed(SOUND, [1, 2, 3, 4, 5]), faults_named(["keepalive-as-data"]))
    assert [time for time, _ in Playback.of(response).pieces] == [1, 1, 2, 3, 4, 5]


@pytest.mark.parametrize("dialect", ["chat", "completions", "responses", "messages"])
async def test_an_injected_fault_reaches_the_client(dialect):
    capture = exchange("sound", dialect=dialect)
    names = ["stream-truncated", "byte-order-mark", "content-type-wrong"]
    async with replaying(capture, inject=names) as url:
        got = replace(capture, response=await fetch(url, capture))
    assert {finding.rule for finding in check(got).findings} == {FAULTS[name].rule for name in names}


async def test_the_command_logs_each_request_and_stops_on_a_signal(tmp_path):
    file = saved(tmp_path / "one.jsonl", named("evil\x1b[2J", SOUND))
    with serving("replay", file, "--inject", "done-missing") as server:
        assert (await chat_result(server.url, SOUND.request.body))["text"] == "Hello"
        status, output = server.stop(signal.SIGTERM)
    assert status == 0
    assert output == "POST /v1/chat/completions 200 evil\\x1b[2J (same request; injected done-missing)\n"


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--inject", "done-mising"], "Did you mean 'done-missing'?"),
        (["--inject", "length-overwritten"], "has a place for the fault length-overwritten"),
        (["--speed", "nan"], "above 0"),
        (["--speed", "2", "--at-once"], "cannot go with"),
        (["missing.jsonl"], "cannot read missing.jsonl"),
    ],
)
def test_bad_input_is_named(tmp_path, flags, words):
    result = wirelint("replay", saved(tmp_path / "one.jsonl", SOUND), *flags)
    assert result.exit_code == 2
    assert words in result.output


async def test_a_request_with_too_many_values_is_refused():
    async with replaying(SOUND) as url, aiohttp.ClientSession() as session:
        response = await session.post(url + SOUND.request.path, data=b"[" + b"0," * 500_000 + b"0]")
        assert (response.status, "500,000 JSON values" in await response.text()) == (413, True)
