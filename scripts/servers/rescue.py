"""Puts rescue mode in front of llama.cpp with its parsers off, and counts the puppets' scripts that come back."""

import asyncio
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import aiohttp

from wirelint.gate.scenarios import Prompt
from wirelint.gate.scripts import compare_recital
from wirelint.gate.server import Target, launched, parse_url
from wirelint.puppet import load_scripts, recital
from wirelint.specs import Family, families
from wirelint.validator import check
from wirelint.validator.dialects import DIALECTS
from wirelint.validator.protocol import Choice

from ..isolation import isolate
from .hosts import PORT, PROXY, SERVER, host
from .install import DEFAULT_CACHE, Cache
from .subjects import WIRELINT

# Without --special the server would strip the markers that some families write as special tokens.
HOST = host("llama.cpp").with_flags("--skip-chat-parsing", "--special")
KINDS = ("replies", "cuts", "followed")
CUT = ("call", "calls-parallel")


def main(arguments: list[str]) -> int:
    if unknown := set(arguments) - set(families()):
        sys.exit(f"error: there is no family {min(unknown)!r}; choose from {', '.join(families())}")
    cache = Cache(DEFAULT_CACHE)
    HOST.install(cache, HOST.version)
    isolate()
    print("| Family | Replies as written | Cuts inside a call without it | Text after a call, so none lifted |")
    print("|---|--:|--:|--:|")
    misses = 0
    for name in [name for name in families() if name in arguments] or families():
        with tempfile.TemporaryDirectory() as home:
            subprocess.run([*WIRELINT, "puppet", name, f"{home}/puppet"], check=True, capture_output=True)
            counts = asyncio.run(_measure(families()[name], cache, Path(home)))
        cells = (f"{counts[kind, True]} of {counts[kind, True] + counts[kind, False]}" for kind in KINDS)
        print(f"| `{name}` | {' | '.join(cells)} |", flush=True)
        misses += sum(counts[kind, False] for kind in KINDS)
    return bool(misses)


async def _measure(family: Family, cache: Cache, home: Path) -> Counter[tuple[str, bool]]:
    opens = ["--opens-reasoning=puppet"] if family.reasoning and family.reasoning.opened_by_prompt else []
    proxy = shlex.join([*WIRELINT, "proxy", f"--upstream={SERVER}", f"--port={PORT + 2}", "--mode=rescue", *opens])
    counts = Counter[tuple[str, bool]]()
    async with (
        launched(HOST.launch_line(cache, None, home / "puppet", home), Target(parse_url(SERVER)), 120),
        launched(proxy, Target(parse_url(PROXY)), 120),
        aiohttp.ClientSession(PROXY) as http,
    ):
        for script in load_scripts().values():
            if script.slip or not (said := recital(family, script)):
                continue
            prompt = Prompt(said.cue, tools=tuple(map(dict, script.tools)), limit=len(said.steps) + 16)
            kinds = [part.kind for part in script.parts]
            is_followed = "call" in kinds and "text" in kinds[kinds.index("call") :]
            for dialect in ("chat", "responses", "messages"):
                for stream in (False, True):
                    got = await _ask(http, dialect, prompt, stream=stream)
                    wrong = got.calls if is_followed else compare_recital(said, prompt.limit, got)
                    counts["followed" if is_followed else "replies", not wrong] += 1
                    if wrong:
                        print(f"{family.name} {script.name} {dialect} stream={stream}: {got}", file=sys.stderr)
            for limit, (step, following) in enumerate(zip(said.steps, said.steps[1:], strict=False), 1):
                if script.name in CUT and step.call is not None and step.call == following.call:
                    got = await _ask(http, "chat", replace(prompt, limit=limit), stream=True)
                    counts["cuts", len(got.calls) <= step.call and got.finish == "length"] += 1
    return counts


async def _ask(http: aiohttp.ClientSession, dialect: str, prompt: Prompt, *, stream: bool) -> Choice:
    spec = DIALECTS[dialect]
    body = {key: value for key, value in prompt.written(spec, stream=stream).items() if value is not None}
    body |= {"model": "puppet", "stream": stream}
    body |= {spec.limit_key: prompt.limit, "temperature": 0}
    async with http.post(f"/v1{spec.path}", json=body) as response:
        reply = check(await response.read(), request=body).reply
    return reply.choices[0] if reply and reply.choices else Choice()
