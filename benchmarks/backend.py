"""The bundled backend beside mlx_lm.server: `python benchmarks/backend.py [--rounds N] [--model NAME]`.

Both servers load one folder of weights and the same BLAS. Each round gives them the same new prompts, one
server straight after the other, and the order alternates. A figure is the median of the rounds' own ratios,
so that other load on the machine, which shifts both halves of a round, mostly cancels.
"""

import argparse
import asyncio
import json
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Generator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import aiohttp

from wirelint.backend.device import default_model
from wirelint.cli.commands.bundled import bundled_backend

MLX_LM_SERVER = (
    "from wirelint.backend.device import load_fast_blas; load_fast_blas(); from mlx_lm.server import main; main()"
)
TOPICS = ["a lighthouse keeper", "a lost key", "two rival bakers in a small town", "the last train"]


@dataclass(frozen=True)
class Timing:
    sent: float
    first_token: float
    ended: float
    tokens: int


def shared_weights(name: str, scratch: Path) -> str:
    """On a CPU the backend converts to float32 as it loads. mlx_lm.server needs that done for it."""
    from mlx_lm.utils import save

    from wirelint.backend.generation import load_model, locate, on_cpu

    folder = locate(name)
    if not on_cpu():
        return str(folder)
    model = load_model(folder, name)
    config = json.loads((folder / "config.json").read_text())
    save(scratch, folder, model.network, model._tokenizer, config)
    return str(scratch)


@contextmanager
def mlx_lm_server(weights: str) -> Generator[str]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-c", MLX_LM_SERVER, "--model", weights, "--port", str(port)]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, env=os.environ | {"HF_HUB_OFFLINE": "1"}) as server:
        try:
            while not accepts(port):
                if server.poll() is not None:
                    sys.exit(f"mlx_lm.server ended with status {server.returncode}")
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


def accepts(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


async def time_stream(session: aiohttp.ClientSession, url: str, prompt: str, tokens: int) -> Timing:
    body = {
        "messages": [{"role": "user", "content": prompt}],
        "temperature": 0,
        "max_tokens": tokens,
        "stream": True,
        "stream_options": {"include_usage": True},
    }
    sent, arrivals, generated = time.perf_counter(), [], 0
    async with session.post(f"{url}/v1/chat/completions", json=body, raise_for_status=True) as response:
        async for line in response.content:
            if line.startswith(b"data: {"):
                chunk = json.loads(line.removeprefix(b"data: "))
                if chunk.get("usage"):
                    generated = chunk["usage"]["completion_tokens"]
                elif any(value for key, value in chunk["choices"][0]["delta"].items() if key != "role"):
                    arrivals.append(time.perf_counter())
    return Timing(sent, arrivals[0], time.perf_counter(), generated)


async def measure(url: str, prompts: list[str], tokens: int) -> dict[str, float]:
    async with aiohttp.ClientSession() as session:
        timings = await asyncio.gather(*(time_stream(session, url, prompt, tokens) for prompt in prompts))
    elapsed = max(t.ended for t in timings) - min(t.sent for t in timings)
    return {
        "first token, s": statistics.mean(t.first_token - t.sent for t in timings),
        "tokens/s, whole request": sum(t.tokens for t in timings) / elapsed,
        "tokens/s after the first": sum((t.tokens - 1) / (t.ended - t.first_token) for t in timings),
    }


def compare(ours: str, theirs: str, streams: int, rounds: int, tokens: int) -> None:
    results: dict[str, list[dict[str, float]]] = {ours: [], theirs: []}
    for number in range(rounds + 1):
        # The leading number keeps all but the template's preamble out of both prompt caches.
        prompts = [
            f"{number}.{streams}.{index}: Write a long story about {TOPICS[index]}, with plenty of detail."
            for index in range(streams)
        ]
        for url in (ours, theirs) if number % 2 else (theirs, ours):
            figures = asyncio.run(measure(url, prompts, tokens))
            if number:  # the first round warms up
                results[url].append(figures)
    for figure in results[ours][0]:
        our, their = ([round_[figure] for round_ in results[url]] for url in (ours, theirs))
        ratios = [a / b for a, b in zip(our, their, strict=True)]
        low, middle, high = statistics.quantiles(ratios, n=4, method="inclusive")
        print(
            f"| {streams} | {figure} | {statistics.median(our):.2f} | {statistics.median(their):.2f} "
            f"| {middle:.2f} ({low:.2f} to {high:.2f}) |",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=default_model())
    parser.add_argument("--rounds", type=int, default=10, choices=range(2, 101), metavar="N")
    parser.add_argument("--tokens", type=int, default=32)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        weights = shared_weights(options.model, Path(scratch))
        with bundled_backend(weights) as ours, mlx_lm_server(weights) as theirs:
            print("| Streams | Figure | wirelint | mlx_lm.server | Ratio (quartiles) |\n|---|---|---|---|---|")
            for streams in (1, 4):
                compare(ours, theirs, streams, options.rounds, options.tokens)


if __name__ == "__main__":
    main()
