"""Serves specimens on loopback, and has the clients read them directly or through repair mode.

A driver reads batches of jobs as JSON, and prints a result for each job. The jobs of a batch run at once.

    job     {client, url, dialect, stream, patience, request, tools, options}
    result  {text, calls: [{id, name, arguments, type, invalid}], finish, usage: [in, out], role}, {error} or {hangs}

An SDK sends `request` as it is. A framework writes its own from `tools`, and `options` are added to that.
"""

import asyncio
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from tests.support.upstream import proxy_to
from wirelint.gate.upstream import Visit, scripted_server
from wirelint.validator import End
from wirelint.validator.findings.clients import Form, Setting
from wirelint.validator.protocol.jsontext import Json

from .judge import Reaction, judge
from .roster import ROSTER, CannotMeasure, Member
from .specimens import Specimen

_PATIENCE = 120
_PATIENCE_WHILE_OPEN = 12
"""Seconds after which a client counts as hanging on a response that is never closed."""
_AT_ONCE = 16
_FRAMEWORKS_OWN = ("model", "messages", "input", "prompt", "tools", "stream", "stream_options")


@dataclass(frozen=True)
class Cell:
    """What one client did with one specimen."""

    specimen: Specimen
    direct: Reaction
    repaired: Reaction


async def measure(specimens: Sequence[Specimen], drivers: Mapping[str, list[str]]) -> list[Cell]:
    async def answer(visit: Visit) -> None:
        response = specimens[int(visit.path.split("/")[1])].capture.response
        # Other headers, such as Retry-After, would change what a client does.
        headers = {name: value for name, value in (response.headers or {}).items() if name.lower() == "content-type"}
        visit.client.is_last = True  # Jobs must not share a connection.
        await visit.play(replace(response, headers=headers), len(response.body))

    pairs = [(at, member) for at, one in enumerate(specimens) for member in ROSTER if _can_read(member, one)]
    async with (
        scripted_server(answer) as url,
        proxy_to(url, "repair", silence_timeout=_PATIENCE_WHILE_OPEN / 2) as proxy,
    ):
        jobs = [_job(specimens[at], member, f"{base}/{at}") for at, member in pairs for base in (url, proxy.url)]
        runtimes = {member.client.name: member.runtime for member in ROSTER}
        await asyncio.gather(
            *(
                _drive(command, [job for job in jobs if runtimes[job["client"]] == name])
                for name, command in drivers.items()
            )
        )
    return [
        Cell(specimens[at], *(judge(member.client.name, specimens[at], job["result"]) for job in both))
        for (at, member), *both in zip(pairs, jobs[::2], jobs[1::2], strict=True)
    ]


def _can_read(member: Member, specimen: Specimen) -> bool:
    capture = specimen.capture
    form = Form.STREAM if capture.request.body.get("stream") else Form.BODY
    # A refusal is the same whether or not a stream was asked for.
    return member.client.reads(Setting(capture.dialect, Form.REFUSAL if capture.response.status >= 400 else form))


def _job(specimen: Specimen, member: Member, url: str) -> Json:
    capture = specimen.capture
    request = capture.request.body
    declared = [tool.get("function") or tool.get("custom") or tool for tool in request.get("tools", ())]
    return {
        "client": member.client.name,
        "url": url,
        "dialect": capture.dialect,
        "stream": bool(request.get("stream")) or not member.client.reads_bodies,
        "patience": _PATIENCE if capture.response.end in (End.CLEAN, End.CUT) else _PATIENCE_WHILE_OPEN,
        "request": request,
        "tools": [
            {"name": tool["name"], "description": "", "parameters": tool.get("parameters") or tool.get("input_schema")}
            for tool in declared
        ],
        "options": {key: value for key, value in request.items() if key not in _FRAMEWORKS_OWN},
    }


async def _drive(command: list[str], jobs: list[Json]) -> None:
    """Give each job its `result`. Those that may hang come last, on a warm client, and wait together."""
    brisk = [job for job in jobs if job["patience"] == _PATIENCE]
    slow = [job for job in jobs if job["patience"] != _PATIENCE]
    batches = [*_batches(brisk, _AT_ONCE), *_batches(slow, 4 * _AT_ONCE)]
    pipe = asyncio.subprocess.PIPE
    # The user's keys, base URLs, proxies and tracing must not reach the clients.
    environment = {"PATH": os.environ["PATH"]}
    process = await asyncio.create_subprocess_exec(*command, stdin=pipe, stdout=pipe, stderr=pipe, env=environment)
    output, errors = await process.communicate(json.dumps(batches).encode())
    if process.returncode:
        raise CannotMeasure(f"`{' '.join(command)}` failed:\n{errors.decode(errors='replace')[-2000:]}")
    for batch, results in zip(batches, json.loads(output), strict=True):
        for job, result in zip(batch, results, strict=True):
            job["result"] = result


def _batches(jobs: list[Json], size: int) -> list[list[Json]]:
    return [jobs[at : at + size] for at in range(0, len(jobs), size)]
