"""`python -m scripts.clients`."""

import asyncio
import difflib
import re
import sys
from pathlib import Path

import click

from wirelint import specs
from wirelint.cli.errors import CliError
from wirelint.cli.options.files import read_exchanges
from wirelint.validator import rules
from wirelint.validator.findings.catalogue import Safety
from wirelint.validator.findings.clients import MEASUREMENTS

from . import specimens, tables
from .roster import DEFAULT_CACHE, CannotMeasure, install
from .stage import Cell, measure

_PAGE = Path(__file__).parents[2] / "docs/measurements/clients.md"
_TABLE_ON_PAGE = re.compile(r"(?<=<!-- `just clients` writes this table\. -->\n\n)(\|.*\n)+")


@click.command(context_settings={"help_option_names": ["-h", "--help"]})
@click.argument("files", nargs=-1, metavar="[FILE]...")
@click.option("--cache", type=click.Path(file_okay=False, path_type=Path), default=DEFAULT_CACHE, show_default=True)
@click.option("--check", is_flag=True, help="Write nothing, and fail if specs/clients.yaml is out of date.")
@click.option("--new", is_flag=True, help="Measure only the rules that specs/clients.yaml lacks, and keep the rest.")
def main(files: tuple[str, ...], cache: Path, check: bool, new: bool) -> None:
    """Replay each rule's faults into real clients, directly and through repair mode, and write specs/clients.yaml.

    With FILEs of captures, replay those instead, and fail if a client gets one wrong through repair mode.
    """
    try:
        cases = [specimens.of_case(capture) for path in files for capture in read_exchanges(path, None).captures]
        if not files:
            faulty = [one for one in specimens.of_rules() if not (new and tables.entry_in(_measured(), one.rule))]
            cases = [*specimens.controls(), *faulty]
        cells = asyncio.run(measure(cases, install(cache)))
        sys.exit(_report_cases(cells) if files else _record(cells, check_only=check, is_partial=new))
    except CannotMeasure as error:
        raise CliError(str(error)) from None


def _measured() -> str:
    return specs.read_text(MEASUREMENTS)


def _report_cases(cells: list[Cell]) -> int:
    misses = tables.misses(cells)
    click.echo("\n".join([tables.before_and_after(cells), *misses]))
    return 1 if misses else 0


def _record(cells: list[Cell], *, check_only: bool, is_partial: bool) -> int:
    controls = [cell for cell in cells if cell.specimen.rule is None]
    if wrong := [cell for cell in controls if not (cell.direct.is_right and cell.repaired.is_right)]:
        raise CannotMeasure(f"A client fails the control {wrong[0].specimen.capture.name!r}: {wrong[0].direct}")
    path, text = specs.ROOT / MEASUREMENTS, tables.as_yaml(cells, _measured() if is_partial else "")
    if check_only:
        changes = list(difflib.unified_diff(path.read_text("utf-8").splitlines(), text.splitlines(), lineterm=""))
        click.echo("\n".join(changes) or f"specs/{MEASUREMENTS} is up to date.")
        return 1 if changes else 0
    repairable = [cell for cell in cells if cell.specimen.rule and rules()[cell.specimen.rule].safety is Safety.SAFE]
    path.write_text(text, "utf-8")
    if not is_partial:  # The page's table counts every specimen.
        page = _PAGE.read_text("utf-8")
        _PAGE.write_text(_TABLE_ON_PAGE.sub(tables.before_and_after(repairable) + "\n", page), "utf-8")
    _report_cases(repairable)
    return 0


if __name__ == "__main__":
    main()
