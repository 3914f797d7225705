"""`wirelint inspect`."""

import sys
import threading
import webbrowser
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
from aiohttp import web

from ...gate import Run
from ...inspector import Entry, standalone_page
from ...inspector.server import Inspector, Store
from ...proxy.transport import url_of
from ...specs import as_utf8
from ...validator import Level, Policy, in_sequence
from ...validator.findings import plain
from ...validator.protocol import as_object, parse
from ...validator.wire import BOM
from ..errors import CliError, failing_on
from ..options import input_options, read_exchanges, read_request, rule_options, write_output
from ..reports import Checked, count_of, page_notes
from ..reports.gate import ReportError, overviews_of, run_from_json
from .serving import inspector_token, listen_or_fail, serve_until_signalled


@click.command("inspect")
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@input_options
@click.option("--host", default="127.0.0.1", show_default=True, help="Any other than loopback needs --token-env.")
@click.option("--port", type=click.IntRange(0, 65535), default=8486, show_default=True, help="0 picks a free one.")
@click.option("--token-env", metavar="NAME", help="Show the exchanges only to those with the token in this variable.")
@click.option("--open", "opens", is_flag=True, help="Open the page in a browser.")
@click.option("--output", metavar="FILE", help="Write the page as one HTML file, instead of serving it.")
@rule_options
def command(files: tuple[str, ...], policy: Policy, fail_on: Level | None, **flags: Any) -> None:
    """Look through saved exchanges, or compare tests, in a browser.

    FILE is anything that `wirelint check` reads, or the JSON report of a test. Several reports are shown side by
    side, as in `wirelint inspect old.json new.json`.
    """
    checked, title, runs = Checked(policy, fail_on), ", ".join(files), {path: _run_in(path) for path in files}
    reports = overviews_of([(path, run) for path in files if (run := runs[path])])
    entries = _read([path for path in files if not runs[path]], flags, checked)
    if flags["output"]:
        write_output(standalone_page(list(entries), policy, title, page_notes(checked), reports), flags["output"])
        if flags["opens"]:
            webbrowser.open(Path(flags["output"]).resolve().as_uri())
    else:
        with listen_or_fail(flags["host"], flags["port"]) as listener:
            token, store = inspector_token("--token-env", flags["token_env"], listener), Store()
            for entry in entries:
                store.add(entry)
            app, url = web.Application(), f"{url_of(listener)}/"
            Inspector(store, policy, token, title, page_notes(checked), reports).add_routes(app)
            counts = {"report": len(reports), "exchange": checked.summary.exchanges}
            held = " and ".join(count_of(count, noun) for noun, count in counts.items() if count) or "no exchanges"
            serve_until_signalled(app, listener, lambda: _announce(url, held, opens=flags["opens"]))
    sys.exit(1 if checked.summary.fails(fail_on) else 0)


def _announce(url: str, held: str, *, opens: bool) -> None:
    click.echo(f"The inspector is at {url} with {held}")
    if opens:
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()  # A text browser blocks.


def _read(files: list[str], flags: dict[str, Any], checked: Checked) -> Iterator[Entry]:
    """The files' exchanges. On the way, it fills `checked`."""
    request = read_request(flags["request"])
    for path in files:
        file = read_exchanges(path, request, partial=flags["partial"])
        checked.unreadable += [plain(damage.message) for damage in file.damage]
        for capture in in_sequence(file.captures):
            entry = Entry.of_saved(capture, checked.policy)
            checked.results.append(entry.result)
            checked.summary.add(entry.result)
            yield entry


def _run_in(path: str) -> Run | None:
    if not Path(path).is_file():
        return None
    with failing_on(OSError, plain(f"cannot read {path}")):
        data = as_utf8(Path(path).read_bytes()).removeprefix(BOM)
    if data.startswith(b"<!doctype html>") and b"<title>wirelint</title>" in data:
        advice = "To compare tests, give their JSON reports, which `--format json --output FILE` writes"
        raise CliError(plain(f"{path} is an HTML report: open it in a browser. {advice}."))
    if b'"scenarios"' not in data or not as_object(document := parse(data)).keys() >= {"scenarios", "summary"}:
        return None
    try:
        return run_from_json(document)
    except ReportError as error:
        raise CliError(plain(f"cannot read the report {path}: {error}")) from None
