"""The flags of `wirelint proxy`, and the settings that they make."""

import math
import os
import re
import ssl
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

import click
from yarl import URL

from ...proxy import Settings
from ...proxy.recording import RecorderSettings
from ...proxy.replay import Schedule
from ...proxy.transport import parse_upstream, tls_context
from ...validator import Mode, Policy
from ...validator.dialects import MAIN
from ...validator.faults import faults_named
from ...validator.protocol import Json
from ...validator.requests import RequestRepairs
from ..errors import CliError, failing_on
from ..options import INJECT_ONCE, INJECT_TURN, Command, declared_edits, parse_size, with_options
from .serving import key_in


def seconds(value: object) -> float:
    """Parse a number of seconds. click shows this function's name as the flag's value type."""
    if not re.fullmatch(r"\d{1,8}(\.\d*)?|\.\d+", str(value)):
        raise click.BadParameter(f"{value!r} is not a number of seconds")
    return float(str(value))


def size(value: object) -> int:
    if not (count := parse_size(value)):
        raise click.BadParameter(f"{value!r} is not a size, such as 500k or 100M")
    return count


def origin(value: object) -> str:
    """Parse an origin into the form that browsers send: in lower case, and without a default port."""
    with suppress(ValueError):
        if re.fullmatch(r"[a-z][a-z0-9+.-]*://([\w.-]+|\[[0-9a-f:]+\])(:\d+)?/?", str(value), re.I):
            return str(URL(str(value)).origin())
    raise click.BadParameter(f"{value!r} is not an origin, such as http://localhost:5173")


def _timeout(name: str, default: float, help: str) -> Any:
    return click.option(f"--{name}-timeout", type=seconds, default=int(default), show_default=True, help=help)


_NEEDS = {
    **dict.fromkeys(("inspect_token_env", "inspect_memory"), "inspect"),
    **dict.fromkeys(("record_faulty", "record_mask", "record_max_size"), "record FILE"),
    **dict.fromkeys(("inject_once", "inject_turn"), "inject FAULT"),
}
_PORT = click.IntRange(0, 65535)
_FILE = click.Path(path_type=Path)
_FLAGS = (
    click.option("--upstream", metavar="URL", help="The server to check.  [default: start the bundled backend]"),
    click.option("--model", metavar="NAME", help="The bundled backend's model: a hub id or a folder."),
    click.option(
        "--mode",
        type=click.Choice([mode.value for mode in Mode]),
        default="report",
        show_default=True,
        help="report changes no byte; repair corrects what it safely can; strict fails a reply at its first error; "
        "rescue also lifts calls out of the text, and adapts or resends a request that fails.",
    ),
    click.option("--host", default="127.0.0.1", show_default=True),
    click.option("--port", type=_PORT, default=8484, show_default=True, help="0 picks a free one."),
    click.option(
        "--upstream-dialect",
        type=click.Choice([MAIN.name]),
        help="Serve Responses and Messages from the upstream's Chat route, for Codex and Claude Code.",
    ),
    click.option(
        "--upstream-stream",
        type=click.Choice(["as-asked", "always", "never"]),
        default="as-asked",
        show_default=True,
        help="Whether the upstream is asked to stream. The client still gets what it asked for.",
    ),
    click.option("--ask-usage", is_flag=True, help="Ask for a stream's usage, to see truncation, and strip it again."),
    click.option(
        "--retries",
        type=click.IntRange(0, 10),
        default=Settings.retries,
        show_default=True,
        metavar="N",
        help="How often rescue mode sends a request again after a failure that came before any output.",
    ),
    click.option(
        "--keep-alive",
        type=seconds,
        help="Send a stream's client a keep-alive after this much silence.  [default: 10 if translated, else never]",
    ),
    click.option(
        "--inject",
        multiple=True,
        metavar="FAULT",
        help="Put this fault into each reply, which then waits until it is whole. May be repeated.",
    ),
    INJECT_ONCE,
    INJECT_TURN,
    _timeout("connect", Settings.connect_timeout, "For a connection to the upstream. 0 means no limit."),
    _timeout("first-byte", Settings.first_byte_timeout, "For the first byte of the reply. 0 means no limit."),
    _timeout("silence", Settings.silence_timeout, "For each byte after that. 0 means no limit."),
    _timeout("client", Settings.client_timeout, "For a client that stops sending or reading. 0 means no limit."),
    _timeout("drain", Settings.drain_timeout, "For open exchanges when stopping. 0 ends them at once."),
    click.option("--upstream-key-env", metavar="NAME", help="Replace the client's key with the one in this variable."),
    click.option("--client-key-env", metavar="NAME", help="Serve only clients that have the key in this variable."),
    click.option("--upstream-ca", type=_FILE, metavar="FILE", help="Trust this authority, not the system's."),
    click.option("--allow-origin", type=origin, multiple=True, help="Let web pages from here use the proxy."),
    click.option("--record", type=_FILE, metavar="FILE", help="Append what the upstream sent."),
    click.option("--record-faulty", is_flag=True, help="Record only exchanges with an error or a warning."),
    click.option("--record-mask", is_flag=True, help="Mask the recording's text, and keep its structure."),
    click.option("--record-max-size", type=size, help="Start a new file at this size, such as 100M."),
    click.option(
        "--record-keep",
        type=click.IntRange(1, 1000),
        default=RecorderSettings.keep,
        show_default=True,
        metavar="N",
        help="How many full files to keep.",
    ),
    click.option("--admin-port", type=_PORT, help="Serve /health and /metrics here."),
    click.option("--admin-host", default="127.0.0.1", show_default=True),
    click.option("--inspect", is_flag=True, help="Serve the inspector on the admin port, by default --port plus 1."),
    click.option("--inspect-token-env", metavar="NAME", help="Show it only to those with the token in this variable."),
    click.option("--inspect-memory", type=size, help="Keep the latest exchanges that fit in this.  [default: 128M]"),
    click.option("--log-format", type=click.Choice(["text", "json"]), default="text", show_default=True),
    click.option(
        "--workers", type=click.IntRange(1, 256), default=1, show_default=True, metavar="N", help="Relaying processes."
    ),
)


