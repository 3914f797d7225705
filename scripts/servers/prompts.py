"""Checks that the gate sees spoilt prompts: seven made in front of llama.cpp, and two bugs that servers really had."""

import shlex
import subprocess
import sys
from pathlib import Path

from .hosts import PORT
from .install import DEFAULT_CACHE, Cache
from .like import gate, prompt_findings
from .spoilers import SPOILERS
from .subjects import WIRELINT

FAMILY, HOST = "qwen3", "llama.cpp-9222"
BUGS = {
    "llama.cpp 20120": ("messages/prompt-reasoning", "llama.cpp-8224", "llama.cpp-8606"),
    "Ollama 13525": ("chat/prompt-key-order", "ollama-0.13.5", "ollama-0.14.0"),
}
"""The scenario, the affected release and the fixed one."""


def main(_arguments: list[str]) -> int:
    cache = Cache(DEFAULT_CACHE)
    puppet = cache.folder / "prompts" / "puppet"
    subprocess.run([*WIRELINT, "puppet", FAMILY, puppet], check=True, capture_output=True)
    sound = gate(HOST, FAMILY, puppet, ["--only=prompt-*"], cache)
    checks = [_told(f"{HOST} has no finding", sound and not prompt_findings(sound))]
    for name, (_, scenario, rule) in SPOILERS.items():
        front = [sys.executable, "-m", "scripts.servers.spoilers", name, str(PORT + 2), f"http://127.0.0.1:{PORT}"]
        report = gate(HOST, FAMILY, puppet, ["--only=prompt-*", "--quick"], cache, shlex.join(front))
        judged = [one for one in report["scenarios"] if one["id"].endswith(f"/{scenario}")] if report else []
        found = [one for one in judged if any(finding["rule"] == rule for finding in one["findings"])]
        checks.append(_told(f"{name} is found in {len(found)} of 3 dialects", len(found) == 3))
    for bug, (scenario, *hosts) in BUGS.items():
        verdicts = [_verdict(host, scenario, puppet, cache) for host in hosts]
        checks.append(
            _told(f"{bug}: {', '.join(map(' '.join, zip(hosts, verdicts, strict=True)))}", verdicts == ["fail", "pass"])
        )
    return not all(checks)


def _verdict(host: str, scenario: str, puppet: Path, cache: Cache) -> str:
    report = gate(host, FAMILY, puppet, [f"--only={scenario}"], cache)
    return report["scenarios"][0]["verdict"] if report else "cannot run"


def _told(claim: str, holds: object) -> bool:
    print(f"{'ok' if holds else 'WRONG'}: {claim}", flush=True)
    return bool(holds)
