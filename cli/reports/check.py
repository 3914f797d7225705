"""The reports of `wirelint check`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import click

from ...validator import Capture, Finding, Level, Policy, Result, check
from ...validator.captures import redactor_for
from ...validator.findings import plain
from .ci import Case, as_junit, code, section
from .finding import Layout, finding_lines
from .progress import with_progress
from .summary import Summary
from .text import as_json, count_of, some_of, summary_lines, totals_line, verdict


@dataclass
class Checked:
    """The results of one `wirelint check`. `unreadable` describes each file or line that could not be read."""

    policy: Policy
    fail_on: Level | None
    captures: list[Capture] = field(default_factory=list[Capture])
    results: list[Result] = field(default_factory=list[Result])
    unreadable: list[str] = field(default_factory=list[str])
    summary: Summary = field(default_factory=Summary)

    @property
    def result(self) -> str:
        return overall_result(self.summary, self.fail_on, is_damaged=bool(self.unreadable))

    def with_client_sides(self) -> Iterator[tuple[Result, Result | None]]:
        """Each result, and for a translated exchange that of the client's side, checked in its own dialect."""
        for capture, result in zip(self.captures, self.results, strict=True):
            side = capture.client_side
            is_translated = side is not None and side.dialect != capture.dialect
            client = check(side, policy=self.policy) if side and is_translated else None
            yield result, client and redactor_for(capture).hide_in_result(client)


def overall_result(summary: Summary, fail_on: Level | None, *, is_damaged: bool) -> str:
    """Return pass, fail or incomplete. To pass, all input must be readable and some of it checked."""
    if summary.fails(fail_on):
        return "fail"
    return "incomplete" if is_damaged or summary.unchecked == summary.exchanges else "pass"


def _text(checked: Checked) -> str:
    lines: list[str] = []
    for result, client in checked.with_client_sides():
        if result.findings or client:
            lines.append(f"{click.style(plain(result.name), bold=True)}: {verdict(result)}")
            lines += (line for finding in result.findings for line in finding_lines(finding))
            lines += [_client_line(client), ""] if client else [""]
    return "\n".join([*lines, *map(plain, _remarks(checked)), *summary_lines(checked.summary)])


def _client_line(client: Result) -> str:
    rules = ", ".join(finding.rule for finding in client.findings)
    return f"as the client got it, in {plain(client.dialect or '')}: {verdict(client)}{rules and f' ({rules})'}"


def _json(checked: Checked) -> str:
    summary = checked.summary.to_json() | {"result": checked.result, "unreadable": checked.unreadable}
    sides = checked.with_client_sides()
    exchanges = [result.to_json() | ({"client_side": client.to_json()} if client else {}) for result, client in sides]
    return as_json(exchanges=exchanges, summary=summary)


def _junit(checked: Checked) -> str:
    cases = [_case(result, checked.fail_on) for result in checked.results]
    cases += [Case("input", f"unreadable {number}", error=why) for number, why in enumerate(checked.unreadable, 1)]
    return as_junit(cases)


def _markdown(checked: Checked) -> str:
    by_rule: dict[str, list[tuple[Finding, Result]]] = {}
    for result in checked.results:
        for finding in result.findings:
            by_rule.setdefault(finding.rule, []).append((finding, result))
    lines = [f"## wirelint: {checked.result}", "", f"{totals_line(checked.summary)}.", ""]
    for (finding, first), *others in sorted(by_rule.values(), key=lambda seen: seen[0][0].level.rank):
        lines += section(finding, code(first.name) + (f" and {len(others):,} more" if others else ""))
    return "\n".join([*lines, *(f"- {code(item)}" for item in [*checked.unreadable, *_remarks(checked)])]).rstrip()


def _html(checked: Checked) -> str:
    # Imported here, so that other formats start faster.
    from ...inspector import Entry, standalone_page

    pairs = with_progress(list(zip(checked.captures, checked.results, strict=True)), "Writing the page")
    entries = (Entry.of_saved(capture, checked.policy, result) for capture, result in pairs)
    title = f"check of {count_of(len(checked.results), 'exchange')}: {checked.result}"
    return standalone_page(entries, checked.policy, title, page_notes(checked))


def page_notes(checked: Checked) -> list[str]:
    """The notes for the top of the inspector's page."""
    return [*_remarks(checked), *checked.unreadable]


def _case(result: Result, fail_on: Level | None) -> Case:
    failures = [finding for finding in result.findings if fail_on and finding.level.reaches(fail_on)]
    details = [line for finding in result.findings for line in finding_lines(finding, Layout.CI)]
    return Case(result.dialect or "unknown", result.name, failures, details, result.unchecked)


def _remarks(checked: Checked) -> Iterator[str]:
    """What the run could not judge."""
    for reason in dict.fromkeys(result.unchecked for result in checked.results if result.unchecked):
        yield f"not checked: {some_of([one.name for one in checked.results if one.unchecked == reason])}: {reason}"
    if not_applied := dict.fromkeys(rule for result in checked.results for rule in result.not_applied):
        rules = count_of(len(not_applied), "rule")
        yield f"not applied: {rules} that need the request (give it with --request): {', '.join(not_applied)}"
    if any(capture.caveats.is_excerpt for capture in checked.captures):
        yield "not applied to an excerpt: the rules that need the whole reply, such as those on its start and end"
    if checked.unreadable:
        yield f"unreadable: {len(checked.unreadable):,} of the input's files or entries"


CHECK_FORMATS: dict[str, Callable[[Checked], str]] = {
    "text": _text,
    "json": _json,
    "junit": _junit,
    "markdown": _markdown,
    "html": _html,
}
