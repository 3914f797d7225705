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
        """The fix for renumbering. Until the server's numbers go wrong, only another repair can have shifted them."""

    def is_resent(self, event: Event) -> bool:
        """Whether a numbered event is an exact repeat of the previous one."""
        previous, self._previous = self._previous, event.raw
        return self.age_of(event) == 0 and event.raw == previous

    def age_of(self, event: Event) -> int | None:
        """How many events ago this sequence number was used. None if it is new, or the numbers are unreliable."""
        sent = event.data.get(KEY)
        return self._expected - 1 - sent if self._is_sound and is_count(sent) and sent < self._expected else None

    def check(self, event: Event) -> None:
        """Check the sequence number of an arriving event."""
        sent = event.data.get(KEY)
        if not is_count(sent) or sent != self._expected:
            self._is_sound &= is_count(sent) and sent > self._expected
            rule = "sequence-number-missing" if sent is None else "sequence-number-wrong"
            self._fix = self._exchange.flag(
                rule, event, repairable=bool(self._fix), number=sent, expected=self._expected
            )
        self._expected = (sent if is_count(sent) else self._expected) + 1

    def stamp(self, event: Event) -> bool:
        """Give an outgoing event the next number. Call it for each, in order. Return whether its number was right."""
        is_right = event.data.get(KEY) == self.next and is_count(event.data[KEY])
        if not is_right:
            self._fix.set_at(Spot(event, event.data, KEY), self.next)
        self.next += 1
        return is_right

    def skip(self, events: int) -> None:
        """Count events that took the fast path, and so had the right numbers."""
        self._expected += events
        self.next += events

    def add(self, data: Json, fix: Fix, before: Event) -> Event:
        event = made_event(data | {KEY: self.next}, before)
        fix.insert(event, before)
        self.next += bool(fix)
        return event
