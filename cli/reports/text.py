"""Findings as text for a terminal, and as JSON."""

import json
from collections.abc import Iterator

import click

from ...validator import Finding, Level, Result, rules
from ...validator.protocol import Json
from ...validator.rules import plain
from .clients import brief_client_lines
from .summary import Summary

REPORT_VERSION = 1

_COLOURS = {Level.ERROR: "red", Level.WARNING: "yellow", Level.NOTE: "cyan"}


def level_word(level: Level) -> str:
    return click.style(level.value, fg=_COLOURS[level], bold=True)


def count_of(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def some_of(names: list[str], most: int = 3) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def verdict(result: Result) -> str:
    if result.unchecked:
        return click.style(f"not checked: {plain(result.unchecked)}", dim=True)
    levels = [finding.level for finding in result.findings]
    counts = [click.style(count_of(levels.count(at), at.value), fg=_COLOURS[at]) for at in _COLOURS if at in levels]
    return ", ".join(counts) or click.style("clean", fg="green")


def finding_lines(finding: Finding, *, repaired: bool = False) -> Iterator[str]:
    place = f" at event {finding.event}" if finding.event else ""
    times = f" ({finding.count:,} times)" if finding.count > 1 else ""
    rule = click.style(finding.rule, bold=True)
    yield f"  {level_word(finding.level)}: {rule}{place}{times}: {plain(finding.message)}"
    if finding.excerpt and finding.level is not Level.NOTE:
        yield click.style(f"      | {plain(finding.excerpt)}", dim=True)
    if finding.level is not Level.NOTE and finding.rule in rules():
        yield f"      why: {rules()[finding.rule].why}"
    if finding.level is not Level.NOTE or finding.audience:
        yield from clients_of(finding, "      ")
    if finding.repair:
        yield f"      {'repaired' if repaired else 'repair'}: {finding.repair}"


def clients_of(finding: Finding, indent: str) -> Iterator[str]:
    for number, line in enumerate(brief_client_lines(finding.clients)):
        yield f"{indent}{'         ' if number else 'clients: '}{line}"


def summary_lines(summary: Summary) -> Iterator[str]:
    if summary.exchanges > 1:
        for (level, rule), exchanges in summary.by_rule():
            yield f"{exchanges:>7,}  {level_word(level)}{' ' * (8 - len(level))} {rule}"
    groups = {f"with {level.value}s": summary.worst[level] for level in _COLOURS}
    groups = {"clean": summary.clean, **groups, "not checked": summary.unchecked}
    parts = [f"{number:,} {label}" for label, number in groups.items() if number]
    yield count_of(summary.exchanges, "exchange") + (f": {', '.join(parts)}" if parts else "")


def as_json(**sections: object) -> str:
    report: Json = {"version": REPORT_VERSION, **sections}
    return json.dumps(report, indent=2)
