"""Starts real servers with a common mistake, and does only what the proxy's `fix` says. The agent must then finish.

The agent is pi, and the model a puppet that reads a file and says the word in it.
"""

import asyncio
import json
import re
import shlex
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from wirelint.gate.clients import run_command
from wirelint.gate.server import Target, launched, parse_url
from wirelint.specs import families
from wirelint.specs.family import Launch

from ..agents import install as agents
from ..agents.job import SENTENCE, word_file
from ..agents.roster import AGENTS, pi
from ..agents.stage import prepare
from ..isolation import isolate
from .hosts import PORT, PROXY, SERVER, Host, host
from .install import DEFAULT_CACHE, Cache
from .runs import new_puppet
from .subjects import WIRELINT

PI = next(agent for agent in AGENTS if agent.name == "pi")
FAMILY = "qwen3-xml"
SCRIPTS = {
    "read": {"writes": [{"call": {"name": "read", "arguments": {"path": "word.txt"}}}]},
    "answer": {"writes": [{"text": SENTENCE}]},
}


class Case(NamedTuple):
    """`notes` are the project's own instructions for the agent, which end the system prompt."""

    server: Host
    model: str
    notes: str = "@@read@@"


CASES = {
    "ollama": Case(host("ollama"), "puppet", "@@read@@" + " a" * 7000),
    "llama.cpp": Case(host("llama.cpp").with_flags("-c", "65536", "--skip-chat-parsing"), "puppet"),
    "llama.cpp-no-jinja": Case(host("llama.cpp").with_flags("-c", "65536", "--no-jinja"), "puppet"),
    "vllm": Case(host("vllm").with_flags("--served-model-name=Qwen3.5-9B", "--max-model-len=32768"), "Qwen3.5-9B"),
}


def main(arguments: list[str]) -> int:
    if unknown := set(arguments) - set(CASES):
        sys.exit(f"error: there is no case {min(unknown)!r}; choose from {', '.join(CASES)}")
    cache, names = Cache(DEFAULT_CACHE), [name for name in CASES if name in arguments] or list(CASES)
    agents.install(agents.CACHE)
    for name in names:
        CASES[name].server.install(cache, CASES[name].server.version)
    isolate()
    return sum(not asyncio.run(_is_cured(name, cache)) for name in names)


def followed(server: Host, fix: str) -> Host:
    """The server with the flags and variables that a fix's first sentence names, less those after "without"."""
    wanted, _, unwanted = fix.split(". ")[0].partition("without")
    words = re.findall(r"--[\w-]+|(?<=-parser )\w+|(?<=-format )\w+|[A-Z_]+=\w+", wanted)
    variables = dict(word.split("=") for word in words if "=" in word)
    flags = [flag for flag in server.flags if flag not in unwanted.split()] + [
        word for word in words if "=" not in word
    ]
    return replace(server, flags=tuple(flags), environment={**server.environment, **variables})


async def _is_cured(name: str, cache: Cache) -> bool:
    case, work = CASES[name], cache.folder / "fixes" / name
    (scripts := cache.folder / "fixes.json").write_text(json.dumps({"scripts": SCRIPTS}))
    new_puppet(work, FAMILY, "--scripts", scripts)
    proxy = shlex.join([*WIRELINT, "proxy", f"--upstream={SERVER}", f"--port={PORT + 2}"])
    log, serving = work / "proxy.log", _starter(work, cache)
    async with serving(case.server), launched(f"exec {proxy} > {shlex.quote(str(log))}", Target(parse_url(PROXY)), 60):
        has_finished = await _job(case, PROXY, work)
    fixes = re.findall(r"(?m)^ +(?:fix: )?([\w.]+: start it with .*)", log.read_text().partition("\n\n")[2])
    print(f"{name}: {'finishes' if has_finished else 'fails'} at first", *fixes, sep="\n    ", flush=True)
    server = case.server
    for fix in fixes:
        server = followed(server, fix)
    async with serving(server):
        is_cured = await _job(case, SERVER, work)
    print(f"    then, with no proxy, it {'finishes' if is_cured else 'FAILS'}; see {work}", flush=True)
    return is_cured and not has_finished


def _starter(work: Path, cache: Cache) -> Callable:
    """The family's own flags are left out, since they are what the fix has to supply."""
    family = families()[FAMILY]
    bare = replace(family, servers=dict.fromkeys(family.servers, Launch()))
    (home := work / "home").mkdir()
    log = shlex.quote(str(work / "server.log"))
    return lambda server: launched(
        f"{server.launch_line(cache, bare, work / 'puppet', home)} >>{log} 2>&1", Target(parse_url(SERVER)), 600
    )


async def _job(case: Case, url: str, work: Path) -> bool:
    home = work / "agent"
    command = prepare(replace(PI, launch=partial(pi, model=case.model)), f"{url}/v1", home, agents.CACHE)
    word_file(home).write_text("@@answer@@")
    word_file(home).with_name("AGENTS.md").write_text(case.notes)
    ended = await run_command(command, 600)
    (work / "agent.log").write_text(ended.stdout + ended.stderr)
    return ended.status == 0 and ended.stdout.strip() == SENTENCE
