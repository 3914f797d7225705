"""Runs the whole gate on the backend with each family's puppet: `python -m tests.backend.gates [FAMILY]...`.

It fails on a warning, and on a scenario that is not judged though the family and its template allow for it.
"""

import asyncio
import sys
import tempfile
from collections import Counter
from pathlib import Path

from wirelint.backend.generation.model.families import known_families
from wirelint.cli.commands.bundled import bundled_backend
from wirelint.gate import Outcome, Plan, Target, load_scenarios, parse_url, run_gate
from wirelint.puppet import load_scripts
from wirelint.puppet.model import write_puppet
from wirelint.specs import families
from wirelint.validator import Level
from wirelint.validator.dialects import DIALECTS

PARTS = [
    {"only": ["script-call*"]},
    {"only": ["script-*"], "skip": ["script-call*"]},
    {"only": ["prompt-*"]},
    {"skip": ["script-*", "prompt-*"]},
]
"""Together they are the whole gate. They run at once, because a step costs little more for a batch than for one."""


async def whole_gate(url: str) -> tuple[list[Outcome], int]:
    """The outcomes, and how many requests they took."""
    scenarios, target = load_scenarios((), load_scripts()), Target(parse_url(url))
    plans = [
        Plan(scenarios, [dialect], **part)
        for dialect in DIALECTS
        for part in (PARTS if dialect != "completions" else [{}])  # It has no calls.
    ]
    runs = await asyncio.gather(*(run_gate(target, plan, fail_on=Level.WARNING) for plan in plans))
    assert all(run.puppet and not run.stopped for run in runs), [run.stopped for run in runs]
    return [outcome for run in runs for outcome in run.outcomes], sum(run.spent["requests"] for run in runs)


def passes(family: str, folder: Path) -> bool:
    write_puppet(families()[family], load_scripts(), folder)
    with bundled_backend(str(folder)) as url:
        outcomes, requests = asyncio.run(whole_gate(url))
    is_clean, off_format = True, {f"script-{name}" for name, one in load_scripts().items() if one.demand != "exact"}
    for outcome in outcomes:
        problems = [f"{item.finding.rule}: {item.finding.message}" for item in outcome.failures(Level.WARNING)]
        excuses = (f"the family {family} has no way to write", "the template ")
        if outcome.id.partition("/")[2] in off_format:
            excuses += ("the server does not let the model keep",)  # The backend's grammar holds it to its format.
        if outcome.reason and not outcome.reason.startswith(excuses):
            problems.append(outcome.reason)
        for problem in problems:
            is_clean = False
            print(f"{family}: {outcome.id}: {outcome.verdict}: {problem}")
    verdicts = ", ".join(f"{count} {verdict}" for verdict, count in Counter(one.verdict for one in outcomes).items())
    print(f"{family}: {'clean' if is_clean else 'NOT CLEAN'}: {verdicts}, in {requests} requests", flush=True)
    return is_clean


def main(names: list[str]) -> int:
    failures = 0
    for family in names or [family.name for family in known_families()]:
        with tempfile.TemporaryDirectory() as folder:
            failures += not passes(family, Path(folder))
    return failures


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
