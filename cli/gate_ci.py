"""Reports for CI: JUnit XML, and Markdown for a job summary. Text from the wire stays text in both."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from xml.etree import ElementTree

from ..gate.outcome import Outcome, Run
from ..validator import Finding, Level, Result, rules
from .gate_text import causes, remarks, skips, tally
from .report import plain


@dataclass(frozen=True)
class Case:
    """A scenario or an exchange, as a test. `skipped` says why it neither passed nor failed."""

    suite: str
    name: str
    failures: Sequence[Finding] = ()
    details: Sequence[str] = ()
    skipped: str | None = None
    error: str | None = None
    seconds: float = 0.0


def run_as_junit(run: Run) -> str:
    cases = [_scenario_case(outcome, run.threshold) for outcome in run.outcomes]
    if run.result == "incomplete":
        cases.append(Case("run", "complete", error=run.stopped or "no scenario could be judged"))
    return _junit(cases)


def results_as_junit(results: Iterable[Result], threshold: Level) -> str:
    """The exchanges that `wirelint check` has read."""
    return _junit(
        Case(
            result.dialect or "unknown",
            result.name,
            [finding for finding in result.findings if finding.level.reaches(threshold)],
            [line for finding in result.findings for line in _details(finding)],
            result.unchecked,
        )
        for result in results
    )


def run_as_markdown(run: Run) -> str:
    lines = [f"## wirelint: {run.result}", "", f"{tally(run)}.", ""]
    for cause in causes(run, known=False):
        lines += _section(cause.example.finding, cause.places, cause.example.curl)
    items = [f"known: `{cause.example.finding.rule}` in {cause.places}" for cause in causes(run, known=True)]
    items += [f"{verdict}: {', '.join(ids)}: {_code(reason)}" for (verdict, reason), ids in skips(run).items()]
    return "\n".join([*lines, *(f"- {item}" for item in [*items, *map(_code, remarks(run))])])


def results_as_markdown(results: Sequence[Result], *, failed: bool) -> str:
    """The exchanges that `wirelint check` has read."""
    groups: dict[str, list[tuple[Finding, Result]]] = {}
    for result in results:
        for finding in result.findings:
            groups.setdefault(finding.rule, []).append((finding, result))
    clean = sum(not (result.findings or result.unchecked) for result in results)
    lines = [
        f"## wirelint: {'fail' if failed else 'pass'}",
        "",
        f"{clean:,} of {len(results):,} exchanges are clean.",
        "",
    ]
    for (finding, first), *others in sorted(groups.values(), key=lambda seen: -list(Level).index(seen[0][0].level)):
        lines += _section(finding, _code(first.name) + (f" and {len(others):,} more" if others else ""))
    return "\n".join(lines).rstrip()


def _scenario_case(outcome: Outcome, threshold: Level) -> Case:
    details = [line for item in outcome.evidence for line in _details(item.finding, item.curl)]
    known = ", ".join(dict.fromkeys(item.finding.rule for item in outcome.failures(threshold)))
    skipped = f"known to fail: {known}" if known else outcome.reason and f"{outcome.verdict}: {outcome.reason}"
    failures = [item.finding for item in outcome.new_failures(threshold)]
    return Case(outcome.id.partition("/")[0], outcome.id, failures, details, skipped, seconds=outcome.seconds)


def _details(finding: Finding, curl: str | None = None) -> Iterator[str]:
    place = f" at event {finding.event}" if finding.event else ""
    yield f"{finding.level}: {finding.rule}{place}: {finding.message}"
    if finding.excerpt:
        yield f"  | {finding.excerpt}"
    if curl:
        yield f"  {curl}"


def _junit(cases: Iterable[Case]) -> str:
    root = ElementTree.Element("testsuites", name="wirelint")
    for name, members in groupby(sorted(cases, key=lambda case: case.suite), lambda case: case.suite):
        suite = ElementTree.SubElement(root, "testsuite", name=plain(f"wirelint.{name}"))
        suite.extend([_test_case(case) for case in members])
    for element in [root, *root]:
        for key, tag in {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}.items():
            element.set(key, str(len(list(element.iter(tag)))))
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="us-ascii", xml_declaration=True).decode()


def _test_case(case: Case) -> ElementTree.Element:
    attributes = {"classname": plain(f"wirelint.{case.suite}"), "name": plain(case.name), "time": f"{case.seconds:.3f}"}
    element, details = ElementTree.Element("testcase", attributes), "\n".join(map(plain, case.details))
    if case.failures:
        first = case.failures[0]
        ElementTree.SubElement(element, "failure", type=first.rule, message=plain(first.message)).text = details
        return element
    if reason := case.error or case.skipped:
        ElementTree.SubElement(element, "error" if case.error else "skipped", message=plain(reason))
    if details:
        ElementTree.SubElement(element, "system-out").text = details
    return element


def _section(finding: Finding, places: str, curl: str | None = None) -> list[str]:
    # Each line of the block starts with words of the gate's own, so none can close the fence.
    block = ["```", *map(plain, _details(finding, curl)), "```"]
    return [f"### {finding.level}: `{finding.rule}`", "", f"In {places}. {rules()[finding.rule].why}", "", *block, ""]


def _code(text: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {plain(text)} {fence}"
