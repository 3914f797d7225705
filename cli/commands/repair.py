"""`wirelint repair`."""

import sys

import click

from ...validator import Level, Mode, Policy, Response, repair
from ...validator.captures import Damage, redactor_for
from ..errors import STATUS
from ..options import input_options, read_exchanges, read_request, rule_options
from ..reports import Summary, finding_lines, overall_result, summary_lines, with_progress


@click.command("repair")
@click.argument("file")
@click.option(
    "--mode",
    type=click.Choice([mode.value for mode in Mode if mode.repairs]),
    default="repair",
    show_default=True,
    help="rescue also lifts calls and reasoning out of the text, and casts arguments.",
)
@input_options
@rule_options
def command(file: str, mode: str, request: str | None, partial: bool, policy: Policy, fail_on: Level | None) -> None:
    """Write saved exchanges as the proxy would deliver them.

    FILE is anything that `wirelint check` reads. The result goes to standard output: a bare response as a bare
    response, and anything else as captures. Findings go to standard error. The exit status reflects the findings in
    FILE, repaired or not.
    """
    source = read_exchanges(file, read_request(request), partial=partial)
    summary, output = Summary(), sys.stdout.buffer
    for entry in with_progress(source.entries, "Repairing"):
        if isinstance(entry, Damage):
            output.write(entry.line + b"\n" if entry.line else b"")
            continue
        repaired, result = repair(entry, policy=policy, mode=mode)
        summary.add(result)
        output.write(_as_saved(repaired.response) if source.is_bare else repaired.to_line())
        output.flush()
        for finding in redactor_for(entry).hide_in_result(result).findings if len(source.entries) == 1 else ():
            click.echo("\n".join(finding_lines(finding, repaired=True)), err=True)
    click.echo("\n".join(summary_lines(summary)), err=True)
    sys.exit(
        STATUS[overall_result(summary, fail_on, is_damaged=not all(damage.is_torn_end for damage in source.damage))]
    )


def _as_saved(response: Response) -> bytes:
    if response.headers is None:
        return response.body
    lines = [f"HTTP/1.1 {response.status}", *(f"{key}: {value}" for key, value in response.headers.items())]
    return "\r\n".join([*lines, "", ""]).encode("latin-1") + response.body
