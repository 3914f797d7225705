"""Runs Claude Code and Codex on the real mlx_lm.server, which has only Chat, through the proxy's translation.

The model is a puppet. It reasons and makes each call of the agent's job, and beside it reads a file that holds the cue
for its next turn.
"""

import asyncio
import json
import shlex
import sys
from dataclasses import replace
from pathlib import Path

from wirelint.gate.clients import run_command
from wirelint.gate.server import Target, launched, parse_url
from wirelint.specs import families

from ..agents import install as agents
from ..agents.job import SENTENCE, WORD, call_for, has_edited, reading_call, word_file
from ..agents.roster import TASK, TRANSLATED, Agent
from ..agents.stage import prepare
from ..isolation import isolate
from .hosts import PORT, PROXY, SERVER, host
from .install import DEFAULT_CACHE, Cache
from .runs import new_puppet
from .subjects import WIRELINT

HOST = host("mlx-lm").with_flags("--max-tokens", "4096")
FAMILY = "qwen3-xml"
AGENTS = {agent.name: agent for agent in TRANSLATED}


def main(arguments: list[str]) -> int:
    if unknown := set(arguments) - set(AGENTS):
        sys.exit(f"error: there is no agent {min(unknown)!r}; choose from {', '.join(AGENTS)}")
    cache, names = Cache(DEFAULT_CACHE), [name for name in AGENTS if name in arguments] or list(AGENTS)
    agents.install(agents.CACHE)
    HOST.install(cache, HOST.version)
    isolate()
    return sum(not asyncio.run(_finishes(AGENTS[name], cache)) for name in names)


def _scripts(agent: Agent, home: Path) -> dict[str, object]:
    calls = [reading_call(agent, home), *(call_for(step, home) for step in agent.steps)]
    scripts: dict[str, object] = {f"turn-{len(calls)}": {"writes": [{"reasoning": "Done."}, {"text": SENTENCE}]}}
    for at, call in enumerate(calls):
        both = (call, reading_call(agent, home, name=f"cue-{at + 1}.txt"))
        made = [{"call": {"name": one.name, "arguments": json.loads(one.arguments)}} for one in both]
        scripts[f"turn-{at}"] = {"writes": [{"reasoning": f"Step {at}."}, *made]}
    return scripts


async def _finishes(agent: Agent, cache: Cache) -> bool:
    work = cache.folder / "translation" / agent.name
    home, scripts = work / "agent", cache.folder / "translation.json"
    scripts.write_text(json.dumps({"scripts": _scripts(agent, home)}))
    new_puppet(work, FAMILY, "--scripts", scripts)
    # The agents ask for their default models, whose names decide which tools Codex offers.
    (work / "wirelint.yaml").write_text(json.dumps({"edits": [{"set": {"model": HOST.model}}]}))
    flags = [
        f"--upstream={SERVER}",
        f"--port={PORT + 2}",
        "--mode=rescue",
        "--upstream-dialect=chat",
        "--record=exchanges.jsonl",
    ]
    there = f"cd {shlex.quote(str(work))} && exec"
    server = HOST.launch_line(cache, families()[FAMILY], work / "puppet", work)
    async with (
        launched(f"{there} {server} > server.log 2>&1", Target(parse_url(SERVER)), 600),
        launched(f"{there} {shlex.join([*WIRELINT, 'proxy', *flags])} > proxy.log", Target(parse_url(PROXY)), 60),
    ):
        command = prepare(agent, f"{PROXY}/v1", home, agents.CACHE)
        for at in range(1, len(agent.steps) + 2):
            word_file(home).with_name(f"cue-{at}.txt").write_text(f"@@turn-{at}@@")
        words = [f"{TASK} @@turn-0@@" if word == TASK else word for word in command.arguments]
        ended = await run_command(replace(command, arguments=words), 1200)
    (work / "agent.log").write_text(ended.stdout + ended.stderr)
    last_request = json.dumps(json.loads((work / "exchanges.jsonl").read_text().splitlines()[-1])["request"])
    has_results = all(sign in last_request for sign in (WORD, "Step 0.", *(step.sign for step in agent.steps)))
    is_done = ended.status == 0 and ended.stdout.strip() == SENTENCE and has_edited(home) and has_results
    print(f"{agent.name}: {'finishes' if is_done else 'FAILS'}; see {work}", flush=True)
    return is_done
