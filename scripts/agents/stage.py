"""Runs jobs: one scripted server and a proxy in each mode on loopback, and a process for each job."""

import asyncio
import json
import shlex
import shutil
import socket
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import astuple
from pathlib import Path

from wirelint.gate import Target, launched, parse_url
from wirelint.gate.clients import Command, run_command
from wirelint.gate.upstream import Visit, scripted_server

from .faults import Fault
from .install import search_path
from .job import Ending, Job, job_files, word_file
from .roster import Agent
from .table import Cell, Outcome

SECONDS_FOR_A_JOB = 150


async def measure(
    pairs: Sequence[tuple[Agent, Fault]],
    routes: Sequence[str],
    cache: Path,
    at_once: int,
    *,
    reused: Sequence[str],
    flags: Sequence[str] = (),
) -> list[Cell]:
    """Each job leaves its output, requests and replies in a folder under `cache`/runs, until it is run again.

    `flags` are more of the proxy's.
    """
    jobs: dict[str, Job] = {}
    runs, slots = cache / "runs", asyncio.Semaphore(at_once)
    runs.mkdir(exist_ok=True)

    async def answer(visit: Visit) -> None:
        job = jobs[visit.path.split("/")[1]]
        response = job.reply_to(visit.body)
        assert response
        (job.home / f"request-{job.requests}.json").write_text(json.dumps(visit.body))
        (job.home / f"reply-{job.requests}.txt").write_bytes(response.body)
        await visit.play(response, len(response.body))

    async def run(agent: Agent, fault: Fault, route: str, url: str) -> Outcome:
        name = f"{agent.name}.{fault.name}.{route}"
        job = jobs[name] = Job(agent, fault, runs / name)
        saved = job.home / "outcome.json"
        if route in reused and saved.exists():
            ending, *rest = json.loads(saved.read_text())
            return Outcome(Ending(ending), *rest)
        async with slots:
            outcome = await _run(job, f"{url}/{name}/v1", cache)
        saved.write_text(json.dumps(astuple(outcome)))
        print(f"{name}: {outcome} after {job.requests} requests", file=sys.stderr)
        return outcome

    async with scripted_server(answer) as url, AsyncExitStack() as proxies, asyncio.TaskGroup() as group:
        urls = {
            r: url if r == "direct" else await proxies.enter_async_context(_proxy(url, r, runs, flags)) for r in routes
        }
        tasks = {pair: {route: group.create_task(run(*pair, route, urls[route])) for route in routes} for pair in pairs}
    return [Cell(*pair, {route: task.result() for route, task in tasks[pair].items()}) for pair in pairs]


def prepare(agent: Agent, url: str, home: Path, cache: Path, *, asks_for_limit: bool = False) -> Command:
    """Make the agent a new `home`, and return its command."""
    key = f"dummy-{home.name}"  # Each job has its own, so that rescue mode remembers nothing from another.
    launch, file = agent.launch(url, key, asks_for_limit), word_file(home)
    shutil.rmtree(home, ignore_errors=True)
    for path, text in (job_files(agent, home) | {home / name: text for name, text in launch.files.items()}).items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    environment = {
        "PATH": search_path(cache),
        "HOME": str(home),
        "OPENAI_API_KEY": key,
        "NODE_PATH": str(cache / "node" / "node_modules"),
        "NODE_COMPILE_CACHE": str(cache / "compiled"),
        **launch.environment,
    }
    return Command(launch.command, environment, file.parent)


async def _run(job: Job, url: str, cache: Path) -> Outcome:
    command = prepare(job.agent, url, job.home, cache, asks_for_limit=job.fault.asks_for_limit)
    ended = await run_command(command, SECONDS_FOR_A_JOB)
    (job.home / "stdout").write_text(ended.stdout)
    (job.home / "stderr").write_text(ended.stderr)
    return Outcome(job.ending(ended.status, ended.stdout), job.tool_runs, job.has_struck)


@asynccontextmanager
async def _proxy(upstream_url: str, mode: str, runs: Path, more: Sequence[str]) -> AsyncIterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    flags = ["--mode", mode, "--upstream", upstream_url, "--port", str(port), *more]
    command = shlex.join(["env", "-i", sys.executable, "-m", "wirelint.cli", "proxy", *flags])
    url = f"http://127.0.0.1:{port}"
    async with launched(f"cd {shlex.quote(str(runs))} && {command} > proxy.{mode}.log", Target(parse_url(url)), 60):
        yield url
