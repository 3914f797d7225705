"""What the proxy costs beside a bare relay, on the traffic that agents make: `just bench cost`. Needs Linux.

Its tables go in docs/measurements/performance.md. Each round takes the contenders in turn, in a shuffled order, and a
ratio is the median of the rounds' own ratios, so that other load on the machine mostly cancels.
"""

import argparse
import asyncio
import json
import random
import shutil
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from math import inf
from pathlib import Path
from statistics import median, quantiles

import traffic
import uvloop
from paced import KEY, Load, Upstream, drive
from processes import WIRELINT, Program, free_port, running
from tables import print_table
from traffic import chat, run

from wirelint.proxy.transport.listener import raise_file_limit

TEXT = Load([chat(run(traffic.text))], 100)
AGENT = traffic.with_tools(100, messages=traffic.history(1_800_000, each=1500))
MIX = {
    "Text, 200 chunks": TEXT,
    "A fault in every chunk": Load([chat(run(traffic.faulty))], 100),
    "Reasoning under two keys": Load([chat([*run(traffic.reasoning), traffic.text(0)])], 100),
    "Usage in every chunk": Load([traffic.running_usage()], 100),
    "Four choices": Load([traffic.four_choices()], 100),
    "20 top logprobs": Load([chat(run(traffic.logprobs), logprobs=True, top_logprobs=20)], 60),
    "A changing field in every chunk": Load([chat(run(traffic.unknown_field))], 60),
    "Five chunks with no pause, 20 at a time": Load([chat(run(traffic.text, 5))], 1500, inf, gap=0, at_once=20),
    "A 0.2 MB request with 100 tools, 50 chunks": Load([traffic.with_tools(100)], 100, gap=0.011),
    "A 2 MB history of 1,200 calls, with 100 tools, 50 chunks": Load([AGENT], 40, gap=0.051),
    "Responses that echo 145 kB, 50 chunks": Load([traffic.echoing_responses()], 80, gap=0.021),
}
TRANSLATED: dict[str, dict[str, object]] = {
    "/v1/responses": {"input": "Hi"},
    "/v1/messages": {"messages": [{"role": "user", "content": "Hi"}], "max_tokens": 1000},
}
CROWD = Load([chat(run(traffic.text, 60))], 1000, rate=10, together=True)
LARGE = Load([traffic.with_tools(10, 30, messages=traffic.history(1_800_000))], 80, 10, gap=0.05, together=True)

LITELLM_LISTS = ("MODEL_COST_MAP", "ANTHROPIC_BETA_HEADERS", "AUTOROUTER_PRESETS", "BLOG_POSTS", "POLICY_TEMPLATES")
NGINX = """
daemon off; master_process off; pid {folder}/nginx.pid; events {{ worker_connections 4096; }}
http {{
    access_log off; client_body_temp_path {folder}; proxy_temp_path {folder};
    fastcgi_temp_path {folder}; uwsgi_temp_path {folder}; scgi_temp_path {folder};
    server {{
        listen 127.0.0.1:{port};
        location / {{ proxy_pass {upstream}; proxy_http_version 1.1; proxy_buffering off; }}
    }}
}}
"""


@dataclass
class Figures:
    """One a round: CPU seconds an exchange, and delays in milliseconds."""

    cpu: list[float] = field(default_factory=list[float])
    p50: list[float] = field(default_factory=list[float])
    p99: list[float] = field(default_factory=list[float])

    def against(self, other: "Figures") -> float:
        return median(mine / theirs for mine, theirs in zip(self.cpu, other.cpu, strict=False))


