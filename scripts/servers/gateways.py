"""Runs the gate on real gateways, and checks that it finds their known faults and no others in the sound ones."""

import argparse
import asyncio
import json
import os
import secrets
import shlex
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import click

from wirelint.cli.reports.gate import run_as_text
from wirelint.gate import GateError, Plan, Run, Target, Verdict, launched, parse_url
from wirelint.gate.gateways import Upstream, load_gateway_scenarios, run_gateway_test

from ..isolation import isolate
from .install import DEFAULT_CACHE, Cache, InstallError
from .subjects import WIRELINT

_PORT, _UPSTREAM_PORT = 8000, 9000
_UPSTREAM = f"http://127.0.0.1:{_UPSTREAM_PORT}"
_LITELLM = "1.108.22"
_KEY = f"sk-{secrets.token_hex(24)}"
_NGINX = """
daemon off; master_process off; pid nginx.pid; events {}
http {
    access_log off; client_body_temp_path .; proxy_temp_path .;
    fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    server { listen 127.0.0.1:%d; location / { proxy_pass %s; %s } }
}
"""

Start = Callable[[Cache, Path], list[object]]
"""Takes a folder for the gateway's files, and returns its command."""


@dataclass(frozen=True)
class Gateway:
    """`faults` has a rule that must fire in each of some scenarios. With none, the gateway must have no finding."""

    start: Start
    faults: dict[str, str] = field(default_factory=dict)


def _proxy(*flags: str) -> Start:
    return lambda _cache, _folder: [*WIRELINT, "proxy", "--upstream", _UPSTREAM, "--port", _PORT, *flags]


def _nginx(settings: str) -> Start:
    def start(_cache: Cache, folder: Path) -> list[object]:
        (folder / "nginx.conf").write_text(_NGINX % (_PORT, _UPSTREAM, settings))
        return [shutil.which("nginx") or "/usr/sbin/nginx", "-e", "stderr", "-p", folder, "-c", "nginx.conf"]

    return start


def _litellm(model: str, base: str, **more: object) -> Start:
    def start(cache: Cache, folder: Path) -> list[object]:
        parameters = {"model": model, "api_base": _UPSTREAM + base, "api_key": "dummy", **more}
        config = {"model_list": [{"model_name": "scripted", "litellm_params": parameters}]}
        (folder / "litellm.yaml").write_text(json.dumps(config | {"litellm_settings": {"telemetry": False}}))
        variables = ["LITELLM_LOCAL_MODEL_COST_MAP=True", f"LITELLM_MASTER_KEY={_KEY}"]
        flags = ["--config", folder / "litellm.yaml", "--host", "127.0.0.1", "--port", _PORT]
        return [*variables, cache.litellm(_LITELLM), *flags]

    return start


GATEWAYS = {
    "proxy": Gateway(_proxy()),
    "proxy-repair": Gateway(_proxy("--mode=repair")),
    "proxy-translating": Gateway(_proxy("--mode=repair", "--upstream-dialect=chat")),
    "proxy-trust-done": Gateway(_proxy("--mode=repair", "--trust-done"), {"chat/done-mid-text": "failure-hidden"}),
    "nginx": Gateway(_nginx("proxy_http_version 1.1; proxy_buffering off;")),
    "nginx-buffering": Gateway(_nginx(""), {"chat/text-flows": "text-held"}),
    "litellm": Gateway(
        _litellm("hosted_vllm/scripted", "/v1", use_chat_completions_api=True),
        {
            "messages/closed-mid-text": "failure-hidden",
            "messages/refusal": "output-lost",
            "messages/calls-interleaved": "output-changed",
            "responses/call-at-limit": "cut-call-completed",
            "messages/call-at-limit": "request-failed",
        },
    ),
    "litellm-to-messages": Gateway(
        _litellm("anthropic/claude-sonnet-4-5", ""), {"chat/closed-mid-text": "failure-hidden"}
    ),
    "litellm-to-responses": Gateway(_litellm("openai/responses/gpt-5", "/v1"), {"chat/refusal": "output-lost"}),
}


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="just gateways", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"default: all of {', '.join(GATEWAYS)}")
    parser.add_argument("--cache", type=Path, default=DEFAULT_CACHE)
    options = parser.parse_args(arguments)
    if unknown := set(options.names) - set(GATEWAYS):
        parser.error(f"there is no gateway {min(unknown)!r}; choose from {', '.join(GATEWAYS)}")
    names, cache = options.names or list(GATEWAYS), Cache(options.cache)
    try:
        if any(name.startswith("litellm") for name in names):
            cache.litellm(_LITELLM)
        isolate()
        runs = {name: asyncio.run(_test(name, cache)) for name in names}
    except (InstallError, GateError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    print("| Gateway | Passed | Failed | Not judged |\n|---|--:|--:|--:|")
    for name, run in runs.items():
        passed, failed = run.verdicts[Verdict.PASS], run.verdicts[Verdict.FAIL]
        print(f"| `{name}` | {passed} | {failed} | {len(run.outcomes) - passed - failed} |")
    missed = [f"{name}: {miss}" for name, run in runs.items() for miss in _misses(GATEWAYS[name], run)]
    print("\n".join(missed) or f"Each did as expected. Reports are in {cache.folder / 'gateways'}.", file=sys.stderr)
    return 1 if missed else 0


async def _test(name: str, cache: Cache) -> Run:
    (folder := cache.folder / "gateways" / name).mkdir(parents=True, exist_ok=True)
    command = ["env", "-i", f"HOME={folder}", f"PATH={os.defpath}", *GATEWAYS[name].start(cache, folder)]
    line = f"cd {shlex.quote(str(folder))} && {shlex.join(map(str, command))} > gateway.log 2>&1"
    target, upstream = Target(parse_url(f"127.0.0.1:{_PORT}"), _KEY), Upstream(_UPSTREAM_PORT, 10)
    print(f"testing {name}", file=sys.stderr)
    with (folder / "exchanges.jsonl").open("wb") as log:
        async with upstream.serving(), launched(line, target, 600):
            plan = Plan(load_gateway_scenarios())
            run = await run_gateway_test(target, plan, upstream, record=lambda capture: log.write(capture.to_line()))
    (folder / "report.txt").write_text(click.unstyle(run_as_text(run)) + "\n")
    return run


def _misses(gateway: Gateway, run: Run) -> list[str]:
    found = {(outcome.id, item.finding.rule) for outcome in run.outcomes for item in outcome.evidence}
    misses = [f"no {rule} in {place}" for place, rule in gateway.faults.items() if (place, rule) not in found]
    misses += [] if gateway.faults else [f"{rule} in {place}" for place, rule in sorted(found)]
    return [*misses, run.stopped] if run.stopped else misses
