"""`wirelint test-client`."""

import json
from functools import partial
from pathlib import Path
from typing import Any

import click

from ...gate import Plan
from ...gate.clients import Subject, load_client_scenarios, pointed_at, run_client_test
from ...validator import Level, Policy
from ...validator.dialects import DIALECTS
from ...validator.faults import FAULTS, faults_named
from ...validator.protocol import Part, is_object, parse
from ..errors import CliError, failing_on
from ..options import rule_options
from .runs import SECONDS, RunCommand, conduct, listing, run_options, selection


@click.command("test-client", cls=RunCommand, context_settings={"allow_interspersed_args": False})
@click.argument("words", nargs=-1, metavar="-- COMMAND...")
@click.option("--dialect", type=click.Choice(list(DIALECTS)), help="[default: the one that the client speaks]")
@click.option("--tool", metavar="NAME", help="The one tool that may be called. Without it, none is.")
@click.option("--arguments", metavar="JSON", help='Its arguments, or {"input": TEXT} if free-form.  [default: {}]')
@click.option("--inject", multiple=True, metavar="FAULT", help="Add a scenario for this fault, or for `all`.")
@click.option("--timeout", type=SECONDS, default=60, show_default=True, metavar="SECONDS", help="For each run.")
@click.option("--jobs", type=click.IntRange(1), default=4, show_default=True, help="How many runs go on at once.")
@run_options
@rule_options
def command(words: tuple[str, ...], policy: Policy, fail_on: Level | None, **options: Any) -> None:
    """Test a client against legal replies, failures and server faults.

    COMMAND is run once for each scenario. It must ask one question, print the answer, and exit with 0 only if it got
    one. It finds the scripted server in OPENAI_BASE_URL and ANTHROPIC_BASE_URL, or in place of {url}.

    Exit status: 0 if it passes, 1 if a scenario fails that the baseline does not hold, 2 if it could not be tested.
    """
    with failing_on(ValueError):
        faults = FAULTS.values() if "all" in options["inject"] else faults_named(options["inject"])
    dialects = [options["dialect"]] if options["dialect"] else []
    plan = Plan(load_client_scenarios(faults), dialects, scripts={}, **selection(options))
    if options["list_"]:
        click.echo(listing(plan))
        return
    if not words:
        raise click.UsageError("Missing COMMAND. Give it after --.")
    call = _call(options["tool"], options["arguments"])
    name, start = Path(words[0]).name, partial(pointed_at, words)
    subject = Subject(name, start, call, options["timeout"], options["jobs"])
    conduct(plan, options, partial(run_client_test, subject, plan, policy=policy, fail_on=fail_on))


def _call(tool: str | None, arguments: str | None) -> Part | None:
    if tool is None:
        if arguments is not None:
            raise CliError("--arguments needs --tool")
        return None
    value = parse(arguments or "{}")
    if not is_object(value):
        raise CliError("""--arguments takes a JSON object, such as '{"path": "README.md"}'""")
    return Part.call("", tool, json.dumps(value, ensure_ascii=False))
