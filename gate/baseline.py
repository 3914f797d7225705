"""A baseline: the failures that a maintainer knows of, by scenario and rule."""

import json
from dataclasses import replace
from pathlib import Path

import yaml

from .. import specs
from .outcome import Run
from .scenarios import GateError

FORMAT_VERSION = 1

Baseline = dict[str, list[str]]


def read_baseline(path: Path) -> Baseline:
    """Raises DocumentError."""
    return specs.validate(specs.read_document(path), "baseline.schema.json", path)["known"]


def write_baseline(path: Path, baseline: Baseline) -> None:
    document = {"version": FORMAT_VERSION, "known": baseline}
    text = json.dumps(document, indent=2) + "\n" if path.suffix == ".json" else yaml.dump(document, sort_keys=False)
    try:
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise GateError(f"cannot write {path}: {error.strerror}") from None


def apply_baseline(run: Run, baseline: Baseline) -> None:
    """Mark the findings that are known, and list the entries that no longer fail."""
    run.stale = _stale(run, baseline)
    for position, outcome in enumerate(run.outcomes):
        known = baseline.get(outcome.id, [])
        evidence = tuple(replace(item, known=item.finding.rule in known) for item in outcome.evidence)
        run.outcomes[position] = replace(outcome, evidence=evidence)


def updated_baseline(run: Run, old: Baseline) -> Baseline:
    """The run's failures, and the old entries whose scenarios it did not judge."""
    entries = {(scenario, rule) for scenario, rules in old.items() for rule in rules} - set(_stale(run, old))
    entries |= {(outcome.id, item.finding.rule) for outcome in run.outcomes for item in outcome.failures(run.threshold)}
    baseline: Baseline = {}
    for scenario, rule in sorted(entries):
        baseline.setdefault(scenario, []).append(rule)
    return baseline


def _stale(run: Run, baseline: Baseline) -> list[tuple[str, str]]:
    """A scenario that was not judged in full has not shown that anything is fixed."""
    return [
        (outcome.id, rule)
        for outcome in run.outcomes
        for rule in baseline.get(outcome.id, [])
        if outcome.reason is None and all(item.finding.rule != rule for item in outcome.failures(run.threshold))
    ]
