"""The gate's report for a terminal: failures first, grouped by cause, and the result on the last line."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum, auto
from itertools import groupby

import click

from ....gate import Evidence, Outcome, Run, Signature, Verdict
from ....puppet import scripts_as_yaml
from ....validator import Level, rules
from ....validator.findings import Impact, plain
from ....validator.protocol import Json
from ..finding import Layout, finding_lines, level_word
from ..text import count_of, some_of

_COLOURS = {"pass": "green", "fail": "red"}
_NAMED_SCENARIOS = 6


class Harm(IntEnum):
    """What a cause does to users, the worst first."""

    OUTPUT = auto()
    CLIENTS = auto()
    OTHER = auto()
    FIELD = auto()  # A field is missing, and no client is known to mind.


@dataclass(frozen=True)
class Cause:
    """The findings that share a rule, level, part and change, each with its scenario.

    `example` is the one with the shortest curl command.
    """

    example: Evidence
    seen: list[tuple[Outcome, Evidence]]

    @property
    def name(self) -> str:
        return plain(str(self.example.signature.cause))

    @property
    def outcome(self) -> Outcome:
        """The scenario in which the example counts. Its exchange may bear the name of another."""
        return next(outcome for outcome, item in self.seen if item is self.example)

    @property
    def harm(self) -> Harm:
        finding = self.example.finding
        if (rule := rules().get(finding.rule)) and rule.spoils_output:
            return Harm.OUTPUT
        if any(one.outcome is not Impact.OK for _, item in self.seen for one in item.finding.clients):
            return Harm.CLIENTS
        return Harm.FIELD if finding.field and finding.rule.endswith("-missing") else Harm.OTHER

    @property
    def places(self) -> str:
        modes = {item.stream for _, item in self.seen} - {None}
        how = "streamed and not" if len(modes) > 1 else "streamed" if True in modes else "not streamed"
        example_first = sorted(self.seen, key=lambda seen: seen[1] is not self.example)
        ids = list(dict.fromkeys(outcome.id for outcome, _ in example_first))
        return some_of(ids, _NAMED_SCENARIOS) + (f" ({how})" if modes else "")


def causes(run: Run, *, known: bool) -> list[Cause]:
    """Group the run's known or new findings by cause, the worst first.

    What this run added to the baseline counts as new, so that its evidence is shown.
    """
    groups: dict[tuple[Level, Signature], list[tuple[Outcome, Evidence]]] = {}
    for outcome in run.outcomes:
        for item in outcome.evidence:
            if (item.known and not item.added) == known:
                groups.setdefault((item.finding.level, item.signature.cause), []).append((outcome, item))
    found = (Cause(min((item for _, item in seen), key=_effort), seen) for seen in groups.values())
    return sorted(found, key=lambda cause: (cause.example.finding.level.rank, cause.harm))


def failing_scripts(run: Run) -> str:
    """The generated scripts that fail the run, as a scripts file. YAML escapes anything unprintable."""
    scripts: Json = {}
    for item in (item for outcome in run.outcomes for item in outcome.new_failures(run.threshold)):
        for name, entry in (item.script or {}).items():
            scripts.setdefault(name, {"summary": plain(f"{item.finding.rule}: {item.finding.message}"), **entry})
    return scripts_as_yaml(scripts) if scripts else ""


def skips(run: Run) -> dict[tuple[str, str], list[str]]:
    """The scenarios that were not fully judged, by verdict and reason. Those that also failed are included."""
    groups: dict[tuple[str, str], list[str]] = {}
    for outcome in run.outcomes:
        if outcome.reason:
            verdict = "not judged in full" if outcome.verdict is Verdict.FAIL else outcome.verdict
            groups.setdefault((verdict, outcome.reason), []).append(outcome.id)
    return groups


def closing_lines(run: Run) -> Iterator[str]:
    """The remarks, and what the HTML report shows in sections of its own."""
    for scenario, signature in run.stale:
        yield f"stale: {scenario} no longer fails {signature}; remove it from the baseline"
    if run.need_puppet:
        yield f"not run without a puppet: {count_of(len(run.need_puppet), 'scenario')}; `wirelint puppet` makes one"
    if run.stopped:
        yield f"stopped: {run.stopped}"
    yield from remarks(run)


def remarks(run: Run) -> Iterator[str]:
    """What a reader needs to know about the run as a whole."""
    if added := sum(item.added for outcome in run.outcomes for item in outcome.evidence):
        yield f"baseline: added {count_of(added, 'finding')}"
    for change in run.baseline_changes:
        yield f"baseline: {change}"
    for dialect, reason in run.absent.items():
        yield f"not offered: {dialect} ({reason})"
    if run.puppet:
        kind = f"puppet like {run.puppet}" if run.like else f"{run.puppet} puppet"
        yield f"The model is a {kind}, so replies were compared with its scripts, and prompts with its template."
    if run.adapted:
        yield f"adapted: the server refuses {', '.join(run.adapted)}"
    if run.deterministic is False:
        yield "The server's replies vary, so streams and bodies were compared only in what must still agree."
    yield from run.notes
    if spent := run.spent:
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
    text = ", ".join(f"{number} {label}" for label, number in groups.items() if number) or "nothing was tested"
    return f"{text}; not offered, so not tested: {', '.join(run.absent)}" if run.absent else text


def result_words(run: Run) -> str:
    """The run's result for display. A pass is "partial" if the server does not offer every dialect."""
    return "partial pass" if run.result == "pass" and run.absent else run.result


def result_line(run: Run) -> str:
    words = result_words(run)
    return f"{click.style(words.upper(), fg=_COLOURS.get(words, 'yellow'), bold=True)}: {tally(run)}"


def progress_line(outcome: Outcome, done: int, total: int) -> str:
    verdict = click.style(f"{outcome.verdict:<12}", fg=_COLOURS.get(outcome.verdict, "yellow"))
    broken = dict.fromkeys(item.finding.rule for item in outcome.evidence if item.finding.level is not Level.NOTE)
    reason = outcome.reason if outcome.verdict is not Verdict.FAIL else None
    detail = click.style(plain("; ".join(filter(None, [reason, ", ".join(broken)]))), dim=True)
    return f"[{done:>{len(str(total))}}/{total}] {verdict} {outcome.id}  {detail}".rstrip()


def run_as_text(run: Run) -> str:
    lines: list[str] = []
    for (_, harm), group in groupby(causes(run, known=False), lambda one: (one.example.finding.level, one.harm)):
        alike = list(group)
        if harm is Harm.FIELD and len(alike) > 1:
            lines += _missing_fields(alike)
            continue
        for one in alike:
            lines += [*finding_lines(one.example.finding, Layout.GATE, places=one.places, curl=one.example.curl), ""]
    if scripts := failing_scripts(run):
        lines += ["The smallest generated scripts that fail. Save them in a file for --scripts:", "", scripts]
    lines += [f"known: {cause.name} in {cause.places}" for cause in causes(run, known=True)]
    for (verdict, reason), ids in skips(run).items():
        lines.append(f"{click.style(verdict, fg='yellow')}: {', '.join(ids)}: {plain(reason)}")
    return "\n".join([*lines, *map(plain, closing_lines(run)), result_line(run)])


def _missing_fields(group: list[Cause]) -> Iterator[str]:
    yield f"{level_word(group[0].example.finding.level)}: missing fields"
    for cause in group:
        yield f"    {click.style(cause.example.finding.rule, bold=True)}: {plain(cause.example.finding.message)}"
        yield f"        in: {cause.places}"
    yield ""


def _effort(item: Evidence) -> float:
    return len(item.curl) if item.curl else float("inf")
