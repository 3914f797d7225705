"""What the proxy costs beside its rivals: `python benchmarks/cost.py [--litellm PROGRAM]`. Needs Linux.

It prints the tables of docs/performance.md. Each round takes the contenders in turn, in a shuffled order, and a
ratio is the median of the rounds' own ratios, so that other load on the machine mostly cancels.
"""

import argparse
import json
import random
import shutil
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import median, quantiles

import uvloop
from paced import KEY, Load, Upstream, drive
from processes import WIRELINT, Program, free_port, running
from tables import met, print_table

from wirelint.proxy.transport.listener import raise_file_limit

PACED = Load(streams=100, chunks=200, rate=50)
WARM_UP = Load(streams=10, chunks=20, rate=200)
BRIEF = Load(streams=400, chunks=5, rate=50)
CROWD = Load(streams=1000, chunks=60, rate=10, together=True)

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
class Contender:
    """Each list has one figure a round, in microseconds."""

    name: str
    port: int
    program: Program | None = None
    kind: str = "clean"
    cpu: list[float] = field(default_factory=list[float])
    p50: list[float] = field(default_factory=list[float])
    p99: list[float] = field(default_factory=list[float])

    async def measure(self, upstream: Upstream) -> None:
        before = self.program.cpu_seconds if self.program else 0
        received = await drive(upstream, self.port, replace(PACED, kind=self.kind))
        spent = self.program.cpu_seconds - before if self.program else 0
        if received.whole_streams != PACED.streams:
            sys.exit(f"{self.name} delivered {received.whole_streams} of {PACED.streams} streams whole")
        if self.kind == "faulty" and received.finish_keys < len(received.delays):
            sys.exit(f"{self.name} left chunks unrepaired")
        cuts = quantiles(received.delays, n=100)
        self.cpu.append(spent / len(received.delays) * 1e6)
        self.p50.append(cuts[49] / 1e3)
        self.p99.append(cuts[98] / 1e3)


class Field:
    """Starts the contenders, all in front of one upstream."""

    def __init__(self, stack: ExitStack, folder: Path, upstream_port: int) -> None:
        self._stack = stack
        self._folder = folder
        self._upstream = f"http://127.0.0.1:{upstream_port}"

    def wirelint(self) -> Program:
        port = free_port()
        return self._start([*WIRELINT, "proxy", "--upstream", self._upstream, "--mode=repair", "--port", port], port)

    def bare_relay(self) -> Program:
        port = free_port()
        return self._start([sys.executable, Path(__file__).with_name("bare_relay.py"), self._upstream, port], port)

    def nginx(self, program: str) -> Program:
        port, config = free_port(), self._folder / "nginx.conf"
        config.write_text(NGINX.format(folder=self._folder, port=port, upstream=self._upstream))
        return self._start([program, "-e", "stderr", "-c", config], port)

    def litellm(self, program: str) -> Program:
        port, config = free_port(), self._folder / "litellm.yaml"
        route = {"model": "openai/m", "api_base": f"{self._upstream}/v1", "api_key": "none"}
        config.write_text(json.dumps({"model_list": [{"model_name": "m", "litellm_params": route}]}))
        command = [program, "--config", config, "--host", "127.0.0.1", "--port", port]
        # Or else it fetches its list of prices, and more, from the internet.
        offline = {f"LITELLM_LOCAL_{name}": "True" for name in LITELLM_LISTS}
        return self._start(command, port, offline | {"LITELLM_MASTER_KEY": KEY})

    def _start(self, command: list[object], port: int, env: dict[str, str] | None = None) -> Program:
        return self._stack.enter_context(running(command, port, self._folder / f"{port}.log", env))


def contender(name: str, program: Program, kind: str = "clean") -> Contender:
    return Contender(name, program.port, program, kind)


def ratio(mine: list[float], theirs: list[float]) -> float:
    return median(a / b for a, b in zip(mine, theirs, strict=True))


def added(mine: list[float], direct: list[float]) -> float:
    return median(mine) - median(direct)


def at_most(measure: str, limit: float, value: float) -> list[str]:
    return [measure, f"at most {limit} × the bare relay", f"{value:.2f} ×", met(value <= limit)]  # noqa: RUF001


