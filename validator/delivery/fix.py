"""The one way in which a check changes what the client gets."""

from typing import Any

from ..findings import Finding, rules
from ..protocol import ABSENT, Event, Failure, Json, Spot
from .outbox import Outbox

_ENDS_WITH_AN_ERROR = "end the reply with an error"


class Fix:
    """Applies the repair for one occurrence of a fault. It is truthy if that repair is switched on.

    While the repair is off, an edit still reaches the event's data but is hidden from the client, and every other
    method does nothing. The finding reports a repair only once a method has made a difference.
    """

    __slots__ = ("_event", "_finding", "_on", "_outbox")

    def __init__(self, outbox: Outbox, event: Event | None, finding: Finding | None, *, on: bool) -> None:
        self._outbox = outbox
        self._event = event
        self._finding = finding
        self._on = on

    def __bool__(self) -> bool:
        return self._on

    def record(self) -> bool:
        """Report a repair that lies outside the events, such as a new status. Return whether it is on."""
        if self._on and self._finding and self._finding.repair is None:
            self._finding.repair = rules()[self._finding.rule].repair
        return self._on

    def set(self, holder: Json, key: str, value: Any) -> None:
        """Edit an object inside the flagged event."""
        assert self._event is not None
        self.set_at(Spot(self._event, holder, key), value)

    def remove(self, holder: Json, key: str) -> None:
        self.set(holder, key, ABSENT)

    def set_at(self, spot: Spot, value: Any) -> None:
        """Edit any event that has not been sent yet."""
        event, holder, key = spot
        before = holder.get(key, ABSENT)
        if before != value or type(before) is not type(value):
            event.edit(holder, key, value, visible=event.unparsed is None and self._acts_on(event))

    def reframe(self, name: str | None = None) -> None:
        """Re-encode the flagged event from its data, renaming it to `name` if that is given."""
        if self._event and self._acts_on(self._event):
            self._event.changed, self._event.name = True, name or self._event.name

    def replace(self, raw: bytes) -> None:
        if self._event and self._acts_on(self._event):
            self._event.replacement = raw

    def drop(self, event: Event | None = None) -> None:
        """Drop `event`, or else the flagged one."""
        if (event := event or self._event) and self._acts_on(event):
            event.drop()

    def insert(self, event: Event, before: Event | None = None) -> None:
        """Add `event` in front of `before`, or else last."""
        if self.record():
            self._outbox.insert(event, before)

    def refuse(self, *, is_final: bool = False) -> None:
        """End the reply with an error in place of the flagged event."""
        self.drop()
        self.fail(is_final=is_final)

    def fail(self, cause: Failure | None = None, *, is_final: bool = False) -> None:
        """End the reply with the error `cause`, or else with one that describes the finding."""
        if self._on and self._finding and self._outbox.fail(cause or self._finding, is_final=is_final):
            self._finding.repair = None if cause else _ENDS_WITH_AN_ERROR
            self.record()

    def _acts_on(self, event: Event) -> bool:
        return not event.is_sent and not event.is_dropped and self.record()
