"""Exit statuses, and how a command says that it could not do its job."""

from collections.abc import Generator
from contextlib import contextmanager

import click

STATUS = {"pass": 0, "fail": 1, "incomplete": 2}


class CliError(click.ClickException):
    """Prints one line, without a traceback, and exits with status 2."""

    exit_code = 2


@contextmanager
def failing_on(kind: type[Exception], context: str = "") -> Generator[None]:
    """Turn an exception of this `kind` into a CliError that reads "context: reason"."""
    try:
        yield
    except kind as error:
        reason = (isinstance(error, OSError) and error.strerror) or str(error)
        raise CliError(f"{context}: {reason}" if context else reason) from None
