"""A baseline: the failures that a maintainer knows of, and the scenarios that must go on being judged."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import yaml

from .. import specs
from ..validator.findings import Form, Setting
from ..validator.protocol import Json
from .outcome import Outcome, Run
from .scenarios import GateError, Plan, Skip, Verdict, matches
from .trials import Evidence, Signature

FORMAT_VERSION = 2

_SKIPPED = "scenario-skipped"

Entry = tuple[str, Signature]
"""A scenario's id, or a pattern of ids, and a failure that is known there."""


@dataclass(frozen=True)
class Baseline:
    known: frozenset[Entry] = frozenset()
    judged: frozenset[str] = frozenset()
    """The scenarios that were judged in full when the baseline was written."""

    def holds(self, scenario: str, item: Evidence) -> bool:
        return any(_covers(entry, scenario, item) for entry in self.known)


def read_baseline(path: Path) -> Baseline:
    """Raises DocumentError."""
    document = specs.validate(specs.read_document(path), "baseline.schema.json", path)
    known = (
        (scenario, Signature(entry) if isinstance(entry, str) else Signature(**entry))
        for scenario, entries in document["known"].items()
        for entry in entries
    )
    return Baseline(frozenset(known), frozenset(document.get("judged", ())))


def write_baseline(path: Path, baseline: Baseline) -> None:
    known: dict[str, list[Json]] = {}
    for scenario, signature in _in_order(baseline.known):
        known.setdefault(scenario, []).append({key: value for key, value in asdict(signature).items() if value})
    document, judged = {"version": FORMAT_VERSION, "known": known}, {"judged": sorted(baseline.judged)}
    if path.suffix == ".json":
        text = json.dumps(document | judged, indent=2) + "\n"
    else:  # One entry a line, so that a change to the file is easy to review.
        text = yaml.dump(document, sort_keys=False, default_flow_style=None, width=200) + yaml.dump(judged)
    try:
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise GateError(f"cannot write {path}: {error.strerror}") from None


def apply_baseline(run: Run, plan: Plan, baseline: Baseline) -> None:
    """Fail what is no longer judged, mark the findings that are known, and list the entries that no longer fail."""
    for outcome in _no_longer_judged(run, plan, baseline):
        _fail_as_skipped(run, outcome)
    run.stale = _stale(run, baseline)
    _mark(run, baseline, baseline)


def update_baseline(run: Run, plan: Plan, old: Baseline) -> Baseline:
    """Accept the run: return the baseline that it passes, and apply that.

    Patterns stay until they are stale. A scenario that was judged gets new entries, and the others keep theirs.
    """
    judged, stale = _judged(run), _stale(run, old)
    lost = [outcome.id for outcome in _no_longer_judged(run, plan, old)]
    kept = Baseline(frozenset(entry for entry in old.known if entry[0] not in judged and entry not in stale))
    # To record a skip as known would switch --require off.
    found = {
        (outcome.id, item.signature)
        for outcome in run.outcomes
        for item in outcome.failures(run.threshold)
        if item.finding.rule != _SKIPPED and not kept.holds(outcome.id, item)
    }
    new = Baseline(kept.known | found, old.judged.difference(lost) | judged)
    run.baseline_changes = [f"dropped {signature} from {scenario}" for scenario, signature in stale]
    run.baseline_changes += [f"{scenario} need no longer be judged" for scenario in lost]
    _mark(run, new, old)
    return new


def _mark(run: Run, baseline: Baseline, before: Baseline) -> None:
    def marked(scenario: str, item: Evidence) -> Evidence:
        known = baseline.holds(scenario, item)
        return replace(item, known=known, added=known and not before.holds(scenario, item))

    run.outcomes = [replace(one, evidence=tuple(marked(one.id, i) for i in one.evidence)) for one in run.outcomes]


def _judged(run: Run) -> set[str]:
    return {outcome.id for outcome in run.outcomes if outcome.reason is None}


def _no_longer_judged(run: Run, plan: Plan, baseline: Baseline) -> list[Outcome]:
    """A run that stopped early is incomplete as a whole, and says nothing of the scenarios that it did not reach."""
    outcomes = {outcome.id: outcome for outcome in run.outcomes}
    for dialect, scenario in plan.steps():
        name, absent = f"{dialect}/{scenario.name}", run.absent.get(dialect)
        reason = f"not offered: {absent}" if absent else "the model is not a puppet that can say its script"
        outcomes.setdefault(name, Outcome.of(dialect, scenario, Skip(reason, Verdict.UNSUPPORTED)))
    return [one for one in outcomes.values() if one.reason and one.id in baseline.judged and not run.stopped]


def _fail_as_skipped(run: Run, outcome: Outcome) -> None:
    setting = Setting(outcome.id.partition("/")[0], Form.STREAM, "baseline")
    finding = run.policy.finding(_SKIPPED, setting, {"reason": outcome.reason})
    if finding and not any(item.finding.rule == _SKIPPED for item in outcome.evidence):
        outcomes = {one.id: one for one in run.outcomes} | {
            outcome.id: outcome.judged(run.threshold, [Evidence(finding)])
        }
        run.outcomes = list(outcomes.values())


def _stale(run: Run, baseline: Baseline) -> list[Entry]:
    """An entry has been shown to be fixed only if every scenario that it is about was judged in full."""
    judged = _judged(run)
    failures = [(outcome.id, item) for outcome in run.outcomes for item in outcome.failures(run.threshold)]

    def is_stale(entry: Entry) -> bool:
        scenarios = {scenario for scenario in baseline.judged if matches(entry[0], scenario)} or {entry[0]}
        return scenarios <= judged and not any(_covers(entry, *failure) for failure in failures)

    return _in_order(filter(is_stale, baseline.known))


def _covers(entry: Entry, scenario: str, item: Evidence) -> bool:
    return entry[1].covers(item.signature) and matches(entry[0], scenario)


def _in_order(entries: Iterable[Entry]) -> list[Entry]:
    return sorted(entries, key=lambda entry: (entry[0], str(entry[1])))