class Field:
    """Starts the contenders, all in front of one upstream."""

    def __init__(self, stack: ExitStack, folder: Path, upstream_port: int) -> None:
        self._stack = stack
        self._folder = folder
        self._upstream = f"http://127.0.0.1:{upstream_port}"

    def wirelint(self, mode: str = "repair", *flags: str) -> Program:
        port = free_port()
        return self._start(
            [*WIRELINT, "proxy", "--upstream", self._upstream, "--mode", mode, "--port", port, *flags], port
        )

    def bare_relay(self) -> Program:
        port = free_port()
        return self._start([sys.executable, Path(__file__).with_name("bare_relay.py"), self._upstream, port], port)

    def nginx(self, program: str) -> Program:
        port, config = free_port(), self._folder / "nginx.conf"
        config.write_text(NGINX.format(folder=self._folder, port=port, upstream=self._upstream))
        return self._start([program, "-e", "stderr", "-c", config], port)

    def litellm(self, program: str) -> Program:
        port, config = free_port(), self._folder / "litellm.yaml"
        route: dict[str, object] = {"model": "hosted_vllm/m", "api_base": f"{self._upstream}/v1", "api_key": "none"}
        route["use_chat_completions_api"] = True
        config.write_text(json.dumps({"model_list": [{"model_name": "m", "litellm_params": route}]}))
        command = [program, "--config", config, "--host", "127.0.0.1", "--port", port]
        # Or else it fetches its list of prices, and more, from the internet.
        offline = {f"LITELLM_LOCAL_{name}": "True" for name in LITELLM_LISTS}
        return self._start(command, port, offline | {"LITELLM_MASTER_KEY": KEY})

    def _start(self, command: list[object], port: int, env: dict[str, str] | None = None) -> Program:
        return self._stack.enter_context(running(command, port, self._folder / f"{port}.log", env))


async def compare(upstream: Upstream, programs: dict[str, Program], load: Load, rounds: int) -> dict[str, Figures]:
    """A program with the id 0 is no process: it stands for the upstream itself."""
    figures = {name: Figures() for name in programs}
    for program in programs.values():
        await drive(upstream, program.port, replace(load, streams=5, rate=1000))
    for _ in range(rounds):
        whole: set[int] = set()
        for name, program in random.sample(list(programs.items()), len(programs)):
            before = program.pid and program.cpu_seconds
            received = await drive(upstream, program.port, load)
            figures[name].cpu.append(((program.pid and program.cpu_seconds) - before) / load.streams)
            cuts = quantiles(received.delays, n=100)
            figures[name].p50.append(cuts[49] / 1e6)
            figures[name].p99.append(cuts[98] / 1e6)
            whole.add(received.whole_streams)
        # Among recordings there are replies that fail, and should.
        if min(whole) < load.streams * (1 if len(load.exchanges) == 1 else 0.9):
            sys.exit(f"a contender delivered only {min(whole)} of {load.streams} streams whole")
    return figures


async def print_mix(upstream: Upstream, rivals: Field, mix: dict[str, Load], rounds: int) -> None:
    programs = {"bare": rivals.bare_relay(), "repair": rivals.wirelint(), "rescue": rivals.wirelint("rescue")}
    rows: list[list[str]] = []
    for name, load in mix.items():
        bare, repair, rescue = (await compare(upstream, programs, load, rounds)).values()
        ratios = (repair.against(bare), rescue.against(bare), rescue.against(repair))
        rows.append([name, f"{median(bare.cpu) * 1e3:.1f} ms", *(f"{ratio:.2f}" for ratio in ratios)])
    print_table(["Work", "The bare relay's CPU an exchange", "Repair", "Rescue", "Rescue against repair"], rows)


async def print_rivals(upstream: Upstream, rivals: Field, port: int, options: argparse.Namespace) -> None:
    programs = {"": Program(0, port), "bare aiohttp relay": rivals.bare_relay(), "wirelint": rivals.wirelint()}
    if nginx := shutil.which("nginx") or shutil.which("/usr/sbin/nginx"):
        programs["nginx"] = rivals.nginx(nginx)
    figures = await compare(upstream, programs, TEXT, options.rounds)
    if options.litellm:  # One round takes it longer than all of them take the others.
        figures |= await compare(upstream, {"LiteLLM": rivals.litellm(options.litellm)}, TEXT, 1)
    direct, bare = figures.pop(""), figures["bare aiohttp relay"]
    rows = (
        [
            name,
            f"{median(one.cpu) / len(TEXT.exchanges[0].events) * 1e6:,.0f} µs",
            f"{one.against(bare):.2f}",
            f"{median(one.p50) - median(direct.p50):,.2f} ms",
            f"{median(one.p99) - median(direct.p99):,.2f} ms",
        ]
        for name, one in figures.items()
    )
    print_table(["Contender", "CPU a chunk", "Against the bare relay", "Added delay, median", "p99"], rows)


