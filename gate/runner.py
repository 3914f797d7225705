"""Runs a plan against a server."""

import asyncio
import time
import traceback
from collections.abc import Awaitable, Callable, Mapping
from contextlib import aclosing
from dataclasses import replace
from pathlib import Path

from ..validator import Capture, Level, Policy
from ..validator.dialects import DIALECTS, MAIN
from .outcome import SKIPPED, Outcome, Run
from .scenarios import PLAINEST, GateError, Plan, Puppet, Scenario, Skip, Verdict
from .server import Client, Session, Target, adopt_likeness, find_puppet, find_server, open_sessions
from .trials import Trial, forced_token
from .verifiers import NOUNS, VERIFIERS, find_unparsed, needs_parser

_SIGNS_OF_NO_PARSER = ("template-marker-leaked", "reasoning-in-text", "tool-call-in-text")

Progress = Callable[[Outcome, int, int], None]
"""A callback that takes the latest outcome, the number done and the total."""

Verifiers = Mapping[str, Callable[[Trial], Awaitable[None]]]


async def run_gate(
    target: Target,
    plan: Plan,
    *,
    model: str | None = None,
    policy: Policy | None = None,
    fail_on: Level | None = Level.ERROR,
    record: Callable[[Capture], None] | None = None,
    progress: Progress | None = None,
) -> Run:
    """Run the plan against a server.

    Raises `GateError` if it cannot start. If it fails or is cancelled later, the result has `stopped` set.
    """
    async with aclosing(Client(target, record)) as client:
        run, sessions = await begin_run(client, plan, model, policy, fail_on)
        found = list(sessions.values())
        server = found[0].server
        server.puppet = puppet = await (
            adopt_likeness(found, plan.likeness, plan.scripts) if plan.likeness else find_puppet(found, plan.scripts)
        )
        if puppet:
            server.main = sessions.get(MAIN.name) or Session(server, MAIN)
            run.puppet, run.like = puppet.profile.like or puppet.profile.family.name, bool(puppet.profile.like)
            run.profile = puppet.profile
            server.unparsed = await find_unparsed(found, puppet)
            run.notes += [f"The server has no parser running for {NOUNS[kind]}." for kind in sorted(server.unparsed)]
        steps = _steps(plan, list(sessions), server.puppet)
        if not puppet:
            run.need_puppet = [
                f"{name}/{one.name}" for name, one in plan.steps() if name in sessions and one.needs_puppet
            ]
        for dialect, scenario in steps:
            is_required = plan.requires(dialect, scenario) and _is_possible(scenario, server.puppet)
            outcome = await run_trial(Trial(scenario, sessions[dialect]), run, is_required)
            run.outcomes.append(outcome)
            if progress:
                progress(outcome, len(run.outcomes), len(steps))
        run.outcomes.sort(key=lambda outcome: list(sessions).index(outcome.id.partition("/")[0]))
        run.adapted = sorted({parameter for session in found for parameter in session.adapted})
        run.deterministic = None if server.varies is None else not server.varies
        run.spent = dict(client.spent)
        return run


async def begin_run(
    client: Client, plan: Plan, model: str | None, policy: Policy | None, fail_on: Level | None
) -> tuple[Run, dict[str, Session]]:
    """Discover the server. Return an empty run, and a session for each planned dialect that it offers."""
    planned = [name for name in DIALECTS if any(dialect == name for dialect, _ in plan.steps())]
    server = await find_server(client, policy or Policy.default(), model, planned)
    found, absent = await open_sessions(server, planned, insist=bool(plan.dialects))
    if missing := next(filter(plan.names, absent), None):
        raise GateError(f"{missing} is required, but the server does not offer it: {absent[missing]}")
    server = found[0].server
    run = Run(client.target.address(server.listing.base), server.model, fail_on, absent=absent, policy=server.policy)
    run.target = client.target
    return run, {session.spec.name: session for session in found}


def _steps(plan: Plan, dialects: list[str], puppet: Puppet | None) -> list[tuple[str, Scenario]]:
    """The plan's steps that apply to this server and model.

    Naming a scenario that the model cannot run raises GateError, so that it cannot pass unnoticed.
    """
    if plan.needs_puppet and not puppet:
        raise GateError(
            "--generate, --scripts and --puppet need a puppet, and the model is not one; `wirelint puppet` makes one"
        )
    steps = [(dialect, scenario) for dialect, scenario in plan.steps() if dialect in dialects]
    if pattern := plan.left_without([step for step in steps if _is_possible(step[1], puppet)], dialects):
        if puppet:
            raise GateError(f"{puppet.name} has no way to write {pattern!r}")
        raise GateError(f"{pattern!r} needs a puppet, and the model is not one; `wirelint puppet` makes one")
    return _sharing_scripts([step for step in steps if _is_possible(step[1], puppet) or not step[1].needs_puppet])


