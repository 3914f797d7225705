"""Where reports go: the nth `--format` to the nth `--output`, or else to standard output."""

import os
from collections.abc import Callable, Iterable
from itertools import zip_longest
from pathlib import Path

import click

from ..errors import CliError, failing_on
from .policy import Command


def output_options(formats: Iterable[str]) -> Callable[[Command], Command]:
    """Add the --format and --output options, as `formats` and `outputs` for `planned_reports`."""
    choice = click.Choice(list(formats))
    format_ = click.option("--format", "formats", multiple=True, type=choice, help="May be repeated.  [default: text]")
    output = click.option(
        "--output", "outputs", multiple=True, metavar="FILE", help="Where the --format in the same place goes."
    )
    return lambda command: format_(output(command))


def planned_reports(formats: tuple[str, ...], outputs: tuple[str, ...]) -> list[tuple[str, str]]:
    """Pair each format with its destination. Paths are checked now, so that a bad one fails before the run."""
    formats = formats or ("text",)
    reports = list(zip_longest(formats, outputs, fillvalue="-"))
    if len(outputs) > len(formats) or len({path for _, path in reports}) < len(reports):
        raise CliError("each --format needs an --output of its own, except one that goes to standard output")
    for path in outputs:
        if path != "-":
            expect_writable(Path(path))
    return reports


def expect_writable(path: Path) -> None:
    if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise CliError(f"cannot write {path}: it is not a file in a folder that can be written to")


def write_output(text: str, path: str, *, is_text: bool = False) -> None:
    """Write a report to a file, or to stdout for `-`. Only text on stdout keeps its colours; all else is UTF-8."""
    if path == "-":
        click.echo(text if is_text else click.unstyle(text).encode(errors="backslashreplace"))
        return
    with failing_on(OSError, f"cannot write {path}"):
        Path(path).write_text(click.unstyle(text) + "\n", encoding="utf-8")
