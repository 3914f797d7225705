"""Runs a plan against a gateway."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import aclosing
from dataclasses import replace
from itertools import groupby

from yarl import URL

from ...validator import Capture, Level, Policy
from ...validator.findings import is_fixed_on_a_model_server
from ..outcome import Outcome, Run
from ..runner import Progress, begin_run, run_trial
from ..scenarios import GateError, Plan
from ..server import Client, Session, Target
from ..trials import Evidence, Trial
from .upstream import Upstream
from .verifiers import Verifiers


async def run_gateway_test(
    target: Target,
    plan: Plan,
    upstream: Upstream,
    *,
    model: str | None = None,
    policy: Policy | None = None,
    fail_on: Level | None = Level.ERROR,
    record: Callable[[Capture], None] | None = None,
    progress: Progress | None = None,
) -> Run:
    """Like `run_gate`, for the gateway at `target`. `upstream` must already be serving."""
    async with aclosing(Client(target, record)) as client:
        client.least_patience = 3 * upstream.patience  # A gateway may count tokens between its finish and its end.
        run, sessions = await _begin(client, plan, upstream, model, policy, fail_on)
        verifiers, run.upstream_port = Verifiers(upstream), URL(upstream.origin).port
        steps = [(dialect, scenario) for dialect, scenario in plan.steps() if dialect in sessions]
        try:
            # Run each scenario in all dialects at once, since some scenarios mostly wait.
            for scenario, group in groupby(steps, lambda step: step[1]):
                trials = (
                    run_trial(Trial(scenario, sessions[name]), run, plan.requires(name, scenario), verifiers.by_group)
                    for name, _ in group
                )
                for outcome in await asyncio.gather(*trials):
                    run.outcomes.append(_for_a_gateway(outcome))
                    if progress:
                        progress(outcome, len(run.outcomes), len(steps))
        except asyncio.CancelledError:  # What has been found so far is still worth a report.
            run.stopped = "interrupted"
        run.outcomes.sort(key=lambda outcome: list(sessions).index(outcome.id.partition("/")[0]))
        run.adapted = sorted({parameter for session in sessions.values() for parameter in session.adapted})
        run.notes = list(_notes(verifiers, upstream))
        return run


async def _begin(
    client: Client, plan: Plan, upstream: Upstream, model: str | None, policy: Policy | None, fail_on: Level | None
) -> tuple[Run, dict[str, Session]]:
    advice = (
        f"no request has arrived at {upstream.origin}. Set the gateway's upstream to {upstream.origin}/v1, with any "
        f"key, or to {upstream.origin} if it adds /v1 itself. If it has several models, name that one with --model."
    )
    try:
        begun = await begin_run(client, plan, model, policy, fail_on)
    except GateError as error:
        raise GateError(f"{error}\n{advice}" if client.was_answered and not upstream.requests else error) from None
    if not upstream.requests:
        raise GateError(f"{client.target.address()} answers, but {advice}")
    return begun


def _for_a_gateway(outcome: Outcome) -> Outcome:
    """Remove advice about a model's server, and the curl commands, which work only while the scripted server runs."""

    def adapted(item: Evidence) -> Evidence:
        finding = item.finding
        fix = None if is_fixed_on_a_model_server(finding.rule, finding.case) else finding.fix
        return replace(item, finding=replace(finding, fix=fix), curl=None)

    evidence, sightings = (tuple(map(adapted, items)) for items in (outcome.evidence, outcome.sightings))
    return replace(outcome, evidence=evidence, sightings=sightings)


def _notes(verifiers: Verifiers, upstream: Upstream) -> Iterator[str]:
    if routes := [f"{client} as {' and '.join(asked)}" for client, asked in sorted(verifiers.routes.items())]:
        yield f"The gateway passes on {', '.join(routes)}."
    if verifiers.sat_out_a_stall:
        yield f"The gateway waited through {upstream.patience:g} s of silence. To test its time-out, raise --stall."
