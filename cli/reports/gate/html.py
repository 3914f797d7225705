"""The gate's report as the inspector's page: each scenario's exchanges, with the findings that count against it."""

from collections.abc import Iterator
from dataclasses import replace

import click
from yarl import URL

from ....gate import Outcome, Run
from ....inspector import Entry, standalone_page
from ....validator import Result, check
from .text import remarks, result_line


def run_as_html(run: Run) -> str:
    server = str(URL(run.url).origin()) if run.url else ""
    shown: set[str] = set()
    entries = (entry for outcome in run.outcomes for entry in _entries(outcome, run, server, shown))
    notes = [click.unstyle(line) for line in (result_line(run), *remarks(run))]
    return standalone_page(entries, run.policy, f"test of {run.model} at {run.url}" if run.url else "test", notes)


def _entries(outcome: Outcome, run: Run, server: str, shown: set[str]) -> Iterator[Entry]:
    """A scenario's entries. An exchange that another has already `shown` is repeated only if it has a finding."""
    is_known = outcome.failures(run.threshold) and not outcome.new_failures(run.threshold)
    scenario = outcome.id, "known failure" if is_known else outcome.verdict.value
    levels = {item.finding.rule: item.finding.level for item in outcome.evidence}
    names = [capture.name for capture in outcome.captures]
    loose = tuple(item.finding for item in outcome.evidence if item.exchange not in names)
    if loose or outcome.reason or shown.issuperset(names):
        result = Result(outcome.id, None, loose, unchecked=outcome.reason)
        yield Entry(result, None, scenario=scenario, remark=outcome.summary)
    for capture in outcome.captures:
        # Evidence names only the first exchange that earned a finding, and leaves out what the scenario provokes.
        result = check(capture, policy=run.policy)
        checked = {f.rule: replace(f, level=levels[f.rule]) for f in result.findings if f.rule in levels}
        own = [item.finding for item in outcome.evidence if item.exchange == capture.name]
        found = (*(finding for finding in own if finding.rule not in checked), *checked.values())
        if found or capture.name not in shown:
            entry = Entry.of_saved(capture, run.policy, replace(result, findings=found))
            yield replace(entry, server=server, scenario=scenario)
        shown.add(capture.name)
