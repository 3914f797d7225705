"""Reads a test's JSON report back, as far as the page needs it. Reports from earlier releases have fewer keys."""

from dataclasses import replace

import msgspec

from ....gate import Evidence, Outcome, Run, Signature, Transcript, Verdict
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
    part: str | msgspec.UnsetType | None = msgspec.UNSET
    change: str | None = None
    twin: str | None = None


class _Scenario(msgspec.Struct):
    id: str
    verdict: Verdict
    findings: list[_Finding]
    reason: str | None = None
    client: Transcript | None = None


class _Stale(msgspec.Struct):
    scenario: str
    rule: str
    mode: str | None = None
    part: str | None = None
    change: str | None = None


class _Summary(msgspec.Struct):
    result: str
    url: str
    model: str
    puppet: str | None = None
    like: bool = False
    stale: list[_Stale] = []
    not_offered: dict[str, str] = {}
    need_puppet: list[str] = []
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
        need_puppet=summary.need_puppet,
        adapted=summary.adapted,
        deterministic=summary.deterministic,
        puppet=summary.puppet,
        like=summary.like,
        stale=[(one.scenario, Signature(one.rule, one.mode, one.part, one.change)) for one in summary.stale],
        notes=summary.notes,
        stopped=summary.stopped,
        has_parts=all(one.part is not msgspec.UNSET for scenario in report.scenarios for one in scenario.findings),
    )
    return run if run.result == summary.result else replace(run, fail_on=None)


def _outcome(scenario: _Scenario) -> Outcome:
    evidence = tuple(map(_evidence, scenario.findings))
    return Outcome(scenario.id, "", scenario.verdict, evidence, scenario.reason, transcript=scenario.client)


def _evidence(one: _Finding) -> Evidence:
    finding = Finding(one.rule, one.level, one.message, excerpt=one.excerpt, fix=one.fix)
    part = one.part if isinstance(one.part, str) else None
    return Evidence(
        finding, None, one.stream, one.curl, one.known, part, one.change, repeated=one.repeated, twin=one.twin
    )


def _threshold(outcomes: list[Outcome]) -> Level:
    """Infer --fail-on, which a report does not record, as the highest level that explains all of its failures."""
    failed = [outcome for outcome in outcomes if outcome.verdict is Verdict.FAIL]
    fitting = (level for level in reversed(Level) if all(outcome.failures(level) for outcome in failed))
    return next(fitting, Level.ERROR)
