"""`wirelint repair`."""

import sys

import click

from ..validator import Level, Policy, Response, repair
from ..validator.summary import Summary
from .files import read_exchanges, read_request
from .options import rule_options
from .report import finding_lines, summary_lines


@click.command("repair")
@click.argument("file")
@click.option("--request", metavar="FILE", help="The request's JSON body, for a file that holds only a response.")
@rule_options
def command(file: str, request: str | None, policy: Policy, fail_on: Level | None) -> None:
    """Write saved exchanges as repair mode would deliver them.

    FILE is as for `check`. The same format goes to standard output, and what was found to standard error. The
    exit status tells of the findings in FILE, repaired or not.
    """
    source = read_exchanges(file, read_request(request))
    summary = Summary()
    for capture in source.captures:
        repaired, result = repair(capture, policy=policy)
        summary.add(result)
        sys.stdout.buffer.write(_as_saved(repaired.response) if source.is_bare else repaired.to_line())
        sys.stdout.buffer.flush()
        for finding in result.findings if len(source.captures) == 1 else ():
            click.echo("\n".join(finding_lines(finding, repaired=True)), err=True)
    click.echo("\n".join(summary_lines(summary)), err=True)
    sys.exit(1 if summary.fails(fail_on) else 0)


def _as_saved(response: Response) -> bytes:
    if response.headers is None:
        return response.body
    lines = [f"HTTP/1.1 {response.status}", *(f"{key}: {value}" for key, value in response.headers.items())]
    return "\r\n".join([*lines, "", ""]).encode("latin-1") + response.body
