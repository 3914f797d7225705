"""Where a stream puts its usage: once, in a chunk of its own after the last finish, and only if asked."""

from collections import deque
from collections.abc import Callable
from functools import partial

from ...checks import Exchange, ObjectField, UsageKeys, adds_up, check_final_usage, counts_in, read_usage
from ...delivery import Fix, Hold
from ...protocol import Event, Json, Spot, Usage, is_object, objects_in

KEYS = UsageKeys("prompt_tokens", "completion_tokens", "total_tokens")

_BARE_CHUNK = frozenset({"id", "object", "created", "model", "choices", "usage", "system_fingerprint"})


class UsagePlacement:
    def __init__(self, exchange: Exchange, make_chunk: Callable[[Event], Event]) -> None:
        self.counts: Usage | None = None
        self.is_final = False
        self.closes_out = False
        """Usage first came after the last output, which shows that the server believed it was done."""
        self._exchange = exchange
        self._make_chunk = make_chunk
        self._latest: Event | None = None
        self._hold: Hold | None = None
        self._taken_out: tuple[Json, Fix] | None = None

    @property
    def held(self) -> Event | None:
        """The held event with the latest usage, while that may still prove to be in the right place."""
        return self._hold.event if self._hold else None

    def read(self, event: Event, *, has_output: bool, finishes: bool) -> None:
        if has_output:
            self.is_final = self.closes_out = False
        if self.held and (has_output or (finishes and not self.held.data.get("choices"))):
            self._take_out(self._exchange.flag("usage-early", self.held), self.held)
        if not is_object(event.data.get("usage")):
            return
        counts = read_usage(self._exchange, Spot(event, event.data, "usage"), KEYS)
        if counts is None:
            return
        self.closes_out = self.closes_out or (self.counts is None and not has_output)
        self.counts, self._latest = counts, event
        self.is_final = finishes or not has_output
        if self._exchange.request.running_usage or event.is_body:
            return
        if self.held:
            self._take_out(self._exchange.flag("usage-repeated", event), self.held)
        if self.is_final:
            self._hold, self._taken_out = self._exchange.outbox.hold(event), None
        else:
            self._take_out(self._exchange.flag("usage-early", event), event)

    def is_in(self, event: Event) -> bool:
        return self._latest is event

    def as_field(self, schema: str) -> ObjectField:
        """The fast path's handler for usage, for chunks that carry both output and usage as the last one did."""
        moves = not self._exchange.request.running_usage and self._exchange.will_repair("usage-early")
        skimmed: deque[Json] = deque(maxlen=1)

        def on_last(event: Event) -> None:
            self.counts, self._latest = counts_in(skimmed[0], KEYS), event
            if moves and self._taken_out:
                self._taken_out = skimmed[0], self._taken_out[1]

        return ObjectField("usage", schema, partial(adds_up, keys=KEYS), skimmed.append, on_last)

    def close(self, last: Event, before: Event | None, *, finish: Event | None, has_output: bool) -> None:
        """Check the final usage and move it to its place. `finish` is the last finish chunk, if it is not yet sent."""
        exchange = self._exchange
        if self.counts is None or self._latest is None:
            if last.is_body:
                exchange.flag("body-usage-missing", last)
            elif exchange.request.usage and before is not None:
                exchange.flag("usage-missing", last)
            return
        check_final_usage(exchange, self._latest, self.counts, has_output=has_output)
        if not last.is_body and exchange.request.stream and not exchange.request.usage:
            if fix := exchange.flag("usage-unasked", self._latest):
                if self.held:
                    self._take_out(fix, self.held)
                if self._taken_out:
                    fix.record()
                self._taken_out = None
        elif self.held and exchange.request.usage and objects_in(self.held.data.get("choices")):
            self._take_out(exchange.flag("usage-misplaced", self.held), self.held)
        # A client that did not ask for usage may not expect a chunk without choices.
        self.put_back(before, onto=finish if exchange.request.usage is False else None)

    def put_back(self, before: Event | None, onto: Event | None = None) -> None:
        if self._hold:
            self._hold.release()
        if self._taken_out is None or self._latest is None:
            return
        (usage, fix), self._taken_out = self._taken_out, None
        if onto is None:
            onto = self._make_chunk(self._latest)
            fix.insert(onto, before)
        fix.set_at(Spot(onto, onto.data, "usage"), usage)

    def _take_out(self, fix: Fix, event: Event) -> None:
        chunk = event.data
        if fix:
            self._taken_out = chunk["usage"], fix
            fix.set_at(Spot(event, chunk, "usage"), None)
            if chunk.keys() <= _BARE_CHUNK and all(map(_says_nothing, objects_in(chunk.get("choices")))):
                fix.drop(event)
        if self._hold and event is self.held:
            self._hold.release()


def _says_nothing(part: Json) -> bool:
    return not any(value for key, value in part.items() if key != "index")
