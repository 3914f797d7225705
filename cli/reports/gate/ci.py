"""The gate's reports for CI."""

from ....gate import Outcome, Run
from ....validator import Level
from ..ci import Case, as_junit, code, section
from ..finding import Layout, finding_lines
from .text import causes, closing_lines, failing_scripts, result_words, skips, tally


def run_as_junit(run: Run) -> str:
    cases = [_scenario_case(outcome, run.threshold) for outcome in run.outcomes]
    cases += [Case(dialect, dialect, skipped=f"not offered: {reason}") for dialect, reason in run.absent.items()]
    if run.stopped or run.result == "incomplete":
        cases.append(Case("run", "complete", error=run.stopped or "no scenario could be judged"))
    return as_junit(cases)


def run_as_markdown(run: Run) -> str:
    lines = [f"## wirelint: {result_words(run)}", "", f"{tally(run)}.", ""]
    for cause in causes(run, known=False):
        lines += section(cause.example.finding, cause.places, cause.example.curl)
    if scripts := failing_scripts(run):  # Each line is indented or is a key, so none can close the fence.
        lines += ["### The smallest generated scripts that fail", "", "```yaml", scripts.rstrip(), "```", ""]
    items = [f"known: {code(cause.name)} in {cause.places}" for cause in causes(run, known=True)]
    items += [f"{verdict}: {', '.join(ids)}: {code(reason)}" for (verdict, reason), ids in skips(run).items()]
    return "\n".join([*lines, *(f"- {item}" for item in [*items, *map(code, closing_lines(run))])])


def _scenario_case(outcome: Outcome, threshold: Level) -> Case:
    details = [line for item in outcome.evidence for line in finding_lines(item.finding, Layout.CI, curl=item.curl)]
    known = ", ".join(dict.fromkeys(item.finding.rule for item in outcome.failures(threshold)))
    skipped = f"known to fail: {known}" if known else outcome.reason and f"{outcome.verdict}: {outcome.reason}"
    failures = [item.finding for item in outcome.new_failures(threshold)]
    return Case(outcome.id.partition("/")[0], outcome.id, failures, details, skipped, seconds=outcome.seconds)
