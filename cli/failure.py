"""How a command says that it could not do its job."""

import click


class Failure(click.ClickException):
    """Prints one line, without a traceback, and exits with status 2."""

    exit_code = 2
