"""Reads a test's JSON report back, as far as the page needs it. Reports from earlier releases have fewer keys."""

from dataclasses import replace

import msgspec

from ....gate import Evidence, Outcome, Run, Signature, Verdict
from ....validator import Finding, Level
from ..text import REPORT_VERSION


class ReportError(ValueError):
    """A file is a test's report, but cannot be read."""


class _Finding(msgspec.Struct):
    rule: str
    level: Level
    message: str
    excerpt: str | None = None
    fix: str | None = None
    stream: bool | None = None
    curl: str | None = None
    known: bool = False
    repeated: bool = False
    part: str | None = None
    change: str | None = None


class _Scenario(msgspec.Struct):
    id: str
    verdict: Verdict
    findings: list[_Finding]
    reason: str | None = None


class _Stale(msgspec.Struct):
    scenario: str
    rule: str


class _Summary(msgspec.Struct):
    result: str
    url: str
    model: str
    puppet: str | None = None
    like: bool = False
    stale: list[_Stale] = []
    not_offered: dict[str, str] = {}
    adapted: list[str] = []
    deterministic: bool | None = None
    notes: list[str] = []
    stopped: str | None = None


class _Report(msgspec.Struct):
    scenarios: list[_Scenario]
    summary: _Summary
    version: int = REPORT_VERSION


def run_from_json(document: object) -> Run:
    """Rebuild a run from its JSON report. Raises ReportError."""
    try:
        report = msgspec.convert(document, _Report)
    except msgspec.ValidationError as error:
        raise ReportError(str(error)) from None
    if report.version > REPORT_VERSION:
        raise ReportError(f"it is in format {report.version}; upgrade wirelint to read it")
    summary, outcomes = report.summary, [_outcome(scenario) for scenario in report.scenarios]
    run = Run(
        summary.url,
        summary.model,
        _threshold(outcomes),
        outcomes,
        absent=summary.not_offered,
        adapted=summary.adapted,
        deterministic=summary.deterministic,
        puppet=summary.puppet,
        like=summary.like,
        stale=[(entry.scenario, Signature(entry.rule)) for entry in summary.stale],
        notes=summary.notes,
        stopped=summary.stopped,
    )
    return run if run.result == summary.result else replace(run, fail_on=None)


def _outcome(scenario: _Scenario) -> Outcome:
    return Outcome(scenario.id, "", scenario.verdict, tuple(map(_evidence, scenario.findings)), scenario.reason)


def _evidence(one: _Finding) -> Evidence:
    finding = Finding(one.rule, one.level, one.message, excerpt=one.excerpt, fix=one.fix)
    return Evidence(finding, None, one.stream, one.curl, one.known, one.part, one.change, repeated=one.repeated)


def _threshold(outcomes: list[Outcome]) -> Level:
    """Infer --fail-on, which a report does not record, as the highest level that explains all of its failures."""
    failed = [outcome for outcome in outcomes if outcome.verdict is Verdict.FAIL]
    fitting = (level for level in reversed(Level) if all(outcome.failures(level) for outcome in failed))
    return next(fitting, Level.ERROR)
