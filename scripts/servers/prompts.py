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
_OLLAMA = ("ollama-0.13.5", "ollama-0.14.0")
BUGS = {
    "llama.cpp 20120": (FAMILY, "messages/prompt-reasoning", "prompt-lost", ("llama.cpp-8224", "llama.cpp-8606")),
    # The fix is in Ollama's built-in renderers and parsers. A Go template still gets its keys sorted.
    "Ollama 13525, in the prompt": ("deepseek", "chat/prompt-key-order", "prompt-changed", _OLLAMA),
    "Ollama 13525, in the reply": ("deepseek", "chat/script-call-strings-like-numbers", "arguments-reordered", _OLLAMA),
}
"""The family, the scenario, the rule, and the affected release with the fixed one."""


def main(_arguments: list[str]) -> int:
    cache = Cache(DEFAULT_CACHE)
    puppet = _puppet(FAMILY, cache)
    sound = gate(HOST, FAMILY, puppet, ["--only=prompt-*"], cache)
    checks = [_told(f"{HOST} has no finding", sound and not prompt_findings(sound))]
    for name, (_, scenario, rule) in SPOILERS.items():
        front = [sys.executable, "-m", "scripts.servers.spoilers", name, str(PORT + 2), f"http://127.0.0.1:{PORT}"]
        report = gate(HOST, FAMILY, puppet, ["--only=prompt-*", "--quick"], cache, shlex.join(front))
        found = _found(report, scenario, rule)
        checks.append(_told(f"{name} is found in {sum(found)} of 3 dialects", found == [True] * 3))
    for bug, (family, scenario, rule, hosts) in BUGS.items():
        puppet = _puppet(family, cache)
        reports = [gate(host, family, puppet, [f"--only={scenario}"], cache) for host in hosts]
        found = [_found(report, scenario, rule) for report in reports]
        checks.append(_told(f"{bug} is found on {hosts[0]}, and not on {hosts[1]}", found == [[True], [False]]))
    return not all(checks)


def _puppet(family: str, cache: Cache) -> Path:
    folder = cache.folder / "prompts" / family / "puppet"
    subprocess.run([*WIRELINT, "puppet", family, folder], check=True, capture_output=True)
    return folder


def _found(report: dict | None, scenario: str, rule: str) -> list[bool]:
    """For each dialect in which the scenario was judged in full."""
    judged = (
        [one for one in report["scenarios"] if one["id"].endswith(scenario) and not one["reason"]] if report else []
    )
    return [any(finding["rule"] == rule for finding in one["findings"]) for one in judged]


def _told(claim: str, holds: object) -> bool:
    print(f"{'ok' if holds else 'WRONG'}: {claim}", flush=True)
    return bool(holds)
