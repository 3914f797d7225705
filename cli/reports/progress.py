"""Progress through a long list, on standard error. A short run shows none."""

import sys
import time
from collections.abc import Iterator, Sequence
from typing import TypeVar

import click

Item = TypeVar("Item")

_SECONDS_BEFORE_THE_FIRST = 1.0


def with_progress(items: Sequence[Item], label: str) -> Iterator[Item]:
    """Yield the items and show progress: one overwritten line on a terminal, else a new line every few seconds."""
    on_terminal = sys.stderr.isatty()
    due, line = time.monotonic() + _SECONDS_BEFORE_THE_FIRST, ""
    for done, item in enumerate(items):
        if time.monotonic() >= due:
            due, line = time.monotonic() + (0.1 if on_terminal else 5), f"{label}: {done:,} of {len(items):,}"
            click.echo(f"\r{line}" if on_terminal else line, nl=not on_terminal, err=True)
        yield item
    if on_terminal and line:
        click.echo(f"\r{' ' * len(line)}\r", nl=False, err=True)
