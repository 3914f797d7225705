"""What the tests of a server, a gateway and a client share: selection, recording, baselines, reports and signals."""

import asyncio
import signal
import sys
from collections.abc import Awaitable, Callable, Generator, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, NoReturn

import click

from ... import specs
from ...gate import (
    Baseline,
    GateError,
    Outcome,
    Plan,
    Run,
    apply_baseline,
    read_baseline,
    update_baseline,
    write_baseline,
)
from ...specs import DocumentError
from ...validator import Capture, Level
from ...validator.dialects import DIALECTS
from ...validator.findings import plain
from ..errors import STATUS, CliError, failing_on
from ..options import Command, expect_writable, output_options, planned_reports, split_names, with_options, write_output
from ..reports import as_json
from ..reports.gate import progress_line, result_line, run_as_html, run_as_junit, run_as_markdown, run_as_text
from .invocation import keep_config_path, keep_invocation

SECONDS = click.FloatRange(0, 1e6, min_open=True)
FILE = click.Path(dir_okay=False, path_type=Path)

_FORMATS: dict[str, Callable[[Run], str]] = {
    "text": run_as_text,
    "json": lambda run: as_json(scenarios=[outcome.to_json() for outcome in run.outcomes], summary=run.summary()),
    "junit": run_as_junit,
    "markdown": run_as_markdown,
    "html": run_as_html,
}
_OPTIONS = (
    output_options(_FORMATS),
    click.option("--record", type=FILE, help="Save every exchange here, as captures."),
    click.option("--baseline", type=FILE, help="Known failures, which do not fail the run."),
    click.option("--update-baseline", is_flag=True, help="Write this run's failures to the baseline."),
    click.option("--only", multiple=True, metavar="SCENARIOS", help="Run only these: ids, names or patterns."),
    click.option("--skip", multiple=True, metavar="SCENARIOS", help="Leave these out."),
    click.option(
        "--require",
        multiple=True,
        is_flag=False,
        flag_value="*",
        metavar="[SCENARIOS]",
        help="Fail these, or all, if they are unsupported or inconclusive.",
    ),
    click.option("--list", "list_", is_flag=True, help="List the scenarios and exit."),
)


class RunCommand(click.Command):
    """A test command. However it ends, no report file is left with the result of an earlier run."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        keep_config_path(ctx, args)
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        reports = [] if ctx.params["list_"] else planned_reports(ctx.params["formats"], ctx.params["outputs"])
        files = [(name, path) for name, path in reports if path != "-"]
        _write_incomplete([(name, path) for name, path in files if Path(path).is_file()], "the run did not finish")
        try:
            try:
                return super().invoke(ctx)
            except (GateError, DocumentError) as error:
                raise CliError("\n".join(map(plain, str(error).split("\n")))) from None
        except click.ClickException as error:
            with suppress(CliError):  # The first error is the one to show.
                _write_incomplete(files, error.format_message())
            raise


def run_options(command: Command) -> Command:
    """Give `command` the options that `selection` and `conduct` read."""
    return with_options(command, _OPTIONS)


def selection(options: dict[str, Any]) -> dict[str, Any]:
    """The arguments of a `Plan` that choose among its scenarios."""
    return {key: split_names(options[key]) for key in ("only", "skip", "require")}


def listing(plan: Plan) -> str:
    order = list(DIALECTS)
    steps = sorted(plan.steps(), key=lambda step: order.index(step[0]))
    return "\n".join(f"{f'{dialect}/{scenario.name}':<32} {plain(scenario.summary)}" for dialect, scenario in steps)


def conduct(
    plan: Plan,
    options: dict[str, Any],
    test: Callable[..., Awaitable[Run]],
    servers: Sequence[AbstractAsyncContextManager[object]] = (),
) -> NoReturn:
    """Start the `servers`, run the test, report it and exit. `test` takes `record` and `progress`."""
    baseline, context = _baseline(options["baseline"], update=options["update_baseline"]), click.get_current_context()

    async def main() -> Run:
        _cancel_on_signals()
        async with AsyncExitStack() as stack:
            for server in servers:
                await stack.enter_async_context(server)
            with _recorder(options["record"]) as record:
                run = await test(record=record, progress=_progress)
            keep_invocation(run, context)
            # Report before a launched server is stopped, since CI may not wait for that.
            if options["update_baseline"] and not run.stopped:
                write_baseline(options["baseline"], update_baseline(run, plan, baseline))
            else:
                apply_baseline(run, plan, baseline)
            _report(run, planned_reports(options["formats"], options["outputs"]))
            return run

    try:
        sys.exit(STATUS[asyncio.run(main()).result])
    except (KeyboardInterrupt, asyncio.CancelledError):
        raise CliError("interrupted") from None


def _cancel_on_signals() -> None:
    """Cancel the run when CI ends the job by signal, so that its processes stop. Not every platform or thread can."""
    task = asyncio.current_task()
    assert task is not None
    with suppress(NotImplementedError, RuntimeError, AttributeError):
        for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT):
            asyncio.get_running_loop().add_signal_handler(number, task.cancel)


def _write_incomplete(reports: list[tuple[str, str]], reason: str) -> None:
    for name, path in reports:
        write_output(_FORMATS[name](Run("", "", Level.ERROR, stopped=reason)), path, is_text=name == "text")


def _report(run: Run, reports: list[tuple[str, str]]) -> None:
    for name, path in reports:
        write_output(_FORMATS[name](run), path, is_text=name == "text")
    if ("text", "-") not in reports:
        click.echo(result_line(run) + (f"; {plain(run.stopped)}" if run.stopped else ""), err=True)


def _baseline(path: Path | None, *, update: bool) -> Baseline:
    if path is None:
        if update:
            raise CliError("--update-baseline needs --baseline FILE")
        return Baseline()
    if update:
        expect_writable(path)
    is_new = not path.exists() or specs.read_document(path) is None
    if is_new and path.exists() and not update:
        raise CliError(f"{path} is empty; --update-baseline writes this run's failures to it")
    return Baseline() if is_new and update else read_baseline(path)


@contextmanager
def _recorder(path: Path | None) -> Generator[Callable[[Capture], None] | None]:
    if path is None:
        yield None
        return

    def record(capture: Capture) -> None:
        with failing_on(OSError, f"cannot write {path}"), path.open("ab") as file:
            file.write(capture.to_line())

    with failing_on(OSError, f"cannot write {path}"):
        path.write_bytes(b"")
    yield record


def _progress(outcome: Outcome, done: int, total: int) -> None:
    click.echo(progress_line(outcome, done, total) + ("\n" if done == total else ""), err=True)
