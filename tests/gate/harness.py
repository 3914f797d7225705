"""Runs the gate, in this process, on a scripted server."""

from functools import cache

from wirelint.gate.outcome import Run
from wirelint.gate.runner import run_gate
from wirelint.gate.scenarios.plan import Plan
from wirelint.gate.scenarios.scenario import load_scenarios
from wirelint.gate.server.target import Target, parse_url
from wirelint.validator import Level

from .server import Server

scenarios = cache(load_scenarios)


async def gate(server: Server, *only: str, dialects=(), skip=(), target=None, **options) -> Run:
    async with server.running():
        plan = Plan(scenarios(), dialects, only, skip)
        run = await run_gate(Target(parse_url(server.url), **target or {}), plan, **options)
    assert "internal-error" not in broken(run), [item.finding for o in run.outcomes for item in o.evidence]
    return run


def broken(run: Run, level: Level = Level.NOTE) -> set[str]:
    return {item.finding.rule for outcome in run.outcomes for item in outcome.failures(level)}


def verdicts(run: Run) -> dict[str, str]:
    return {outcome.id: outcome.verdict for outcome in run.outcomes}