async def print_translation(upstream: Upstream, rivals: Field, options: argparse.Namespace) -> None:
    """The upstream sends the same Chat stream each time. The bare relay passes it on, and the others translate it."""
    bare = (await compare(upstream, {"": rivals.bare_relay()}, TEXT, options.rounds))[""]
    programs = {
        f"wirelint, {mode} mode": rivals.wirelint(mode, "--upstream-dialect=chat") for mode in ("repair", "rescue")
    }
    litellm = options.litellm and rivals.litellm(options.litellm)
    rows: list[list[str]] = []
    for path, request in TRANSLATED.items():
        asked = replace(
            TEXT.exchanges[0], path=path, request=json.dumps(request | {"model": "m", "stream": True}).encode()
        )
        load = replace(TEXT, exchanges=[asked])
        figures = await compare(upstream, programs, load, options.rounds)
        figures |= await compare(upstream, {"LiteLLM": litellm}, load, 1) if litellm else {}
        for name, one in figures.items():
            cpu = median(one.cpu)
            rows.append(
                [f"`{path}`", name, f"{cpu / len(asked.events) * 1e6:,.0f} µs", f"{cpu / median(bare.cpu):.2f}"]
            )
    print_table(["Route", "Contender", "CPU a chunk", "Against the bare relay"], rows)


async def under_crowds(upstream: Upstream, proxy: Program) -> list[str]:
    await drive(upstream, proxy.port, replace(LARGE, streams=4, rate=1000, together=False))
    before, resident = proxy.megabytes(), 0.0
    driving = asyncio.create_task(drive(upstream, proxy.port, LARGE))
    while not driving.done():
        resident = max(resident, proxy.megabytes())
        await asyncio.sleep(0.05)
    large, crowd = driving.result(), await drive(upstream, proxy.port, CROWD)
    if (large.whole_streams, crowd.whole_streams, crowd.most_open) != (LARGE.streams, CROWD.streams, CROWD.streams):
        sys.exit("streams were lost")
    each, longest = (resident - before) / LARGE.streams, max(large.delays) / 1e6
    return [f"{each:.2f} MB", f"{longest:.0f} ms", f"{proxy.megabytes('VmHWM'):.0f} MB"]


async def beside_a_heavy_body(upstream: Upstream, proxy: Program, body: traffic.Exchange) -> list[str]:
    """Ten streams run while the eleventh exchange is checked."""
    await drive(upstream, proxy.port, replace(TEXT, streams=5, rate=1000))
    received = await drive(upstream, proxy.port, Load([*TEXT.exchanges * 10, body], 11, gap=0.02))
    return [f"{max(received.delays) / 1e6:.0f} ms", f"{proxy.megabytes('VmHWM'):.0f} MB"]


async def main(stack: ExitStack, options: argparse.Namespace) -> None:
    upstream = Upstream()
    port = await upstream.start()
    rivals = Field(stack, Path(stack.enter_context(tempfile.TemporaryDirectory())), port)
    mix = MIX | {
        f"200 streams of `{file.name}`": Load(traffic.recorded(file, 200), 200, rate=200, gap=0.011)
        for file in options.recordings
    }
    mix = {name: load for name, load in mix.items() if not options.rows or any(row in name for row in options.rows)}
    if mix:
        await print_mix(upstream, rivals, mix, options.rounds)
    if not options.rows or "rivals" in options.rows:
        await print_rivals(upstream, rivals, port, options)
    if not options.rows or "translation" in options.rows:
        await print_translation(upstream, rivals, options)
    if not options.rows or "heavy" in options.rows:
        bodies = traffic.heavy_bodies().items()
        rows = [[name, *await beside_a_heavy_body(upstream, rivals.wirelint("rescue"), one)] for name, one in bodies]
        print_table(["Body", "Longest delay of another stream's chunk", "Peak memory"], rows)
    if not options.rows or "memory" in options.rows:
        heads = ["Memory of an open stream whose request was 1.8 MB", "Longest delay of any chunk meanwhile"]
        rows = [[mode, *await under_crowds(upstream, rivals.wirelint(mode))] for mode in ("repair", "rescue")]
        print_table(["Mode", *heads, f"Peak memory with {CROWD.streams:,} open streams"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "rows", nargs="*", help="only the rows that have one of these words, or: rivals, translation, heavy, memory"
    )
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--recordings", type=Path, action="append", default=[], help="a file of captures to replay")
    parser.add_argument("--litellm", metavar="PROGRAM", help="the litellm command, from a venv of its own")
    raise_file_limit()
    with ExitStack() as resources:
        uvloop.run(main(resources, parser.parse_args()))
