"""How fast `wirelint check` is, from the start of its process to the end: `python benchmarks/offline.py`.

It prints the tables of docs/performance.md. Each time is the least of several runs.
"""

import cProfile
import json
import os
import pstats
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from paced import CHOICES, closing, event, opening
from processes import WIRELINT
from tables import met, print_table

from wirelint.validator import Capture, Request, Response, check

LONG = 100_000
CHUNKS_A_SECOND = 100_000
SMALL_FILE_SECONDS = 0.4


def text(chunks: int, kind: str = "clean") -> Iterator[bytes]:
    yield opening(1)
    yield from (event(1, CHOICES[kind] % number, number % 7) for number in range(chunks))
    yield closing(1)


def call(chunks: int) -> Iterator[bytes]:
    def piece(entry: object) -> bytes:
        return event(1, f'"delta":{{"tool_calls":[{json.dumps(entry)}]}},"finish_reason":null')

    yield opening(1)
    yield piece({"index": 0, "id": "call_1", "type": "function", "function": {"name": "write", "arguments": '{"a":['}})
    for number in range(chunks):
        yield piece({"index": 0, "function": {"arguments": f'{{"n":"{number}"}},'}})
    yield piece({"index": 0, "function": {"arguments": "0]}"}})
    yield closing(1, "tool_calls")


def captured(chunks: int) -> Iterator[bytes]:
    request = Request("POST", "/v1/chat/completions", {"model": "m", "stream": True, "messages": []})
    yield Capture("long", request, Response(200, {}, b"".join(text(chunks)))).to_line()


def timed(folder: Path, events: Iterable[bytes], *, runs: int, is_faulty: bool = False) -> tuple[float, float]:
    """Seconds by the clock, and of CPU."""
    path = folder / "input"
    with path.open("wb") as file:
        file.writelines(events)
    # pip compiles what it installs, so the bytecode is kept here too.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(folder)}
    clock: list[float] = []
    cpu: list[float] = []
    for _ in range(runs):
        began, spent = time.perf_counter(), sum(os.times()[2:4])
        ended = subprocess.run([*WIRELINT, "check", "--fail-on=note", path], stdout=subprocess.DEVNULL, env=environment)
        if ended.returncode != is_faulty:
            raise SystemExit(f"check ended with status {ended.returncode}")
        clock.append(time.perf_counter() - began)
        cpu.append(sum(os.times()[2:4]) - spent)
    return min(clock), min(cpu)


def rows(folder: Path) -> Iterator[list[str]]:
    clock, cpu = timed(folder, text(20, "faulty"), runs=10, is_faulty=True)
    target, is_met = f"{SMALL_FILE_SECONDS} s", met(clock <= SMALL_FILE_SECONDS)
    yield ["a small file with a fault", "20", f"{clock:.2f} s", f"{cpu:.2f} s", "", target, is_met]
    for name, make, sizes in (
        ("text", text, (LONG, 10 * LONG)),
        ("one tool call", call, (LONG, 10 * LONG)),
        ("text, in a capture", captured, (LONG,)),
        ("a fault in every chunk", partial(text, kind="faulty"), (LONG,)),
        ("logprobs (no shortcut)", partial(text, kind="logprobs"), (LONG,)),
    ):
        for chunks in sizes:
            clock, cpu = timed(folder, make(chunks), runs=2, is_faulty="fault" in name)
            rate = chunks / clock
            figures = [f"{chunks:,}", f"{clock:.2f} s", f"{cpu:.2f} s", f"{round(rate, -3):,.0f}"]
            yield [name, *figures, f"{CHUNKS_A_SECOND:,}", met(rate >= CHUNKS_A_SECOND)]


def profile_of_the_full_path() -> Iterator[list[str]]:
    """Each module's share of the time, with that of the C functions which it calls."""
    stream, profile = b"".join(text(5000, "logprobs")), cProfile.Profile(builtins=False)
    check(stream)
    profile.runcall(check, stream)
    seconds, calls = Counter[str](), Counter[str]()
    for (file, _, _), (_, count, own, _, _) in pstats.Stats(profile).stats.items():  # pyright: ignore
        module = file.partition("/validator/")[2] or "other"
        seconds[module] += own
        calls[module] += count
    shown = [module for module, _ in seconds.most_common(8)]
    groups = {f"`{module}`": [module] for module in shown} | {"the rest": [*seconds.keys() - shown]}
    for name, modules in groups.items():
        share = sum(seconds[module] for module in modules) / seconds.total()
        yield [name, f"{share:.0%}", f"{sum(calls[module] for module in modules) / 5000:.0f}"]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print_table(["Input", "Chunks", "Time", "CPU", "Chunks/s", "Target", "Met"], rows(Path(scratch)))
    print_table(["Module", "Share of the time", "Calls a chunk"], profile_of_the_full_path())
