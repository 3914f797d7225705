"""The opt-in repair that ends a text at a stop string or end token which the server let through."""

from ..protocol import Spot
from .exchange import Exchange, Fix
from .text import END_TOKENS


class Cutter:
    """Holds back the pieces in which a stop string may have begun."""

    def __init__(self, exchange: Exchange, rule_by_stop: dict[str, str]) -> None:
        self.fix: Fix | None = None
        """Set once the text has been cut."""
        self._exchange = exchange
        self._rule_by_stop = rule_by_stop
        self._held: list[Spot] = []
        self._kept: list[str] = []

    @classmethod
    def if_wanted(cls, exchange: Exchange) -> "Cutter | None":
        stops = {"end-token-leaked": END_TOKENS, "stop-string-leaked": exchange.request.stop}
        wanted = {stop: rule for rule in stops if exchange.will_repair(rule) for stop in stops[rule]}
        return cls(exchange, wanted) if wanted else None

    @property
    def text(self) -> str:
        return "".join(self._kept)

    def add(self, spot: Spot) -> None:
        if self.fix is not None:
            self.fix.set_at(spot, "")
            return
        self._exchange.outbox.hold(spot.event)
        self._held.append(spot)
        text = "".join(held.value for held in self._held)
        if found := [(text.index(stop), stop) for stop in self._rule_by_stop if stop in text]:
            self._cut(*min(found))
        elif not any(text.endswith(stop[:n]) for stop in self._rule_by_stop for n in range(1, len(stop))):
            self.let_go()

    def let_go(self) -> None:
        for spot in self._held:
            self._kept.append(spot.value)
            self._exchange.outbox.release(spot.event)
        self._held.clear()

    def _cut(self, at: int, stop: str) -> None:
        self.fix = self._exchange.flag(self._rule_by_stop[stop], self._held[-1].event, stop=stop)
        for spot in self._held:
            piece = spot.value
            self.fix.set_at(spot, piece[: max(at, 0)])
            at -= len(piece)
        self.let_go()
