"""`wirelint check`."""

import sys
from collections.abc import Iterator
from dataclasses import replace

import click

from ..validator import Level, Policy, Result, check
from ..validator.summary import Summary
from .files import read_exchanges, read_request, write_output
from .options import rule_options
from .report import as_json, finding_lines, plain, summary_lines, verdict


@click.command("check")
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@click.option("--request", metavar="FILE", help="The request's JSON body, for files that hold only a response.")
@click.option("--format", "format_", type=click.Choice(["text", "json"]), default="text", show_default=True)
@click.option("--output", metavar="FILE", help="Write the report here.")
@rule_options
def command(
    files: tuple[str, ...],
    request: str | None,
    format_: str,
    output: str | None,
    policy: Policy,
    fail_on: Level | None,
) -> None:
    """Check saved exchanges.

    A FILE holds captures (JSON Lines, perhaps gzipped), or one response: a raw SSE stream, a JSON body, or what
    `curl -i` prints. `-` is standard input.
    """
    body = read_request(request)
    results: list[Result] = []
    summary = Summary()
    for path in files:
        for capture in read_exchanges(path, body).captures:
            results.append(replace(check(capture, policy=policy), reply=None))
            summary.add(results[-1])
    if format_ == "json":
        report = as_json(exchanges=[result.to_json() for result in results], summary=summary.to_json())
    else:
        report = "\n".join([*_lines(results), *summary_lines(summary)])
    write_output(report, output)
    sys.exit(1 if summary.fails(fail_on) else 0)


def _lines(results: list[Result]) -> Iterator[str]:
    for result in results:
        if result.findings or result.unchecked:
            yield f"{click.style(plain(result.name), bold=True)}: {verdict(result)}"
            for finding in result.findings:
                yield from finding_lines(finding)
            yield ""
