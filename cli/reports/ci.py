"""The parts of reports for CI: JUnit XML, and Markdown for a job summary. Text from the wire stays text in both."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from xml.etree import ElementTree

from ...validator import Finding, rules
from ...validator.findings import plain
from .finding import Layout, finding_lines


@dataclass(frozen=True)
class Case:
    """A scenario or an exchange as a JUnit test case. `skipped` says why it neither passed nor failed."""

    suite: str
    name: str
    failures: Sequence[Finding] = ()
    details: Sequence[str] = ()
    skipped: str | None = None
    error: str | None = None
    seconds: float = 0.0


def as_junit(cases: Iterable[Case]) -> str:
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
    element, details = ElementTree.Element("testcase", attributes), "\n".join(case.details)
    if case.failures:
        first = case.failures[0]
        ElementTree.SubElement(element, "failure", type=first.rule, message=plain(first.message)).text = details
        return element
    if reason := case.error or case.skipped:
        ElementTree.SubElement(element, "error" if case.error else "skipped", message=plain(reason))
    if details:
        ElementTree.SubElement(element, "system-out").text = details
    return element


def section(finding: Finding, places: str, curl: str | None = None) -> list[str]:
    # Each line of the block starts with wirelint's own words, so none can close the fence.
    block = ["```", *finding_lines(finding, Layout.CI, curl=curl), "```"]
    return [f"### {finding.level}: `{finding.rule}`", "", f"In {places}. {rules()[finding.rule].why}", "", *block, ""]


def code(text: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {plain(text)} {fence}"