def _sharing_scripts(steps: list[tuple[str, Scenario]]) -> list[tuple[str, Scenario]]:
    """Divide the number of scripts to generate among the dialects."""
    sharing = [dialect for dialect, scenario in steps if scenario.generation]

    def share(dialect: str, scenario: Scenario) -> Scenario:
        if not (whole := scenario.generation):
            return scenario
        count = len(range(sharing.index(dialect), whole.scripts, len(sharing)))
        return replace(scenario, generation=whole._replace(scripts=max(count, 1)))

    return [(dialect, share(dialect, scenario)) for dialect, scenario in steps]


def _is_possible(scenario: Scenario, puppet: Puppet | None) -> bool:
    """Whether the model can write the scenario's reply. If it cannot, the server is not to blame."""
    return puppet.can_say(scenario) if puppet else not scenario.needs_puppet


async def run_trial(trial: Trial, run: Run, is_required: bool, verifiers: Verifiers = VERIFIERS) -> Outcome:
    started = time.monotonic()
    skip = await _verify(trial, run, verifiers)
    is_prevented = trial.scripts.off_script and trial.scenario.prompt.is_loose  # A grammar prevented the mistake.
    if skip and is_required and not (run.stopped or is_prevented):
        trial.flag(SKIPPED, None, verdict=skip.verdict, reason=skip.reason)
    skip = skip and Skip(trial.server.client.target.redactor.hide_in_text(skip.reason), skip.verdict, skip.exchange)
    seen = {"captures": tuple(trial.captures.values()), "sightings": tuple(trial.sightings)}
    seen |= {"cuts": trial.cuts, "recitals": {} if trial.scripts.off_script else trial.recitals}
    run.notes += trial.notes
    outcome = Outcome.of(trial.session.spec.name, trial.scenario, skip, seconds=time.monotonic() - started, **seen)
    plain = [one for one in run.outcomes if one.id == f"{trial.session.spec.name}/{PLAINEST}"]
    evidence = (replace(item, repeated=any(one.has_as_well(item) for one in plain)) for item in trial.evidence)
    return outcome.judged(run.threshold, evidence)


async def _verify(trial: Trial, run: Run, verifiers: Verifiers) -> Skip | None:
    if run.stopped:
        return Skip("the run had stopped")
    if puppet := trial.server.puppet:
        if not puppet.can_say(trial.scenario):
            scripts = ", ".join(trial.scenario.scripts)
            return Skip(f"{puppet.name} has no way to write {scripts}", Verdict.UNSUPPORTED)
        adapted = puppet.adapt(trial.scenario)
        if adapted.reply and not adapted.scripts:
            return Skip("the scenario states its reply, but names no script for a puppet to say")
        trial.scenario = adapted
        trial.tolerated.update(_SIGNS_OF_NO_PARSER if trial.server.unparsed else ())
        trial.tolerated.update(adapted.tolerate)
    needed = f"{trial.session.spec.name}/{trial.scenario.needs}"
    for earlier in run.outcomes:
        if earlier.id == needed and earlier.reason:
            is_refused = earlier.verdict is Verdict.UNSUPPORTED
            return Skip(
                earlier.reason, Verdict.UNSUPPORTED if is_refused else Verdict.INCONCLUSIVE, earlier.unjudged_at
            )
    try:
        if puppet and (missing := needs_parser(trial.scenario, puppet) & trial.server.unparsed):
            if trial.scenario.prompt.is_constrained:  # Send it anyway: a grammar can crash a server.
                await trial.measure(trial.scenario.prompt)
            return Skip(f"the server has no parser running for {NOUNS[min(missing)]}", Verdict.UNSUPPORTED)
        prompt = trial.scenario.prompt
        if puppet and (prompt.is_loose or puppet.needs_dictation(prompt)) and (forced := await forced_token(trial)):
            trial.scripts.off_script = forced
            if trial.scenario.is_script:
                return forced
        await verifiers[trial.scenario.verify](trial)
    except Skip as skip:
        return skip
    except GateError as error:
        run.stopped = str(error)
        return Skip(run.stopped)
    except asyncio.CancelledError:  # What has been found so far is still worth a report.
        run.stopped = "interrupted"
        return Skip(run.stopped)
    except Exception as error:  # A bug in one verifier must not cost the rest of a long run.
        frame = traceback.extract_tb(error.__traceback__)[-1]
        place = f"{Path(frame.filename).name}:{frame.lineno}"
        trial.flag("internal-error", None, error=type(error).__name__, place=place)
        return Skip("wirelint failed")
    return trial.gap
