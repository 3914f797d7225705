"""`wirelint inspect`."""

import sys
import threading
import webbrowser
from typing import Any

import click
from aiohttp import web

from ...inspector import Entry
from ...inspector.server import Inspector, Store
from ...proxy.transport import url_of
from ...validator import Level, Policy
from ..options import input_options, read_exchanges, read_request, rule_options
from ..reports import Summary, count_of
from .serving import inspector_token, listen_or_fail, serve_until_signalled


@click.command("inspect")
@click.argument("files", nargs=-1, required=True, metavar="FILE...")
@input_options
@click.option("--host", default="127.0.0.1", show_default=True, help="Any other than loopback needs --token-env.")
@click.option("--port", type=click.IntRange(0, 65535), default=8486, show_default=True, help="0 picks a free one.")
@click.option("--token-env", metavar="NAME", help="Show the exchanges only to those with the token in this variable.")
@click.option("--open", "opens", is_flag=True, help="Open the page in a browser.")
@rule_options
def command(files: tuple[str, ...], policy: Policy, fail_on: Level | None, **flags: Any) -> None:
    """Look through saved exchanges in a browser.

    FILE is anything that `wirelint check` reads. For a page that needs no server, use `check --format html`.
    """
    body, store, summary = read_request(flags["request"]), Store(), Summary()
    with listen_or_fail(flags["host"], flags["port"]) as listener:
        token = inspector_token("--token-env", flags["token_env"], listener)
        for path in files:
            for capture in read_exchanges(path, body, partial=flags["partial"]).captures:
                store.add(entry := Entry.of_saved(capture, policy))
                summary.add(entry.result)
        app, url = web.Application(), f"{url_of(listener)}/"
        Inspector(store, policy, token, ", ".join(files)).add_routes(app)

        def ready() -> None:
            click.echo(f"The inspector is at {url} with {count_of(summary.exchanges, 'exchange')}")
            if flags["opens"]:
                threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()  # A text browser blocks.

        serve_until_signalled(app, listener, ready)
    sys.exit(1 if summary.fails(fail_on) else 0)
