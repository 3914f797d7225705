"""`wirelint proxy`."""

import asyncio
import signal
import socket
import sys
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from typing import Any

import click

from ...inspector.server import Inspector, Store
from ...proxy import Settings
from ...proxy.recording import Recorder
from ...proxy.relay import INJECT_HEADER, holds_key, is_loopback
from ...proxy.runtime import Service, notices_to
from ...proxy.transport import new_loop, parse_upstream, raise_file_limit, url_of
from ...validator import Level, Policy
from ...validator.protocol import Json
from ..errors import CliError, failing_on
from ..options import rule_options
from ..reports import count_of
from .bundled import bundled_backend
from .proxy_flags import proxy_flags, read_recorder_settings, read_settings, with_short_variables
from .proxy_log import Log
from .serving import STOP_SIGNALS, inspector_token, listen_or_fail, on_stop_signal

_INSPECTOR_MEMORY = 128 * 2**20
_FIRST_FAULT = "terminal-chunk-repeated"  # It can be injected into any reply, however that ends.
_FIRST_REQUEST = (
    '{"model": "default", "stream": true, "messages": [{"role": "user", "content": "Say hi"}], "max_tokens": 16}'
)


@with_short_variables
@click.command("proxy")
@proxy_flags
@rule_options
def command(policy: Policy, fail_on: Level | None, **flags: Any) -> None:
    """Check every reply on its way to the client.

    Prints each exchange with its findings, and a summary when stopped with Ctrl-C or SIGTERM. Each flag can also
    come from the environment, as WIRELINT_MODE does for --mode, or from the proxy section of wirelint.yaml.
    """
    settings, recording = read_settings(flags, policy), read_recorder_settings(flags)
    host, is_bundled = flags["host"], flags["upstream"] is None
    raise_file_limit()
    with ExitStack() as stack:
        listener = stack.enter_context(listen_or_fail(host, flags["port"]))
        if holds_key(settings) and settings.client_key is None and not is_loopback(listener.getsockname()[0]):
            raise CliError(f"anyone who can reach {host} could spend the upstream's key: add --client-key-env")
        admin = inspector = None
        if (admin_port := _admin_port(flags)) is not None:
            admin = stack.enter_context(listen_or_fail(flags["admin_host"], admin_port))
            if flags["inspect"]:
                token = inspector_token("--inspect-token-env", flags["inspect_token_env"], admin)
                inspector = Inspector(Store(flags["inspect_memory"] or _INSPECTOR_MEMORY), policy, token)
        log = stack.enter_context(closing(Log(settings.mode, as_json=flags["log_format"] == "json")))
        stack.enter_context(notices_to(log.notice))
        with failing_on(OSError, f"cannot record to {flags['record']}"):
            recorder = stack.enter_context(closing(Recorder(recording))) if recording else None
        if is_bundled:
            settings = replace(
                settings, upstream=stack.enter_context(bundled_backend(flags["model"])), injects_on_request=True
            )
        run = _Run(settings, listener, admin, log, recorder, inspector, flags["workers"], is_bundled)
        with asyncio.Runner(loop_factory=new_loop) as runner:
            runner.run(run.until_stopped())
        if recorder:
            _finish_recording(recorder, log, masks=flags["record_mask"])
        if unrecorded := recorder.dropped if recorder else 0:
            log.notice(f"{count_of(unrecorded, 'exchange')} could not be recorded in {flags['record']}")
        log.summarise()
    sys.exit(2 if unrecorded else 1 if log.summary.fails(fail_on) else 0)


@dataclass(frozen=True)
class _Run:
    settings: Settings
    listener: socket.socket
    admin: socket.socket | None
    log: Log
    recorder: Recorder | None
    inspector: Inspector | None
    workers: int
    is_bundled: bool

    async def until_stopped(self) -> None:
        service = Service(self.settings, self.workers, self._dropped)
        service.observers.append(self.log.exchange)
        if self.recorder:
            service.observers.append(self.recorder.add)
        if self.inspector:
            self.inspector.watch(service, self.settings, url_of(self.listener))
        on_stop_signal(lambda: self._stop(service))
        with failing_on(ChildProcessError):
            await service.run(self.listener, self.admin, self._announce)

    def _announce(self) -> None:
        url, admin, mode = url_of(self.listener), self.admin and url_of(self.admin), self.settings.mode
        upstream = str(parse_upstream(self.settings.upstream).with_user(None).with_query(None))
        behind = "the bundled backend" if self.is_bundled else upstream
        lines = [f"Listening on {url}/v1 in {mode} mode, in front of {behind}"]
        if self.settings.edits and not mode.repairs:
            lines.append("The edits to requests in the configuration are not made: they need --mode repair or rescue")
        if admin:
            lines.append(f"Health and metrics are at {admin}/health and {admin}/metrics")
        if self.inspector:
            lines.append(f"The inspector is at {admin}/")
        if self.is_bundled:
            curl = f"curl -N {url}/v1/chat/completions -d '{_FIRST_REQUEST}'"
            lines.append(f"Try: {curl}")
            lines.append(
                f"That reply is valid. To see a fault and its repair: {curl} -H '{INJECT_HEADER}: {_FIRST_FAULT}'"
            )
        self.log.listening("\n".join(lines), url=url, admin_url=admin, upstream=upstream, mode=mode.value)

    def _stop(self, service: Service) -> None:
        if not service.stopping.is_set() and (count := service.server.open_exchanges):
            seconds = self.settings.drain_timeout
            self.log.notice(f"waiting up to {seconds:g} s for {count_of(count, 'open exchange')}; signal again to stop")
        service.stop()

    def _dropped(self) -> dict[str, int]:
        return {"log": self.log.dropped, "recording": self.recorder.dropped if self.recorder else 0}


def _finish_recording(recorder: Recorder, log: Log, *, masks: bool) -> None:
    for number in STOP_SIGNALS:
        signal.signal(number, lambda _number, _frame: recorder.abandon())
    if masks and (count := recorder.queued):
        log.notice(f"masking {count_of(count, 'exchange')} for the recording; signal again to stop")
    recorder.close()


def _admin_port(flags: Json) -> int | None:
    if flags["admin_port"] is None and flags["inspect"]:
        return flags["port"] and (flags["port"] + 1) % 2**16
    return flags["admin_port"]
