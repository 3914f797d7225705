"""How fast `wirelint check` is, from the start of its process to the end, and masking: `just bench offline`.

It prints the tables of docs/measurements/performance.md. Each time is the least of several runs.
"""

import base64
import os
import random
import subprocess
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

import traffic
from processes import WIRELINT
from tables import print_table
from traffic import DONE, chat, chunk, closing, opening, run

from wirelint.validator import Capture, Request, Response
from wirelint.validator.captures import mask

LONG = 100_000


def call(chunks: int) -> Iterator[bytes]:
    def piece(arguments: str, **opener: object) -> bytes:
        function = ({"name": "write"} if opener else {}) | {"arguments": arguments}
        return chunk({"tool_calls": [{"index": 0, **opener, "function": function}]})

    yield from (opening(), piece('{"a":[', id="call_1", type="function"))
    yield from (piece(f'{{"n":"{number}"}},') for number in range(chunks))
    yield from (piece("0]}"), closing("tool_calls"), DONE)


def timed(folder: Path, events: Iterable[bytes], *, runs: int, is_faulty: bool = False) -> float:
    """Seconds of CPU."""
    path = folder / "input"
    with path.open("wb") as file:
        file.writelines(events)
    # pip compiles what it installs, so the bytecode is kept here too.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(folder)}
    cpu: list[float] = []
    for _ in range(runs):
        spent = sum(os.times()[2:4])
        ended = subprocess.run([*WIRELINT, "check", "--fail-on=note", path], stdout=subprocess.DEVNULL, env=environment)
        if ended.returncode != is_faulty:
            raise SystemExit(f"check ended with status {ended.returncode}")
        cpu.append(sum(os.times()[2:4]) - spent)
    return min(cpu)


def rows(folder: Path) -> Iterator[list[str]]:
    start_up = timed(folder, chat(run(traffic.faulty, 20)).events, runs=10, is_faulty=True)
    yield ["a small file with a fault", "20", f"{start_up:.2f} s", ""]
    for name, make in (
        ("text", traffic.text),
        ("one tool call", None),
        ("a fault in every chunk", traffic.faulty),
        ("reasoning under two keys", traffic.reasoning),
        ("20 top logprobs", traffic.logprobs),
        ("a changing field in every chunk", traffic.unknown_field),
    ):
        chunks = LONG // 4 if make is traffic.logprobs else LONG
        events = chat([*run(make, chunks), traffic.text(0)]).events if make else call(chunks)
        cpu = timed(folder, events, runs=2, is_faulty="fault" in name)
        yield [name, f"{chunks:,}", f"{cpu:.2f} s", f"{round(chunks / (cpu - start_up), -3):,.0f}"]


def seconds_to_mask_an_image() -> float:
    url = "data:image/png;base64," + base64.b64encode(random.Random(0).randbytes(7_500_000)).decode()
    messages = [{"role": "user", "content": [{"type": "image_url", "image_url": {"url": url}}]}]
    request = Request("POST", "/v1/chat/completions", {"model": "m", "stream": True, "messages": messages})
    capture, began = Capture("image", request, Response(200, {}, b"".join(chat([]).events))), time.process_time()
    mask(capture)
    return time.process_time() - began


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print_table(["Input", "Chunks", "CPU", "Chunks a second, after start-up"], rows(Path(scratch)))
    print(f"Masking a request with a 10 MB image takes {min(seconds_to_mask_an_image() for _ in range(3)):.2f} s.")