async def cpu_per_exchange(upstream: Upstream, program: Program) -> float:
    before = program.cpu_seconds
    received = await drive(upstream, program.port, BRIEF)
    return (program.cpu_seconds - before) / received.whole_streams


def figures(entry: Contender, bare: Contender, direct: Contender) -> list[str]:
    times = ratio(entry.cpu, bare.cpu) if len(entry.cpu) == len(bare.cpu) else entry.cpu[0] / median(bare.cpu)
    cpu = [f"{median(entry.cpu):,.0f} µs", f"{min(entry.cpu):,.0f} to {max(entry.cpu):,.0f}", f"{times:.2f}"]
    delays = (added(entry.p50, direct.p50), added(entry.p99, direct.p99))
    return [entry.name, *cpu, *(f"{delay / 1e3:,.2f} ms" for delay in delays)]


async def main(stack: ExitStack, options: argparse.Namespace) -> None:
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    upstream = Upstream()
    direct = Contender("no proxy", await upstream.start())
    rivals = Field(stack, folder, direct.port)
    gateway = contender("LiteLLM", rivals.litellm(options.litellm)) if options.litellm else None
    proxy, relay = rivals.wirelint(), rivals.bare_relay()
    bare, clean = contender("bare aiohttp relay", relay), contender("wirelint, clean streams", proxy)
    faulty = contender("wirelint, a fault in every chunk", proxy, "faulty")
    shown = [bare, clean, faulty, contender("wirelint, logprobs (no shortcut)", proxy, "logprobs")]
    if nginx := shutil.which("nginx") or shutil.which("/usr/sbin/nginx"):
        shown.insert(0, contender("nginx", rivals.nginx(nginx)))
    for entry in shown:
        await drive(upstream, entry.port, replace(WARM_UP, kind=entry.kind))
    for _ in range(options.rounds):
        for entry in random.sample([direct, *shown], len(shown) + 1):
            await entry.measure(upstream)

    rows = [
        at_most("CPU per chunk, clean streams", 1.25, ratio(clean.cpu, bare.cpu)),
        at_most("CPU per chunk, a fault in every chunk", 1.6, ratio(faulty.cpu, bare.cpu)),
        at_most("added delay, median", 2, added(clean.p50, direct.p50) / max(added(bare.p50, direct.p50), 1)),
        at_most("added delay, p99", 2, added(clean.p99, direct.p99) / max(added(bare.p99, direct.p99), 1)),
    ]
    mine, theirs = await cpu_per_exchange(upstream, proxy), await cpu_per_exchange(upstream, relay)
    brief = f"{mine * 1e3:.1f} ms; the bare relay {theirs * 1e3:.1f} ms"
    rows.append([f"CPU per exchange of {BRIEF.chunks} chunks", "", brief, ""])
    if gateway:  # One round takes it longer than all of them take the others.
        shown.append(gateway)
        await drive(upstream, gateway.port, WARM_UP)
        await gateway.measure(upstream)
        times = gateway.cpu[0] / median(clean.cpu)
        rows.insert(2, ["CPU per chunk against LiteLLM", "at most 1/20", f"1/{times:.0f}", met(times >= 20)])

    heads = ["Contender", "CPU per chunk", "Range", "Against the bare relay", "Added delay, median", "p99"]
    print_table(heads, (figures(entry, bare, direct) for entry in shown))

    fresh = rivals.wirelint()
    crowd = await drive(upstream, fresh.port, CROWD)
    lost, peak = CROWD.streams - crowd.whole_streams, fresh.megabytes("VmHWM")
    is_met = lost == 0 and peak < 200 and crowd.most_open == CROWD.streams
    measured = f"{crowd.most_open:,} open, {lost} lost, {peak:.0f} MB"
    rows.append([f"{CROWD.streams:,} open streams", "none lost, under 200 MB", measured, met(is_met)])
    print_table(["Measure", "Target", "Measured", "Met"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--litellm", metavar="PROGRAM", help="the litellm command, from a venv of its own")
    raise_file_limit()
    with ExitStack() as resources:
        uvloop.run(main(resources, parser.parse_args()))
