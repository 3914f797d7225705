"""Runs jobs: one scripted server and a proxy in each mode on loopback, and a process for each job."""

import asyncio
import json
import os
import shutil
import signal
import socket
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import astuple
from pathlib import Path
from typing import Any

from tests.support.upstream import Seen, upstream
from wirelint.cli.errors import CliError
from wirelint.validator import End

from .faults import Fault
from .install import search_path
from .job import WORD, Ending, Job
from .roster import Agent
from .table import Cell, Outcome

_SECONDS_FOR_A_JOB = 150
_PAUSE_BEFORE_A_CUT = 0.5
"""Node's fetch discards what it has not yet handed over when a connection breaks, so results would vary."""


async def measure(
    pairs: Sequence[tuple[Agent, Fault]], routes: Sequence[str], cache: Path, at_once: int, *, reused: Sequence[str]
) -> list[Cell]:
    """Each job leaves its output, requests and replies in a folder under `cache`/runs, until it is run again."""
    jobs: dict[str, Job] = {}
    runs, slots = cache / "runs", asyncio.Semaphore(at_once)
    runs.mkdir(exist_ok=True)

    async def answer(seen: Seen) -> None:
        job = jobs[seen.target.split("/")[1]]
        if seen.method != "POST":
            await seen.head(404, {"content-length": "0"})
            return
        response = job.reply_to(json.loads(seen.body))
        (job.home / f"request-{job.requests}.json").write_bytes(seen.body)
        (job.home / f"reply-{job.requests}.txt").write_bytes(response.body)
        await seen.head(response.status, dict(response.headers or {}))
        await seen.send(response.body)
        if response.end is End.CLEAN:
            await seen.end()
        else:
            await asyncio.sleep(_PAUSE_BEFORE_A_CUT)
            seen.writer.close()

    async def run(agent: Agent, fault: Fault, route: str, url: str) -> Outcome:
        name = f"{agent.name}.{fault.name}.{route}"
        job = jobs[name] = Job(agent, fault, runs / name)
        saved = job.home / "outcome.json"
        if route in reused and saved.exists():
            ending, *rest = json.loads(saved.read_text())
            return Outcome(Ending(ending), *rest)
        async with slots:
            shutil.rmtree(job.home, ignore_errors=True)
            outcome = await _run(job, f"{url}/{name}/v1", cache)
        saved.write_text(json.dumps(astuple(outcome)))
        print(f"{name}: {outcome} after {job.requests} requests", file=sys.stderr)
        return outcome

    async with upstream(answer) as (url, _), AsyncExitStack() as proxies, asyncio.TaskGroup() as group:
        urls = {r: url if r == "direct" else await proxies.enter_async_context(_proxy(url, r, runs)) for r in routes}
        tasks = {pair: {route: group.create_task(run(*pair, route, urls[route])) for route in routes} for pair in pairs}
    return [Cell(*pair, {route: task.result() for route, task in tasks[pair].items()}) for pair in pairs]


async def _run(job: Job, url: str, cache: Path) -> Outcome:
    launch, home = job.agent.launch(url, job.key, job.fault.asks_for_limit), job.home
    for path, text in {job.file: f"{WORD}\n", **{home / name: text for name, text in launch.files.items()}}.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    environment = {
        "PATH": search_path(cache),
        "HOME": str(home),
        "OPENAI_API_KEY": job.key,
        "NODE_COMPILE_CACHE": str(cache / "compiled"),
        **launch.environment,
    }
    status = None
    async with _process(launch.command, home, cwd=job.file.parent, env=environment) as process:
        with suppress(TimeoutError):
            status = await asyncio.wait_for(process.wait(), _SECONDS_FOR_A_JOB)
    output = (home / "stdout").read_text(errors="replace")
    return Outcome(job.ending(status, output), job.tool_runs, job.has_struck)


@asynccontextmanager
async def _proxy(upstream_url: str, mode: str, runs: Path) -> AsyncIterator[str]:
    (logs := runs / f"proxy.{mode}").mkdir(exist_ok=True)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    flags = ["--mode", mode, "--upstream", upstream_url, "--port", str(port)]
    async with _process([sys.executable, "-m", "wirelint.cli", "proxy", *flags], logs, cwd=logs, env={}):
        for _ in range(300):
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                break
            await asyncio.sleep(0.2)
        else:
            raise CliError(f"The proxy did not start: see {logs / 'stderr'}")
        yield f"http://127.0.0.1:{port}"


@asynccontextmanager
async def _process(command: list[str], logs: Path, **options: Any) -> AsyncIterator[asyncio.subprocess.Process]:
    """A process in a group of its own, so that its children end with it."""
    with (logs / "stdout").open("wb") as stdout, (logs / "stderr").open("wb") as stderr:
        process = await asyncio.create_subprocess_exec(
            *command, stdin=asyncio.subprocess.DEVNULL, stdout=stdout, stderr=stderr, start_new_session=True, **options
        )
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        await process.wait()
