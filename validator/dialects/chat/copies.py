"""Calls that a server sends a second time as if they were new, whole or in pieces."""

from ...checks import CallIdentities, Exchange
from ...delivery import Fix, Hold
from ...protocol import ABSENT, Json, Spot, is_object, parse
from .call import Entry, OpenCall


class Copies:
    """Detects resent calls. A call that reuses an id is held until its arguments show whether it is a copy."""

    def __init__(self, exchange: Exchange, identities: CallIdentities) -> None:
        self._exchange = exchange
        self._identities = identities
        self._hold: Hold | None = None
        self._held_call: OpenCall | None = None
        self._held_entries: list[tuple[Spot, Json]] = []

    def check_whole(self, entry: Entry, last: OpenCall | None) -> Fix | None:
        """Check an entry that would open a call after `last`. If it is a whole copy, return the fix that drops it."""
        if last is None or not is_object(parse(entry.text)):
            return None
        # Without an id of its own, a copy differs from a second call only in that the first came in pieces.
        if entry.id in ("", last.sent_id) and not last.opener.text:
            if entry.as_call().meaning == last.snapshot().meaning:
                return self._exchange.flag("tool-call-resent", entry.event, id=last.id, name=last.name)
        return self._identities.check_copy(entry.event, entry.id, entry.as_call())

    def hold(self, call: OpenCall) -> None:
        self.release()
        if self._exchange.will_repair("tool-call-resent"):
            self._hold, self._held_call = self._exchange.outbox.hold(call.opener.event), call

    def note(self, call: OpenCall, entries: Spot, entry: Entry) -> None:
        """Remember that `entry` is in the list at `entries`, so that it can be removed if its call proves a copy."""
        if call is self._held_call:
            self._held_entries.append((entries, entry.fields))

    def release(self, unless: OpenCall | None = None) -> None:
        if self._hold and self._held_call is not unless:
            self._hold.release()
            self._held_call, self._held_entries = None, []

    def judge(self, call: OpenCall, entry: Entry, *, can_drop: bool) -> Fix | None:
        """Check a suspected copy that `entry` has completed. If it is one and can be dropped, return that fix."""
        can_drop, held = can_drop and call is self._held_call, self._held_entries
        call.may_be_a_copy = False
        self.release()
        fix = self._identities.check_copy(entry.event, call.sent_id, call.snapshot())
        if fix and can_drop:
            for entries, fields in held:
                fix.set_at(entries, [other for other in entries.value if other is not fields] or ABSENT)
            return fix
        if fix:
            fix.refuse()
        return None
