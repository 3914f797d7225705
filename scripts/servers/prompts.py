"""Checks that the gate sees seven kinds of spoilt prompt, each made by a proxy in front of llama.cpp."""

import shlex
import sys

from wirelint.specs import families

from .hosts import PORT, host
from .install import DEFAULT_CACHE, Cache
from .runs import findings, gate, new_puppet
from .spoilers import SPOILERS

FAMILY, HOST = families()["qwen3"], host("llama.cpp")


def main(_arguments: list[str]) -> int:
    cache = Cache(DEFAULT_CACHE)
    new_puppet(work := cache.folder / "prompts", FAMILY.name)
    sound = gate(HOST, FAMILY, work, ["--only=prompt-*"], cache)
    is_clean = sound and not any(found["rule"].startswith("prompt-") for found in findings(sound))
    checks = [_told(f"{HOST.name} has no finding", is_clean)]
    for name, (_, scenario, rule) in SPOILERS.items():
        front = [sys.executable, "-m", "scripts.servers.spoilers", name, str(PORT + 2), f"http://127.0.0.1:{PORT}"]
        report = gate(HOST, FAMILY, work, ["--only=prompt-*", "--quick"], cache, shlex.join(front))
        found = _found(report, scenario, rule)
        checks.append(_told(f"{name} is found in {sum(found)} of 3 dialects", found == [True] * 3))
    return not all(checks)


def _found(report: dict | None, scenario: str, rule: str) -> list[bool]:
    """For each dialect in which the scenario was judged in full."""
    judged = (
        [one for one in report["scenarios"] if one["id"].endswith(scenario) and not one["reason"]] if report else []
    )
    return [any(finding["rule"] == rule for finding in one["findings"]) for one in judged]


def _told(claim: str, holds: object) -> bool:
    print(f"{'ok' if holds else 'WRONG'}: {claim}", flush=True)
    return bool(holds)
