"""`wirelint test`: the release gate."""

import os
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from ...gate import Generation, Plan, Target, launched, load_scenarios, parse_url, run_gate
from ...gate.gateways import Upstream, load_gateway_scenarios, run_gateway_test
from ...puppet import MANIFEST, Profile, load_scripts
from ...validator import Level, Policy
from ...validator.dialects import DIALECTS
from ...validator.protocol import is_object, parse
from ..errors import CliError
from ..options import rule_options
from .puppet import INSTALL
from .runs import FILE, SECONDS, RunCommand, conduct, listing, run_options, selection

_STALL = 10.0
_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command("test", cls=RunCommand)
@click.argument("url", required=False)
@click.option("--model", metavar="NAME", help="The model to ask for.  [default: the first in /v1/models]")
@click.option("--dialect", multiple=True, type=click.Choice(list(DIALECTS)), help="[default: all that are offered]")
@click.option("--timeout", type=SECONDS, default=120, show_default=True, metavar="SECONDS", help="For each request.")
@run_options
@click.option("--quick", is_flag=True, help="Run only the scenarios that find the most for their tokens.")
@click.option("--full", is_flag=True, help="Cut a puppet's scripts at every token, in every dialect.")
@click.option("--scenarios", multiple=True, type=FILE, help="Add the scenarios in this YAML file.")
@click.option("--puppet", type=_FOLDER, metavar="DIR", help="The folder of a puppet that was made with --like.")
@click.option("--scripts", type=FILE, help="Have the puppet say the scripts in this YAML file too.")
@click.option("--generate", type=click.IntRange(1), metavar="N", help="Have it say N generated scripts too.")
@click.option("--seed", type=int, help="For --generate.  [default: 0]")
@click.option(
    "--upstream-port",
    type=click.IntRange(1, 65535),
    metavar="PORT",
    help="Test a gateway: be its upstream too, on this port of 127.0.0.1.",
)
@click.option("--stall", type=SECONDS, metavar="SECONDS", help="How long that upstream waits.  [default: 10]")
@click.option("--launch", metavar="COMMAND", help="Start the server with this shell command, and stop it afterwards.")
@click.option("--launch-timeout", type=SECONDS, default=600, show_default=True, metavar="SECONDS")
@click.option("--api-key-env", default="OPENAI_API_KEY", show_default=True, metavar="NAME", help="Holds the key.")
@click.option("--header", multiple=True, metavar="'NAME: VALUE'", help="Send this with every request.")
@click.option("--extra-body", metavar="JSON", help="Add this object's fields to every request.")
@click.option("--context-length", type=click.IntRange(1), metavar="TOKENS", help="[default: as /v1/models says]")
@rule_options
def command(url: str | None, policy: Policy, fail_on: Level | None, **options: Any) -> None:
    """Test the server or the gateway at URL for conformance.

    Exit status: 0 if it passes, 1 if a scenario fails that the baseline does not hold, 2 if it could not be tested.
    """
    scripts, upstream = load_scripts(options["scripts"]), _upstream(options)
    plan = Plan(
        load_gateway_scenarios() if upstream else load_scenarios(options["scenarios"], scripts, _generation(options)),
        options["dialect"],
        quick=options["quick"],
        full=options["full"],
        scripts=scripts,
        needs_puppet=bool(options["scripts"] or options["puppet"] or options["generate"]),
        likeness=_likeness(options["puppet"]),
        **selection(options),
    )
    if options["list_"]:
        click.echo(listing(plan))
        return
    if url is None:
        raise click.UsageError("Missing argument 'URL'.")
    target = _target(url, options)
    servers = [launched(options["launch"], target, options["launch_timeout"])] if options["launch"] else []
    test = partial(run_gateway_test, target, plan, upstream) if upstream else partial(run_gate, target, plan)
    servers = [upstream.serving(), *servers] if upstream else servers
    conduct(plan, options, partial(test, model=options["model"], policy=policy, fail_on=fail_on), servers)


def _generation(options: dict[str, Any]) -> Generation | None:
    if not options["generate"]:
        if options["seed"] is not None:
            raise CliError("--seed needs --generate")
        return None
    if not find_spec("hypothesis"):
        raise CliError(f"--generate needs the puppet extra: {INSTALL}")
    return Generation(options["generate"], options["seed"] or 0)


def _likeness(folder: Path | None) -> Profile | None:
    """Load the --puppet folder's profile. None without one, or for a family's puppet, which identifies itself."""
    if folder and not (folder / "puppet.gguf").exists() and not (folder / MANIFEST).exists():
        raise CliError(f"{folder} is not a puppet's folder; `wirelint puppet --like MODEL DIR` writes one")
    if not (folder and (folder / MANIFEST).exists()):
        return None
    try:
        from ...puppet.like import read_likeness
    except ImportError as error:
        raise CliError(f"--puppet needs the puppet extra ({error}): {INSTALL}") from None
    return read_likeness(folder)


def _upstream(options: dict[str, Any]) -> Upstream | None:
    port, stall, timeout = options["upstream_port"], options["stall"], options["timeout"]
    if port is None:
        if stall:
            raise CliError("--stall needs --upstream-port")
        return None
    if other := next(filter(options.get, ("scenarios", "scripts", "puppet", "full", "generate")), None):
        raise CliError(f"--{other} is for a server, and cannot go with --upstream-port")
    if stall and stall > timeout / 3:
        raise CliError(f"--stall {stall:g} needs a --timeout of at least {3 * stall:g}")
    return Upstream(port, stall or min(_STALL, timeout / 3))


def _target(url: str, options: dict[str, Any]) -> Target:
    headers = [header.partition(":") for header in options["header"]]
    if not all(colon for _, colon, _ in headers):
        raise CliError("--header takes 'NAME: VALUE'")
    extra_body = parse(options["extra_body"] or "{}")
    if not is_object(extra_body):
        raise CliError("""--extra-body takes a JSON object, such as '{"seed": 1}'""")
    variable = options["api_key_env"]
    if not (variable.isidentifier() and variable.isascii()) or (
        variable != "OPENAI_API_KEY" and variable not in os.environ
    ):
        raise CliError("--api-key-env takes the name of an environment variable that is set")
    return Target(
        parse_url(url),
        key=os.environ.get(variable, "").strip(),
        key_variable=variable,
        headers={name.strip(): value.strip() for name, _, value in headers},
        extra_body=extra_body,
        timeout=options["timeout"],
        context_length=options["context_length"],
    )
