"""The proxy's log, as text or JSON lines. If stdout blocks, lines are dropped so that traffic never waits."""

import json
import os
import select
import sys
from datetime import UTC, datetime

import click

from ...proxy.recording import BackgroundWriter, RelayedExchange
from ...validator import Mode
from ...validator.findings import plain, unchecked_traffic
from ...validator.protocol import Json
from ..reports import Summary, count_of
from .proxy_text import TextLog

_MAX_QUEUED = 4 * 2**20
_MOST_NOTICES = 100


class Log:
    def __init__(self, mode: Mode, *, as_json: bool) -> None:
        self.summary = Summary()
        self._text = TextLog(repairs=mode.repairs)
        self._as_json = as_json
        self._has_colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
        self._noticed: set[str] = set()
        self._told_dropped = 0
        self._writer = stdout_writer()

    @property
    def dropped(self) -> int:
        return self._writer.dropped

    def listening(self, text: str, **facts: object) -> None:
        self._print("listening", text, facts)

    def notice(self, message: str) -> None:
        """Print a line of the proxy's own. Unlike the other methods, it may be called from any thread."""
        self._print("notice", f"wirelint: {plain(message)}", {"message": message})

    def exchange(self, exchange: RelayedExchange) -> None:
        self.summary.add(exchange.result)
        if self._as_json:
            self._print("exchange", "", self._facts(exchange))
        else:
            self._print("exchange", "\n".join(self._text.exchange(exchange)), {})
        if exchange.cure:
            self._notice_once(
                f"to make these edits on the first try, put this in wirelint.yaml: edits: {exchange.cure}"
            )
        reason = exchange.result.unchecked
        if reason and (traffic := unchecked_traffic(f"{exchange.method} {exchange.path}", reason)):
            self._notice_once("{} pass as they are: nothing is checked or repaired. Fix: {}".format(*traffic))

    def summarise(self) -> None:
        self._print("summary", "\n".join(["", *self._text.summary()]), self.summary.to_json())

    def close(self) -> None:
        self._writer.close()

    def _notice_once(self, message: str) -> None:
        if message not in self._noticed and len(self._noticed) < _MOST_NOTICES:
            self._noticed.add(message)
            self.notice(message)

    def _facts(self, exchange: RelayedExchange) -> Json:
        return {
            "method": exchange.method,
            "path": exchange.path,
            "status": exchange.status,
            "seconds": round(exchange.seconds, 3),
            "first_chunk_seconds": exchange.first_chunk and round(exchange.first_chunk, 3),
            "end": exchange.end.value,
            "verdict": exchange.verdict,
            **exchange.result.to_json(),
        }

    def _print(self, event: str, text: str, facts: Json) -> None:
        line, dropped = self._format(event, text, facts), self.dropped
        if missed := dropped - self._told_dropped:
            message = f"the output was blocked, and the log lacks {count_of(missed, 'line')}"
            line = self._format("notice", f"wirelint: {message}", {"message": message}) + line
        if self._writer.put(line, len(line)):
            self._told_dropped = dropped

    def _format(self, event: str, text: str, facts: Json) -> bytes:
        if self._as_json:
            text = json.dumps({"time": datetime.now(UTC).isoformat(timespec="milliseconds"), "event": event, **facts})
        elif not self._has_colour:
            text = click.unstyle(text)
        return output_line(text)


def output_line(text: str) -> bytes:
    return f"{text}\n".encode(sys.stdout.encoding, errors="backslashreplace")


def stdout_writer() -> BackgroundWriter[bytes]:
    return BackgroundWriter(_write, _MAX_QUEUED)


def _write(line: bytes) -> bool:
    """Write to stdout's descriptor. With sys.stdout, a blocked thread would still hold its lock at exit."""
    rest = memoryview(line)
    while rest:
        try:
            rest = rest[os.write(sys.stdout.fileno(), rest) :]
        except BlockingIOError:
            select.select([], [sys.stdout], [])
        except OSError:
            return False
    return True
