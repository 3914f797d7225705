"""Applies and updates a baseline: the known failures, and the scenarios that must not start being skipped."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from ..validator.findings import Form, Setting
from .outcome import SKIPPED, Outcome, Run
from .scenarios import PLAINEST, Plan, Skip, Verdict, matches
from .trials import Evidence, Signature

Entry = tuple[str, Signature]
"""A scenario's id, or a pattern of ids, and a failure that is known there."""


@dataclass(frozen=True)
class Baseline:
    known: frozenset[Entry] = frozenset()
    judged: frozenset[str] = frozenset()
    """The scenarios that were judged in full when the baseline was written."""

    def holds(self, scenario: str, item: Evidence) -> bool:
        return any(_covers(entry, scenario, item) for entry in self.known)


def apply_baseline(run: Run, plan: Plan, baseline: Baseline) -> None:
    """Apply a baseline to a run: fail newly skipped scenarios, mark known findings, and list fixed entries."""
    for outcome in _no_longer_judged(run, plan, baseline):
        _fail_as_skipped(run, outcome)
    run.stale = _stale(run, baseline)
    _mark(run, baseline, baseline)


def update_baseline(run: Run, plan: Plan, old: Baseline) -> Baseline:
    """Build a baseline that this run passes, mark the run's findings against it, and return it.

    Patterns stay until they are stale. A fully judged scenario gets new entries, and the others keep theirs.
    """
    judged, stale = _judged(run), _stale(run, old)
    lost = [outcome.id for outcome in _no_longer_judged(run, plan, old)]
    kept = Baseline(frozenset(entry for entry in old.known if entry[0] not in judged and entry not in stale))
    # Skips are never recorded as known, since that would disable --require.
    found = {
        (_scope(outcome, item), item.signature)
        for outcome in run.outcomes
        for item in outcome.failures(run.threshold)
        if item.finding.rule != SKIPPED and not kept.holds(outcome.id, item)
    }
    new = Baseline(kept.known | found, old.judged.difference(lost) | judged)
    run.baseline_changes = [f"dropped {signature} from {scenario}" for scenario, signature in stale]
    run.baseline_changes += [f"{scenario} need no longer be judged" for scenario in lost]
    _mark(run, new, old)
    return new


def _scope(outcome: Outcome, item: Evidence) -> str:
    """The scenario id or pattern under which a failure goes into the baseline.

    A format fault in the `PLAINEST` scenario covers its whole dialect, whichever scenarios a run includes.
    """
    dialect, _, name = outcome.id.partition("/")
    return f"{dialect}/*" if name == PLAINEST and outcome.has_as_well(item) else outcome.id


def _mark(run: Run, baseline: Baseline, before: Baseline) -> None:
    def marked(scenario: str, item: Evidence) -> Evidence:
        owner = f"{scenario.partition('/')[0]}/{PLAINEST}" if item.repeated else scenario
        known = baseline.holds(owner, item)
        return replace(item, known=known, added=known and not before.holds(owner, item))

    run.outcomes = [replace(one, evidence=tuple(marked(one.id, i) for i in one.evidence)) for one in run.outcomes]


def _judged(run: Run) -> set[str]:
    return {outcome.id for outcome in run.outcomes if outcome.reason is None}


def _no_longer_judged(run: Run, plan: Plan, baseline: Baseline) -> list[Outcome]:
    """The scenarios that the baseline lists as judged, but that this run skipped in whole or in part.

    Empty if the run stopped early: it is incomplete anyway, and says nothing of the scenarios that it did not reach.
    """
    outcomes = {outcome.id: outcome for outcome in run.outcomes}
    for dialect, scenario in plan.steps():
        name, absent = f"{dialect}/{scenario.name}", run.absent.get(dialect)
        reason = f"not offered: {absent}" if absent else "the model is not a puppet that can say its script"
        outcomes.setdefault(name, Outcome.of(dialect, scenario, Skip(reason, Verdict.UNSUPPORTED)))
    return [one for one in outcomes.values() if one.reason and one.id in baseline.judged and not run.stopped]


def _fail_as_skipped(run: Run, outcome: Outcome) -> None:
    setting = Setting(outcome.id.partition("/")[0], Form.STREAM, "baseline")
    finding = run.policy.finding(SKIPPED, setting, {"reason": outcome.reason})
    if finding and not any(item.finding.rule == SKIPPED for item in outcome.evidence):
        outcomes = {one.id: one for one in run.outcomes} | {
            outcome.id: outcome.judged(run.threshold, [Evidence(finding)])
        }
        run.outcomes = list(outcomes.values())


def _stale(run: Run, baseline: Baseline) -> list[Entry]:
    """The entries that no longer fail. One counts only if every scenario that it covers was judged in full."""
    judged = _judged(run)
    failures = [
        (one.id, item) for one in run.outcomes for item in one.evidence if item.finding.level.reaches(run.threshold)
    ]

    def is_stale(entry: Entry) -> bool:
        scenarios = {scenario for scenario in baseline.judged if matches(entry[0], scenario)} or {entry[0]}
        return scenarios <= judged and not any(_covers(entry, *failure) for failure in failures)

    return _in_order(filter(is_stale, baseline.known))


def _covers(entry: Entry, scenario: str, item: Evidence) -> bool:
    return entry[1].covers(item.signature) and matches(entry[0], scenario)


def _in_order(entries: Iterable[Entry]) -> list[Entry]:
    return sorted(entries, key=lambda entry: (entry[0], str(entry[1])))
