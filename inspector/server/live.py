"""A running proxy's exchanges. It hands over the finished ones, and the open ones are fetched when the page asks."""

import time

from ...proxy import Settings
from ...proxy.recording import OpenExchange, RelayedExchange
from ...proxy.runtime import Service
from ...proxy.transport import parse_upstream
from ...validator import Level
from ...validator.protocol import Json
from ..entry import WIDTH, Entry, rules_in_row
from .store import Store

_MOST_NEW_ROWS = 16
"""For each listing. A new row takes a pass over its whole exchange, and the proxy's traffic waits for that."""


class Traffic:
    """An exchange's id is the number in its name, as the proxy's log shows it."""

    def __init__(self, service: Service, settings: Settings, store: Store) -> None:
        self.upstream = str(parse_upstream(settings.upstream).origin())
        self._proxy = service.server
        self._mode = settings.mode
        self._rows: dict[str, Json] = {}
        service.observers.append(lambda exchange: store.add(self._entry(exchange), **_facts(exchange)))

    @property
    def open_exchanges(self) -> int:
        return self._proxy.open_exchanges

    async def open_rows(self) -> list[Json]:
        exchanges = await self._proxy.peek()
        oldest_first = sorted(exchanges, key=lambda exchange: -exchange.progress.seconds)
        if new := [exchange.name for exchange in oldest_first if self._needs_row(exchange)]:
            exchanges = await self._proxy.peek(frozenset(new[:_MOST_NEW_ROWS]))
        self._rows = {exchange.name: row for exchange in exchanges if (row := self._row(exchange))}
        return list(self._rows.values())

    async def open_entry(self, entry_id: int) -> Entry | None:
        exchanges = await self._proxy.peek(frozenset([f"#{entry_id}"]))
        return next((self._entry(one.so_far) for one in exchanges if one.so_far), None)

    def _needs_row(self, exchange: OpenExchange) -> bool:
        """The tries are settled once there is a status."""
        return exchange.name not in self._rows or self._rows[exchange.name]["status"] != exchange.progress.status

    def _row(self, exchange: OpenExchange) -> Json | None:
        so_far, progress = exchange.so_far, exchange.progress
        row = self._entry(so_far).to_row() | _facts(so_far) if so_far else self._rows.get(exchange.name)
        if row is None:
            return None
        levels = {rule: Level(level) for rule, level in row["rules"].items()} | exchange.levels
        return row | {
            "isOpen": True,
            "leftOpen": None,
            "hasEnded": progress.has_ended,
            "status": progress.status,
            "size": progress.size,
            "seconds": progress.seconds,
            "lastOutput": progress.last_output,
            "stalls": [list(stall) for stall in progress.stalls],
            "stall": max((stall.seconds for stall in progress.stalls), default=None),
            **rules_in_row(levels),
        }

    def _entry(self, exchange: RelayedExchange) -> Entry:
        remark = None if exchange.capture else "The proxy kept nothing of this exchange."
        return Entry(exchange.result, exchange.capture, self._mode, self.upstream, remark=remark)


def _facts(exchange: RelayedExchange) -> Json:
    return {
        "id": int(exchange.result.name.removeprefix("#")),
        "route": f"{exchange.method} {exchange.path}"[:WIDTH],
        "status": exchange.status,
        "time": (exchange.capture and exchange.capture.time) or time.time() - exchange.seconds,
    }
