"""The gate's report for a terminal: failures first, grouped by cause, and the result on the last line."""

from collections.abc import Iterator
from dataclasses import dataclass

import click

from ....gate import Evidence, Outcome, Run, Verdict
from ....validator import Level
from ....validator.rules import plain
from ..finding import Layout, finding_lines, worst_first
from ..text import count_of, some_of

_COLOURS = {"pass": "green", "fail": "red", "unsupported": "yellow", "inconclusive": "yellow", "incomplete": "yellow"}
_NAMED_SCENARIOS = 6


@dataclass(frozen=True)
class Cause:
    """One rule at one level, with each scenario that it fired in. `example` is the shortest to reproduce."""

    example: Evidence
    seen: list[tuple[Outcome, Evidence]]

    @property
    def places(self) -> str:
        modes = {item.stream for _, item in self.seen} - {None}
        how = "streamed and not" if len(modes) > 1 else "streamed" if True in modes else "not streamed"
        example_first = sorted(self.seen, key=lambda seen: seen[1] is not self.example)
        ids = list(dict.fromkeys(outcome.id for outcome, _ in example_first))
        return some_of(ids, _NAMED_SCENARIOS) + (f" ({how})" if modes else "")


def causes(run: Run, *, known: bool) -> list[Cause]:
    groups: dict[tuple[Level, str], list[tuple[Outcome, Evidence]]] = {}
    for outcome in run.outcomes:
        for item in outcome.evidence:
            if item.known == known:
                groups.setdefault((item.finding.level, item.finding.rule), []).append((outcome, item))
    ordered = sorted(groups.items(), key=lambda group: worst_first(group[0][0]))
    return [Cause(min((item for _, item in seen), key=_effort), seen) for _, seen in ordered]


def skips(run: Run) -> dict[tuple[Verdict, str], list[str]]:
    """The scenarios that were not judged, by verdict and reason."""
    groups: dict[tuple[Verdict, str], list[str]] = {}
    for outcome in run.outcomes:
        if outcome.verdict in (Verdict.UNSUPPORTED, Verdict.INCONCLUSIVE):
            groups.setdefault((outcome.verdict, outcome.reason or ""), []).append(outcome.id)
    return groups


def remarks(run: Run) -> Iterator[str]:
    """What a reader needs to know about the run as a whole."""
    for scenario, rule in run.stale:
        yield f"stale: {scenario} no longer fails {rule}; remove it from the baseline"
    for dialect, reason in run.absent.items():
        yield f"not offered: {dialect} ({reason})"
    if run.adapted:
        yield f"adapted: the server refuses {', '.join(run.adapted)}"
    if run.deterministic is False:
        yield "The server's replies vary, so twins were compared only in what must still agree."
    if run.stopped:
        yield f"stopped: {run.stopped}"
    spent = run.spent
    tokens = f"{spent['input_tokens']:,} input and {spent['output_tokens']:,} output tokens"
    yield f"{run.model} at {run.url}: {count_of(spent['requests'], 'request')}, {tokens}"


def tally(run: Run) -> str:
    counts, known = run.verdicts, run.summary()["known"]
    groups = {
        "failed": counts[Verdict.FAIL] - known,
        "known to fail": known,
        "passed": counts[Verdict.PASS],
        "unsupported": counts[Verdict.UNSUPPORTED],
        "inconclusive": counts[Verdict.INCONCLUSIVE],
    }
    return ", ".join(f"{number} {label}" for label, number in groups.items() if number)


def result_line(run: Run) -> str:
    return f"{click.style(run.result.upper(), fg=_COLOURS[run.result], bold=True)}: {tally(run)}"


def progress_line(outcome: Outcome, done: int, total: int) -> str:
    verdict = click.style(f"{outcome.verdict:<12}", fg=_COLOURS[outcome.verdict])
    broken = dict.fromkeys(item.finding.rule for item in outcome.evidence if item.finding.level is not Level.NOTE)
    reason = outcome.reason if outcome.verdict is not Verdict.FAIL else None
    detail = click.style(plain("; ".join(filter(None, [reason, ", ".join(broken)]))), dim=True)
    return f"[{done:>{len(str(total))}}/{total}] {verdict} {outcome.id}  {detail}".rstrip()


def run_as_text(run: Run) -> str:
    lines: list[str] = []
    for cause in causes(run, known=False):
        lines += [*finding_lines(cause.example.finding, Layout.GATE, places=cause.places, curl=cause.example.curl), ""]
    lines += [f"known: {cause.example.finding.rule} in {cause.places}" for cause in causes(run, known=True)]
    for (verdict, reason), ids in skips(run).items():
        lines.append(f"{click.style(verdict, fg=_COLOURS[verdict])}: {', '.join(ids)}: {plain(reason)}")
    return "\n".join([*lines, *map(plain, remarks(run)), result_line(run)])


def _effort(item: Evidence) -> float:
    return len(item.curl) if item.curl else float("inf")
