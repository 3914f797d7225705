"""`wirelint check`."""

import sys
from dataclasses import replace

import click

from ...validator import Level, Policy, Reply, check, in_sequence
from ...validator.captures import redactor_for
from ...validator.findings import plain
from ...validator.protocol import Json
from ..errors import STATUS, CliError
from ..options import (
    input_options,
    output_options,
    planned_reports,
    read_exchanges,
    read_request,
    remark,
    rule_options,
    write_output,
)
from ..reports import CHECK_FORMATS, Checked, with_progress


@click.command("check")
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@input_options
@output_options(CHECK_FORMATS)
@rule_options
def command(
    files: tuple[str, ...],
    request: str | None,
    partial: bool,
    formats: tuple[str, ...],
    outputs: tuple[str, ...],
    policy: Policy,
    fail_on: Level | None,
) -> None:
    """Check saved exchanges.

    A FILE holds captures, a HAR export, a VCR cassette, what curl printed, or text pasted from a bug report. It may
    be gzipped, a folder, or `-` for standard input.
    """
    reports = planned_reports(formats, outputs)
    checked = Checked(policy, fail_on)
    _read_into(checked, files, read_request(request), partial=partial)
    for capture in with_progress(checked.captures, "Checking"):
        result = check(capture, policy=policy)
        result = replace(result, reply=result.reply and Reply(usage=result.reply.usage))  # No report needs the text.
        checked.results.append(redactor_for(capture).hide_in_result(result) if result.findings else result)
        checked.summary.add(result)
    for name, path in reports:
        write_output(CHECK_FORMATS[name](checked), path, is_text=name == "text")
    if checked.summary.unchecked == checked.summary.exchanges:
        raise CliError("the input holds nothing that can be checked")
    sys.exit(STATUS[checked.result])


def _read_into(checked: Checked, files: tuple[str, ...], request: Json | None, *, partial: bool) -> None:
    """Read the files. One that cannot be read does not keep the others from being checked."""
    for path in with_progress(files, "Reading"):
        try:
            file = read_exchanges(path, request, partial=partial)
        except CliError as failure:
            if len(files) == 1:
                raise
            remark("error", failure.message)
            checked.unreadable.append(failure.message)
        else:
            checked.captures += in_sequence(file.captures)
            checked.unreadable += [plain(damage.message) for damage in file.damage if not damage.is_torn_end]
