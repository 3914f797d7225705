"""Exit statuses, and how a command says that it could not do its job."""

import click

STATUS = {"pass": 0, "fail": 1, "incomplete": 2}


class Failure(click.ClickException):
    """Prints one line, without a traceback, and exits with status 2."""

    exit_code = 2
