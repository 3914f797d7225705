"""`wirelint test`: the release gate."""

import asyncio
import os
import signal
import sys
from collections.abc import Callable, Coroutine, Generator
from contextlib import AsyncExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import click

from ...gate import (
    Baseline,
    GateError,
    Outcome,
    Plan,
    Run,
    Target,
    apply_baseline,
    launched,
    load_scenarios,
    parse_url,
    read_baseline,
    run_gate,
    update_baseline,
    write_baseline,
)
from ...puppet import load_scripts
from ...specs import DocumentError
from ...validator import Capture, Level, Policy
from ...validator.dialects import DIALECTS
from ...validator.protocol import is_object, parse
from ...validator.rules import plain
from ..errors import STATUS, CliError, failing_on
from ..options import expect_writable, output_options, planned_reports, rule_options, split_names, write_output
from ..reports import as_json
from ..reports.gate import progress_line, result_line, run_as_html, run_as_junit, run_as_markdown, run_as_text

_FORMATS: dict[str, Callable[[Run], str]] = {
    "text": run_as_text,
    "json": lambda run: as_json(scenarios=[outcome.to_json() for outcome in run.outcomes], summary=run.summary()),
    "junit": run_as_junit,
    "markdown": run_as_markdown,
    "html": run_as_html,
}
_SECONDS = click.FloatRange(0, 1e6, min_open=True)
_FILE = click.Path(dir_okay=False, path_type=Path)


class _TestCommand(click.Command):
    """Sees to it that no report file keeps the result of an earlier run, however this one ends."""

    def invoke(self, ctx: click.Context) -> Any:
        reports = [] if ctx.params["list_"] else planned_reports(ctx.params["formats"], ctx.params["outputs"])
        files = [(name, path) for name, path in reports if path != "-"]
        _write_incomplete([(name, path) for name, path in files if Path(path).is_file()], "the run did not finish")
        try:
            return super().invoke(ctx)
        except click.ClickException as error:
            with suppress(CliError):  # The first error is the one to show.
                _write_incomplete(files, error.format_message())
            raise


def _write_incomplete(reports: list[tuple[str, str]], reason: str) -> None:
    for name, path in reports:
        write_output(_FORMATS[name](Run("", "", Level.ERROR, stopped=reason)), path)


