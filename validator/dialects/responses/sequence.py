"""Sequence numbers, and the events that a repair adds between the server's."""

from ...checks import Exchange, made_event
from ...delivery import Fix
from ...protocol import Event, Json, Spot, is_count

KEY = "sequence_number"


class Sequence:
    def __init__(self, exchange: Exchange) -> None:
        self.next = 0
        """The number that the client is to see next."""
        self._exchange = exchange
        self._expected = 0
        self._is_sound = True
        self._previous = b""
        self._fix = exchange.anticipate(None)
        """Until the server's own numbers go wrong, only another repair can have shifted them."""

    def is_resent(self, event: Event) -> bool:
        """Whether a numbered event is the one before it again."""
        previous, self._previous = self._previous, event.raw
        return self.age_of(event) == 0 and event.raw == previous

    def age_of(self, event: Event) -> int | None:
        """How many events have come since one had this number. None if none has, or the numbers mean nothing."""
        sent = event.data.get(KEY)
        return self._expected - 1 - sent if self._is_sound and is_count(sent) and sent < self._expected else None

    def check(self, event: Event) -> None:
        """For each event as it arrives."""
        sent = event.data.get(KEY)
        if not is_count(sent) or sent != self._expected:
            self._is_sound &= is_count(sent) and sent > self._expected
            rule = "sequence-number-missing" if sent is None else "sequence-number-wrong"
            self._fix = self._exchange.flag(
                rule, event, repairable=bool(self._fix), number=sent, expected=self._expected
            )
        self._expected = (sent if is_count(sent) else self._expected) + 1

    def stamp(self, event: Event) -> bool:
        """For each event that goes on to the client, in order. Return whether it had the right number."""
        is_right = event.data.get(KEY) == self.next and is_count(event.data[KEY])
        if not is_right:
            self._fix.set_at(Spot(event, event.data, KEY), self.next)
        self.next += 1
        return is_right

    def skip(self, events: int) -> None:
        """Events with the right numbers have taken the fast path."""
        self._expected += events
        self.next += events

    def add(self, data: Json, fix: Fix, before: Event) -> Event:
        event = made_event(data | {KEY: self.next}, before)
        fix.insert(event, before)
        self.next += bool(fix)
        return event
