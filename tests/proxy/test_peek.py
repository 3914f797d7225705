"""What the proxy can tell of an exchange while it is open, and what counts as a stall."""

import asyncio

import aiohttp
import pytest

from tests.support.streams import by_event, exchange, text
from tests.support.upstream import upstream
from wirelint.proxy import Settings
from wirelint.proxy.recording import PaceMeter
from wirelint.proxy.runtime import Service
from wirelint.proxy.transport import listen, url_of

from .harness import CHAT, ENDING, REQUEST, ROLE, TEXT, pausing

KEY = "sk-0123456789abcdefXYZ"
EMPTY = by_event(exchange(text("")))[0]


def stalls(*reads, now):
    pace = PaceMeter("chat")
    pace.add(b"".join(data for _, data in reads), [(at, len(data)) for at, data in reads])
    return pace.stalls(now)


@pytest.mark.parametrize("keep_alive", [b": ping\n\n", b'event: ping\ndata: {"type": "ping"}\n\n', EMPTY])
def test_keep_alives_neither_hide_a_stall_nor_split_it(keep_alive):
    beats = [(5.5 + n / 2, keep_alive) for n in range(12)]
    reads = [(0, ROLE), (5, TEXT), (5.125, TEXT), (5.25, TEXT), *beats]
    assert stalls(*reads, now=11.5) == [(5.25, 11.5)]
    assert stalls(*reads, (12, TEXT), now=12.5) == [(5.25, 12)]


def test_a_slow_stream_and_a_long_prompt_are_no_stalls():
    assert stalls((0, ROLE), *((30 + 2 * n, TEXT) for n in range(5)), now=40) == []


def test_output_counts_once_wherever_a_read_cuts_it():
    for cut in range(len(TEXT)):
        reads = [(0, TEXT), (4, TEXT[:cut]), (4, TEXT[cut:]), (6, b": ping\n\n")]
        assert stalls(*reads, now=8) == [(0, 4), (4, 8)]


@pytest.mark.parametrize("workers", [1, 2])
async def test_an_open_exchange_shows_what_has_come_without_its_key(workers):
    go_on, ready = asyncio.Event(), asyncio.Event()
    async with upstream(pausing(go_on)) as (url, _), aiohttp.ClientSession() as session:
        service = Service(Settings(url, keep_captures=True), workers, dict)
        with listen("127.0.0.1", 0) as listener:
            address = url_of(listener)
            running = asyncio.create_task(service.run(listener, None, ready.set))
            await ready.wait()
            response = await session.post(address + CHAT, json=REQUEST | {"user": KEY}, headers={"Api-Key": KEY})
            await response.content.readexactly(len(ROLE + TEXT))
            (brief,) = await service.server.peek()
            (full,) = await service.server.peek(frozenset([brief.name]))
            go_on.set()
            assert await response.read() == b"".join(ENDING)
            service.stop()
            await running
    assert (brief.progress.status, brief.progress.size, brief.so_far) == (200, len(ROLE + TEXT), None)
    assert brief.progress.last_output <= brief.progress.seconds
    assert (full.so_far.capture.response.body, full.so_far.result.findings) == (ROLE + TEXT, ())
    assert full.so_far.capture.request.body["user"] == "[redacted]"
    assert await service.server.peek() == []
