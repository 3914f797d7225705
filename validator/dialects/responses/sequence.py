"""Sequence numbers, and the events that a repair adds between the server's."""

from ...checks import Exchange, Fix, made_event
from ...protocol import Event, Json, is_count

KEY = "sequence_number"


class Sequence:
    def __init__(self, exchange: Exchange) -> None:
        self.next = 0
        """The number that the client is to see next."""
        self._exchange = exchange
        self._expected = 0
        self._renumbers = True

    def check(self, event: Event) -> None:
        """For each event as it arrives."""
        sent = event.data.get(KEY)
        if not is_count(sent) or sent != self._expected:
            rule = "sequence-number-missing" if sent is None else "sequence-number-wrong"
            self._renumbers &= bool(self._exchange.flag(rule, event, number=sent, expected=self._expected))
        self._expected = (sent if is_count(sent) else self._expected) + 1

    def stamp(self, event: Event) -> bool:
        """For each event that goes on to the client, in order. Return whether it had the right number."""
        is_right = event.data.get(KEY) == self.next and is_count(event.data[KEY])
        if not is_right:
            event.edit(event.data, KEY, self.next, visible=self._renumbers)
        self.next += 1
        return is_right

    def skip(self) -> None:
        """An event with the right number has taken the shortcut."""
        self._expected += 1
        self.next += 1

    def add(self, data: Json, fix: Fix, before: Event) -> None:
        if fix:
            self._exchange.outbox.insert(made_event(data | {KEY: self.next}, before), before)
            self.next += 1
