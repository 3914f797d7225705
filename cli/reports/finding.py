"""How a finding is laid out, in every report that shows it as text."""

from collections.abc import Iterator
from enum import Enum

import click

from ...validator import Blame, Finding, Level, rules
from ...validator.findings import Safety, plain
from .clients import brief_client_lines

COLOURS = {Level.ERROR: "red", Level.WARNING: "yellow", Level.NOTE: "cyan"}


class Layout(Enum):
    """The kind of report that shows a finding. Each value is the indent of the first line and of the others."""

    EXCHANGE = "  ", "      "
    GATE = "", "    "
    CI = "", "  "


def level_word(level: Level) -> str:
    return click.style(level.value, fg=COLOURS[level], bold=True)


def finding_lines(
    finding: Finding,
    layout: Layout = Layout.EXCHANGE,
    *,
    repaired: bool = False,
    places: str | None = None,
    curl: str | None = None,
) -> list[str]:
    """Format a finding: headline, evidence, then advice. A note gets less, and CI only the fix and no colour."""
    (first, rest), is_note, is_exchange = layout.value, finding.level is Level.NOTE, layout is Layout.EXCHANGE
    place = f" at event {finding.event}" if finding.event else ""
    times = f" ({finding.count:,} times)" if finding.count > 1 and is_exchange else ""
    rule = click.style(finding.rule, bold=True)
    lines = [f"{first}{level_word(finding.level)}: {rule}{place}{times}: {plain(finding.message)}"]
    if finding.excerpt and not (is_note and is_exchange):
        lines.append(click.style(f"{rest}| {plain(finding.excerpt)}", dim=True))
    if places:
        lines.append(f"{rest}in: {places}")
    if is_note and layout is Layout.GATE:
        return lines
    lines += (rest + line for line in fix_lines(finding.fix))
    if layout is not Layout.CI:
        lines += (rest + line for line in _advice(finding, repaired))
    if curl:
        lines.append(rest + plain(curl))
    return list(map(click.unstyle, lines)) if layout is Layout.CI else lines


def fix_lines(fix: str | None) -> list[str]:
    return [f"{'' if number else 'fix:':<5}{plain(line)}" for number, line in enumerate(fix.split("\n") if fix else ())]


def _advice(finding: Finding, repaired: bool) -> Iterator[str]:
    if finding.level is not Level.NOTE and finding.rule in rules():
        yield f"why: {rules()[finding.rule].why}"
    if finding.level is not Level.NOTE or finding.audience:
        for number, line in enumerate(brief_client_lines(finding.clients, were_chosen=bool(finding.audience))):
            yield f"{'' if number else 'clients:':<9}{line}"
    if finding.blame in (Blame.CLIENT, Blame.MODEL):
        yield f"blame: the {finding.blame}"
    if finding.repair:
        yield f"{'repaired' if repaired else 'repair'}: {finding.repair}"
    elif finding.rule in rules() and rules()[finding.rule].safety is Safety.RESCUE:
        yield f"--mode rescue can: {rules()[finding.rule].repair}"
