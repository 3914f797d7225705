"""`wirelint replay`."""

import math
from contextlib import closing
from functools import partial
from typing import Any

import click

from ...proxy.recording import BackgroundWriter
from ...proxy.replay import Answer, Library, Schedule
from ...proxy.runtime import replay_app
from ...proxy.transport import raise_file_limit, url_of
from ...validator import Request
from ...validator.faults import faults_named
from ...validator.findings import plain
from ..errors import CliError
from ..options import INJECT_ONCE, INJECT_TURN, read_exchanges
from ..reports import count_of
from .proxy_log import output_line, stdout_writer
from .serving import listen_or_fail, serve_until_signalled


@click.command("replay")
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--port", type=click.IntRange(0, 65535), default=8483, show_default=True, help="0 picks a free one.")
@click.option("--speed", type=float, metavar="FACTOR", help="Play this many times as fast as recorded.  [default: 1]")
@click.option("--at-once", is_flag=True, help="Leave out the recorded waits.")
@click.option("--exact", is_flag=True, help="Answer 404 to a request that was not recorded and names no capture.")
@click.option("--inject", multiple=True, metavar="FAULT", help="Put this fault into each reply. May be repeated.")
@INJECT_ONCE
@INJECT_TURN
def command(files: tuple[str, ...], host: str, port: int, speed: float | None, at_once: bool, **options: Any) -> None:
    """Serve saved exchanges as the server did, broken connections included.

    A request gets the first of these that exists: the capture that its model names, one with the same body, one at the
    same turn of the same conversation, or the next one for its route. FILE is anything that `wirelint check` reads, and
    `wirelint faults` lists each FAULT.
    """
    schedule = Schedule(options["inject_once"], options["inject_turn"])
    if schedule != Schedule() and not options["inject"]:
        raise CliError(f"--inject-{'once' if schedule.once else 'turn'} needs --inject FAULT")
    if speed is not None and at_once:
        raise CliError("--speed cannot go with --at-once")
    if speed is not None and not speed > 0:
        raise CliError("--speed takes a number above 0")
    try:
        faults = faults_named(options["inject"])
        captures = [one for path in files for one in read_exchanges(path).captures]
        library = Library(captures, faults, exact=options["exact"], schedule=schedule)
    except ValueError as error:
        raise CliError(plain(str(error))) from None
    raise_file_limit()
    with listen_or_fail(host, port) as listener, closing(stdout_writer()) as output:
        line = f"Listening on {url_of(listener)}/v1, replaying {count_of(len(library.captures), 'exchange')}"
        app = replay_app(library, math.inf if at_once else speed or 1, partial(_log, output))
        serve_until_signalled(app, listener, lambda: click.echo(line))


def _log(output: BackgroundWriter[bytes], request: Request, answer: Answer) -> None:
    chosen = f" {answer.name}" if answer.name else ""
    line = f"{request.method} {request.path} {answer.playback.status or '-'}{chosen} ({'; '.join(answer.remarks)})"
    output.put(output_line(plain(line)), len(line))