def proxy_flags(command: Command) -> Command:
    return with_options(command, _FLAGS)


def with_short_variables(command: click.Command) -> click.Command:
    """Let WIRELINT_MODE stand for WIRELINT_PROXY_MODE, and so on for each flag. The longer name wins."""
    for flag in command.params:
        names = (f"WIRELINT_{scope}{flag.name}".upper() for scope in ("PROXY_", ""))
        # For a Service named wirelint, Kubernetes itself sets WIRELINT_PORT=tcp://10.0.0.1:8484.
        flag.envvar = [name for name in names if not os.environ.get(name, "").startswith("tcp://")]
        cast(click.Option, flag).allow_from_autoenv = False
    return command


def read_settings(flags: Json, policy: Policy) -> Settings:
    """Validate the flags and build the settings. Without --upstream, the caller must set the backend's address."""
    if flags["upstream"] is not None and flags["model"] is not None:
        raise CliError("--model chooses the bundled backend's model, so it cannot go with --upstream")
    if flags["workers"] > 1 and sys.platform == "win32":
        raise CliError("--workers needs Linux or macOS")
    if flags["workers"] > 1 and flags["inject_once"]:
        raise CliError("--inject-once cannot go with --workers, which share no state")
    for name, needed in _NEEDS.items():
        if flags[name] and not flags[needed.split()[0]]:
            raise CliError(f"--{name.replace('_', '-')} needs --{needed}")
    with failing_on(ValueError):
        faults = tuple(faults_named(flags["inject"]))
    settings = Settings(
        upstream="127.0.0.1" if flags["upstream"] is None else flags["upstream"],
        mode=Mode(flags["mode"]),
        policy=policy,
        upstream_dialect=flags["upstream_dialect"],
        request_repairs=RequestRepairs(
            {"always": True, "never": False}.get(flags["upstream_stream"]),
            flags["ask_usage"] or (flags["mode"] == Mode.RESCUE and policy.allows_repair("usage-requested")),
        ),
        edits=declared_edits(),
        retries=flags["retries"],
        keep_alive=flags["keep_alive"] or None,
        faults=faults,
        fault_schedule=Schedule(flags["inject_once"], flags["inject_turn"]),
        keep_captures=flags["record"] is not None or flags["inspect"],
        connect_timeout=flags["connect_timeout"] or math.inf,
        first_byte_timeout=flags["first_byte_timeout"] or math.inf,
        silence_timeout=flags["silence_timeout"] or math.inf,
        client_timeout=flags["client_timeout"] or math.inf,
        drain_timeout=flags["drain_timeout"],
        upstream_key=key_in("--upstream-key-env", flags["upstream_key_env"]),
        client_key=key_in("--client-key-env", flags["client_key_env"]),
        upstream_ca=flags["upstream_ca"],
        allowed_origins=frozenset(flags["allow_origin"]),
    )
    _check_upstream(settings, flags["host"], flags["port"])
    _check_request_repairs(settings)
    return settings


def read_recorder_settings(flags: Json) -> RecorderSettings | None:
    return flags["record"] and RecorderSettings(
        flags["record"], flags["record_max_size"], flags["record_keep"], flags["record_faulty"], flags["record_mask"]
    )


def _check_upstream(settings: Settings, host: str, port: int) -> None:
    with failing_on(ValueError, "--upstream"):
        url = parse_upstream(settings.upstream)
    if url.port == port and _is_same_host(url.host or "", host):
        raise CliError(f"--upstream is the proxy's own address: give the proxy another --port than {port}")
    if settings.upstream_key and (url.user or url.password):
        raise CliError("--upstream-key-env cannot go with a password in the upstream's URL")
    if settings.upstream_ca is None:
        return
    if url.scheme != "https":
        raise CliError("--upstream-ca needs an https upstream")
    try:
        tls_context(settings)
    except OSError as error:
        reason = "it holds no PEM certificate" if isinstance(error, ssl.SSLError) else error.strerror
        raise CliError(f"--upstream-ca: cannot read {settings.upstream_ca}: {reason}") from None


def _is_same_host(upstream: str, bound: str) -> bool:
    if bound in ("", "0.0.0.0"):
        return upstream in ("localhost", "127.0.0.1", "0.0.0.0")
    return upstream == bound or {upstream, bound} == {"localhost", "127.0.0.1"}


def _check_request_repairs(settings: Settings) -> None:
    if settings.upstream_dialect and not settings.mode.repairs:
        raise CliError("--upstream-dialect changes what is sent, so it needs --mode repair or rescue")
    repairs = settings.request_repairs
    for flag, rule, is_wanted in (
        ("--upstream-stream", "request-streamed", repairs.stream is True),
        ("--upstream-stream", "request-unstreamed", repairs.stream is False),
        ("--ask-usage", "usage-requested", repairs.usage),
        ("--keep-alive", "keepalive-added", settings.keep_alive is not None),
    ):
        if is_wanted and not settings.mode.repairs:
            raise CliError(f"{flag} changes what is sent, so it needs --mode repair or rescue")
        if is_wanted and not settings.policy.allows_repair(rule):
            raise CliError(f"{flag} is the repair of the rule {rule}, which is switched off")
