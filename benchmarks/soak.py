"""A long run of mixed faults and hang-ups: `python benchmarks/soak.py [--minutes N]`. Needs Linux.

Every piece of text names its request and its place, so a stream that is mixed with another, or that has lost a
piece, shows. The run fails unless memory is flat, every socket is given back, and every exchange ends as it should.
"""

import argparse
import asyncio
import itertools
import json
import random
import re
import socket
import struct
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from statistics import median

import aiohttp
import uvloop
from aiohttp import web
from processes import WIRELINT, Program, free_port, running
from tables import print_table
from traffic import DONE, chunk, closing, opening

WHOLE = ("clean", "faulty", "split", "compressed", "no-done", "lingers", "slow-client")
FAILED = ("cut", "reset", "error", "garbage", "stall", "refused", "no-answer")
LEFT = ("leaves", "leaves-at-once")
PIECES = 30
MOST_GROWTH = 1.05


async def answer(request: web.BaseRequest) -> web.StreamResponse:
    asked = await request.json()
    number, kind, transport = asked["seed"], asked["model"], request.transport
    assert transport
    if kind == "refused":
        return web.Response(status=500, text="<h1>Overloaded</h1>")
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
    if kind == "no-answer":
        transport.abort()
        return response
    if kind == "compressed":
        response.enable_compression(web.ContentCoding.gzip)
    with suppress(ConnectionError):
        await response.prepare(request)
        await response.write(opening())
        for place in range(PIECES // 2 if kind in FAILED else PIECES):
            choice = {"finish_reason": ...} if kind == "faulty" else {}
            data = chunk({"content": f"<{number}:{place}>"}, choice, obfuscation="x" * (place % 5))
            for part in (data[:100], data[100:]) if kind == "split" else (data,):
                await response.write(part)
                await asyncio.sleep(random.uniform(0, 0.04))
        await finish_as(kind, response, transport)
    return response


async def finish_as(kind: str, response: web.StreamResponse, transport: asyncio.Transport) -> None:
    if kind == "reset":
        transport.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    if kind in ("cut", "reset"):
        transport.abort()
        return
    endings = {
        "error": b'data: {"error":"out of memory"}\n\n',
        "garbage": b'data: {"choices":[}\n\n',
        "stall": b"",
        "no-done": closing(),
    }
    await response.write(endings.get(kind, closing() + DONE))
    if kind in ("stall", "lingers"):
        await asyncio.sleep(60)


async def is_served_rightly(session: aiohttp.ClientSession, url: str, number: int, kind: str) -> bool:
    body = b""
    limit = random.uniform(0, 0.003 if kind == "leaves-at-once" else 0.5) if kind in LEFT else 60
    ended_cleanly = False
    with suppress(TimeoutError, aiohttp.ClientPayloadError):
        request = {"model": kind, "seed": number, "stream": True, "messages": []}
        async with asyncio.timeout(limit), session.post(url, json=request) as response:
            async for data in response.content.iter_any():
                body += data
                await asyncio.sleep(0.3 if kind == "slow-client" else 0)
            ended_cleanly = response.status == 200
    pieces = [(int(stream), int(place)) for stream, place in re.findall(rb"<(\d+):(\d+)>", body)]
    if pieces != [(number, place) for place in range(len(pieces))]:
        return False
    if kind in WHOLE:
        return ended_cleanly and len(pieces) == PIECES and body.endswith(b"data: [DONE]\n\n")
    return kind in LEFT or (not ended_cleanly and b'{"error":{' in body and b"[DONE]" not in body)


async def load(proxy: Program, clients: int, seconds: float) -> tuple[Counter[str], Counter[str], list[float]]:
    """How many exchanges of each kind were made, how many went wrong, and the memory in each second."""
    made, wrong, memory = Counter[str](), Counter[str](), list[float]()
    numbers, deadline = itertools.count(), time.monotonic() + seconds
    url = f"http://127.0.0.1:{proxy.port}/v1/chat/completions"

    async def client() -> None:
        async with aiohttp.ClientSession() as session:
            while time.monotonic() < deadline:
                kind = random.choice((*WHOLE, *FAILED, *LEFT))
                made[kind] += 1
                if not await is_served_rightly(session, url, next(numbers), kind):
                    wrong[kind] += 1

    async def watch() -> None:
        while time.monotonic() < deadline:
            memory.append(proxy.megabytes())
            await asyncio.sleep(1)

    await asyncio.gather(watch(), *(client() for _ in range(clients)))
    return made, wrong, memory


async def main(folder: Path, options: argparse.Namespace) -> bool:
    runner = web.ServerRunner(web.Server(answer, handler_cancellation=True), shutdown_timeout=1)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    port, log = free_port(), folder / "log"
    command = [*WIRELINT, "proxy", f"--upstream=127.0.0.1:{runner.addresses[0][1]}", f"--port={port}"]
    command += [f"--mode={options.mode}", "--silence-timeout=4", "--keep-alive=1", "--log-format=json"]
    command += [f"--record={folder}/captures.jsonl", "--record-max-size=5M", "--record-keep=1"]
    with running(command, port, log) as proxy:
        await asyncio.sleep(2)
        files_before = proxy.open_files
        made, wrong, memory = await load(proxy, options.clients, options.minutes * 60)
        await asyncio.sleep(8)  # For the last exchanges and the idle connections to end.
        files_after = proxy.open_files
    await runner.cleanup()
    lines = log.read_text().splitlines()
    complaints = [line for line in lines if "internal-error" in line or json.loads(line)["event"] == "notice"]
    fifths = [median(memory[len(memory) * at // 5 : len(memory) * (at + 1) // 5]) for at in range(5)]
    sizes = ", ".join(f"{size:.1f}" for size in fifths)
    rows = [
        ("Exchanges mixed, short or wrongly ended", f"{wrong.total()} of {made.total():,}", not wrong),
        ("Memory in each fifth of the run", f"{sizes} MB", fifths[-1] <= fifths[1] * MOST_GROWTH),
        ("Open files before and after", f"{files_before}, {files_after}", files_after <= files_before),
        ("Notices and internal errors in the log", str(len(complaints)), not complaints),
    ]
    print_table(["Measure", "Measured"], ([measure, figure] for measure, figure, _ in rows))
    print(*(f"{count} wrong: {kind}" for kind, count in wrong.items()), *complaints[:5], sep="\n", file=sys.stderr)
    return all(is_met for _, _, is_met in rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--mode", choices=["repair", "rescue"], default="repair")
    parser.add_argument("--clients", type=int, default=30)
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(0 if uvloop.run(main(Path(scratch), parser.parse_args())) else 1)
