"""`wirelint proxy`."""

import asyncio
import os
import signal
import sys
from contextlib import ExitStack, closing
from pathlib import Path

import click

from ..proxy.record import Outcome
from ..proxy.recorder import Recorder
from ..proxy.server import serve
from ..proxy.settings import Settings
from ..proxy.upstream import parse_upstream
from ..validator import Level, Mode, Policy
from ..validator.summary import Summary
from .bundled import bundled_backend
from .failure import Failure
from .options import rule_options
from .report import finding_lines, plain, summary_lines, verdict

_FIRST_REQUEST = (
    '{"model": "default", "stream": true, "messages": [{"role": "user", "content": "Say hi"}], "max_tokens": 16}'
)


@click.command("proxy")
@click.option("--upstream", metavar="URL", help="The server to check.  [default: start the bundled backend]")
@click.option("--model", metavar="NAME", help="The bundled backend's model: a hub id or a folder.")
@click.option(
    "--mode",
    type=click.Choice([mode.value for mode in Mode]),
    default="report",
    show_default=True,
    help="report changes no byte; repair mends what it safely can; strict fails a reply at its first error.",
)
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--port", type=click.IntRange(0, 65535), default=8484, show_default=True, help="0 picks a free one.")
@click.option("--record", type=click.Path(path_type=Path), metavar="FILE", help="Append what the upstream sent.")
@rule_options
def command(
    upstream: str | None,
    model: str | None,
    mode: str,
    host: str,
    port: int,
    record: Path | None,
    policy: Policy,
    fail_on: Level | None,
) -> None:
    """Check every reply on its way to the client.

    Prints each exchange with its findings, and a summary when stopped with Ctrl-C or SIGTERM.
    """
    if upstream is not None and model is not None:
        raise Failure("--model chooses the bundled backend's model, so it cannot go with --upstream")
    with ExitStack() as stack:
        log = _Log(Mode(mode), stack.enter_context(closing(_open_recorder(record))) if record else None)
        address = stack.enter_context(bundled_backend(model)) if upstream is None else upstream
        settings = Settings(address, Mode(mode), policy, host, port, keep_captures=record is not None)
        with asyncio.Runner(loop_factory=_new_loop) as runner:
            runner.run(_run(settings, log, is_bundled=upstream is None))
    click.echo("\n".join(["", *summary_lines(log.summary)]))
    sys.exit(1 if log.summary.fails(fail_on) else 0)


class _Log:
    def __init__(self, mode: Mode, recorder: Recorder | None) -> None:
        self.summary = Summary()
        self._repairs = mode is Mode.REPAIR
        self._recorder = recorder

    def add(self, outcome: Outcome) -> None:
        result = outcome.result
        self.summary.add(result)
        if self._recorder and outcome.capture:
            self._recorder.add(outcome.capture)
        request = f"{result.name} {plain(outcome.method)} {plain(outcome.path)}"
        lines = [f"{request} {outcome.status or '-'} {outcome.seconds:.1f}s {verdict(result)}"]
        lines += (line for finding in result.findings for line in finding_lines(finding, repaired=self._repairs))
        click.echo("\n".join(lines))


async def _run(settings: Settings, log: _Log, *, is_bundled: bool) -> None:
    try:
        upstream = parse_upstream(settings.upstream).with_user(None).with_query(None)
    except ValueError as error:
        raise Failure(f"--upstream: {error}") from None
    stop, loop = asyncio.Event(), asyncio.get_running_loop()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda _number, _frame: loop.call_soon_threadsafe(stop.set))
    try:
        async with serve(settings, log.add) as url:
            behind = "the bundled backend" if is_bundled else upstream
            click.echo(f"Listening on {url}/v1 in {settings.mode} mode, in front of {behind}")
            if is_bundled:
                click.echo(f"Try: curl -N {url}/v1/chat/completions -d '{_FIRST_REQUEST}'")
            await stop.wait()
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise Failure(f"cannot listen on {settings.host}:{settings.port}: {reason}") from None


def _open_recorder(path: Path) -> Recorder:
    try:
        return Recorder(path)
    except OSError as error:
        raise Failure(f"cannot record to {path}: {error.strerror}") from None


def _new_loop() -> asyncio.AbstractEventLoop:
    try:
        import uvloop
    except ImportError:
        return asyncio.new_event_loop()
    return uvloop.new_event_loop()