@click.command("test", cls=_TestCommand)
@click.argument("url", required=False)
@click.option("--model", metavar="NAME", help="The model to ask for.  [default: the first in /v1/models]")
@click.option("--dialect", multiple=True, type=click.Choice(list(DIALECTS)), help="[default: all that are offered]")
@click.option("--timeout", type=_SECONDS, default=120, show_default=True, metavar="SECONDS", help="For each request.")
@output_options(_FORMATS)
@click.option("--record", type=_FILE, help="Save every exchange here, as captures.")
@click.option("--baseline", type=_FILE, help="Known failures, which do not fail the run.")
@click.option("--update-baseline", is_flag=True, help="Write this run's failures to the baseline.")
@click.option("--quick", is_flag=True, help="Run only the scenarios that find the most for their tokens.")
@click.option("--only", multiple=True, metavar="SCENARIOS", help="Run only these: ids, names or patterns.")
@click.option("--skip", multiple=True, metavar="SCENARIOS", help="Leave these out.")
@click.option(
    "--require",
    multiple=True,
    is_flag=False,
    flag_value="*",
    metavar="[SCENARIOS]",
    help="Fail these, or all, if they are unsupported or inconclusive.",
)
@click.option("--scenarios", multiple=True, type=_FILE, help="Add the scenarios in this YAML file.")
@click.option("--scripts", type=_FILE, help="The file of scripts that the puppet was made with.")
@click.option("--list", "list_", is_flag=True, help="List the scenarios and exit.")
@click.option("--launch", metavar="COMMAND", help="Start the server with this shell command, and stop it afterwards.")
@click.option("--launch-timeout", type=_SECONDS, default=600, show_default=True, metavar="SECONDS")
@click.option("--api-key-env", default="OPENAI_API_KEY", show_default=True, metavar="NAME", help="Holds the key.")
@click.option("--header", multiple=True, metavar="'NAME: VALUE'", help="Send this with every request.")
@click.option("--extra-body", metavar="JSON", help="Add this object's fields to every request.")
@click.option("--context-length", type=click.IntRange(1), metavar="TOKENS", help="[default: as /v1/models says]")
@rule_options
def command(url: str | None, policy: Policy, fail_on: Level | None, **options: Any) -> None:
    """Test the server at URL for conformance.

    Exit status: 0 if it passes, 1 if a scenario fails that the baseline does not hold, 2 if it could not be tested.
    """
    try:
        selection = {key: split_names(options[key]) for key in ("only", "skip", "require")}
        scripts = load_scripts(options["scripts"])
        scenarios, needs_puppet = load_scenarios(options["scenarios"], scripts), options["scripts"] is not None
        plan = Plan(
            scenarios,
            options["dialect"],
            quick=options["quick"],
            scripts=scripts,
            needs_puppet=needs_puppet,
            **selection,
        )
        if options["list_"]:
            click.echo(_listing(plan))
            return
        if url is None:
            raise click.UsageError("Missing argument 'URL'.")
        target = _target(url, options)
        baseline = _baseline(options["baseline"], update=options["update_baseline"])

        async def test() -> Run:
            with _recorder(options["record"]) as record:
                run = await run_gate(
                    target,
                    plan,
                    model=options["model"],
                    policy=policy,
                    fail_on=fail_on,
                    record=record,
                    progress=_progress,
                )
            # A launched server is stopped only after this, since CI may not wait for that.
            if options["update_baseline"] and not run.stopped:
                write_baseline(options["baseline"], update_baseline(run, plan, baseline))
            else:
                apply_baseline(run, plan, baseline)
            _report(run, planned_reports(options["formats"], options["outputs"]))
            return run

        run = _run(test(), target, options["launch"], options["launch_timeout"])
    except (GateError, DocumentError) as error:
        raise CliError("\n".join(map(plain, str(error).split("\n")))) from None
    sys.exit(STATUS[run.result])


def _report(run: Run, reports: list[tuple[str, str]]) -> None:
    for name, path in reports:
        write_output(_FORMATS[name](run), path)
    if ("text", "-") not in reports:
        click.echo(result_line(run) + (f"; {plain(run.stopped)}" if run.stopped else ""), err=True)


def _run(testing: Coroutine[None, None, Run], target: Target, launch: str | None, launch_timeout: float) -> Run:
    async def main() -> Run:
        task = asyncio.current_task()
        assert task is not None
        # CI ends a job with a signal, and the launched server must go too. Not every platform or thread can do this.
        with suppress(NotImplementedError, RuntimeError, AttributeError):
            for number in (signal.SIGTERM, signal.SIGHUP):
                asyncio.get_running_loop().add_signal_handler(number, task.cancel)
        async with AsyncExitStack() as stack:
            stack.callback(testing.close)
            if launch:
                await stack.enter_async_context(launched(launch, target, launch_timeout))
            return await testing

    try:
        return asyncio.run(main())
    except (KeyboardInterrupt, asyncio.CancelledError):
        raise CliError("interrupted") from None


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


def _baseline(path: Path | None, *, update: bool) -> Baseline:
    if path is None:
        if update:
            raise CliError("--update-baseline needs --baseline FILE")
        return Baseline()
    if update:
        expect_writable(path)
    return Baseline() if update and not path.exists() else read_baseline(path)


@contextmanager
def _recorder(path: Path | None) -> Generator[Callable[[Capture], None] | None]:
    if path is None:
        yield None
        return

    def record(capture: Capture) -> None:
        with path.open("ab") as file:
            file.write(capture.to_line())

    with failing_on(OSError, f"cannot write {path}"):
        path.write_bytes(b"")
        yield record


def _progress(outcome: Outcome, done: int, total: int) -> None:
    click.echo(progress_line(outcome, done, total) + ("\n" if done == total else ""), err=True)


def _listing(plan: Plan) -> str:
    order = list(DIALECTS)
    steps = sorted(plan.steps(), key=lambda step: order.index(step[0]))
    return "\n".join(f"{f'{dialect}/{scenario.name}':<32} {plain(scenario.summary)}" for dialect, scenario in steps)
