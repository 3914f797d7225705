"""How fast `wirelint check` is, from the start of its process to the end."""

import json
import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from paced import CHOICES, closing, event, opening
from processes import WIRELINT


def small_file_seconds(folder: Path) -> float:
    path = _write(folder, _text(20))
    return statistics.median(_check(path) for _ in range(7))


def chunks_per_second(folder: Path, chunks: int, *, as_call: bool, start_up: float) -> float:
    path = _write(folder, _call(chunks) if as_call else _text(chunks))
    return chunks / (min(_check(path) for _ in range(2)) - start_up)


def _text(chunks: int) -> Iterator[bytes]:
    yield from (event(1, CHOICES["clean"] % number, number % 7) for number in range(chunks))
    yield closing(1)


def _call(chunks: int) -> Iterator[bytes]:
    def piece(entry: object) -> bytes:
        return event(1, f'"delta":{{"tool_calls":[{json.dumps(entry)}]}},"finish_reason":null')

    yield piece({"index": 0, "id": "call_1", "type": "function", "function": {"name": "write", "arguments": '{"a":['}})
    for number in range(chunks):
        yield piece({"index": 0, "function": {"arguments": f'{{"n":"{number}"}},'}})
    yield piece({"index": 0, "function": {"arguments": "0]}"}})
    yield closing(1, "tool_calls")


def _write(folder: Path, events: Iterator[bytes]) -> Path:
    path = folder / "stream.sse"
    with path.open("wb") as file:
        file.write(opening(1))
        file.writelines(events)
    return path


def _check(path: Path) -> float:
    began = time.perf_counter()
    subprocess.run([*WIRELINT, "check", "--fail-on=note", path], check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - began
