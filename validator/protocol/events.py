"""An event of a reply: its original bytes, and its parsed data with any repairs."""

from enum import Enum
from typing import Any, ClassVar, NamedTuple

from .jsontext import Json, encode

DONE = b"[DONE]"


class Absent(Enum):
    ABSENT = "absent"


ABSENT = Absent.ABSENT
"""Stands for a missing key, as opposed to a null value."""


class Event:
    """One SSE event. `number` is its position in the stream, from 1.

    Checks always repair `data`, so that later checks see a valid event and each fault is reported once. An edit whose
    repair is switched off is hidden from the client, and an event without a visible edit goes out as `raw`.
    """

    is_body: ClassVar[bool] = False

    def __init__(self, number: int | None, raw: bytes, name: str | None = None) -> None:
        self.number = number
        self.raw = raw
        self.name = name
        self.data: Any = None
        self.unparsed: bytes | None = None
        """The original payload, kept when it cannot be re-encoded from `data`."""
        self.other_lines: tuple[bytes, ...] = ()
        self.changed = False
        self.replacement: bytes | None = None
        self.is_unfinished = False
        self.is_sent = False
        """It has left the outbox, so an edit can no longer reach the client."""
        self.before_rescue: bytes | None = None
        """Its bytes after the checks' repairs and before rescue mode's edits. Set only if rescue mode edits it."""
        self._hidden: dict[tuple[int, str], tuple[Json, Any]] = {}

    @classmethod
    def made(cls, data: Json | bytes, name: str | None = None, number: int | None = None) -> "Event":
        """Create an event for a repair to insert."""
        event = cls(number, b"", name)
        event.data = data
        event.changed = True
        return event

    @property
    def is_dropped(self) -> bool:
        return self.replacement == b""

    def drop(self) -> None:
        self.replacement = b""

    def edit(self, holder: Json, key: str, value: Any, *, visible: bool = True) -> None:
        """Set `key` of `holder`, an object inside `data`. ABSENT removes it."""
        before = _swap(holder, key, value)
        if visible:
            self.changed = True
            self._hidden.pop((id(holder), key), None)
        else:
            self._hidden.setdefault((id(holder), key), (holder, before))

    def replace_data(self, data: Json) -> None:
        self.data, self.changed, self.unparsed, self._hidden = data, True, None, {}

    def assume(self, holder: Json, key: str, value: Any) -> None:
        """Set a value that later checks see and the client does not."""
        self.edit(holder, key, value, visible=False)

    @property
    def has_assumed_index(self) -> bool:
        """Whether an index in `data` is not the one in the event's bytes, because its repair is off."""
        return any(str(key).endswith("index") for _, key in self._hidden)

    def as_shown(self, holder: Json) -> Json:
        """A copy of `holder` without the edits that are hidden from the client."""
        sent = {key: value for (_, key), (edited, value) in self._hidden.items() if edited is holder}
        return {key: value for key, value in (holder | sent).items() if value is not ABSENT}

    def as_frame(self) -> bytes:
        if self.replacement is not None:
            return self.replacement
        if not self.changed:
            return self.raw
        lines = [b"event: " + self.name.encode()] if self.name else []
        lines += self.other_lines
        return b"\n".join(
            [*lines, b"data: " + (DONE if self.data == DONE else self._json().replace(b"\n", b"\ndata: ")), b"\n"]
        )

    def _json(self) -> bytes:
        if self.unparsed is not None:
            return self.unparsed
        mended = [(holder, key, _swap(holder, key, sent)) for (_, key), (holder, sent) in self._hidden.items()]
        text = encode(self.data)
        for holder, key, value in mended:
            _swap(holder, key, value)
        return text


class Body(Event):
    """A reply that is not streamed. The checks read it as a stream of one event."""

    is_body = True

    def __init__(self, raw: bytes) -> None:
        super().__init__(None, raw)

    def as_bytes(self) -> bytes:
        return self._json() if self.changed else self.raw


def _swap(holder: Json, key: str, value: Any) -> Any:
    before = holder.get(key, ABSENT)
    if value is ABSENT:
        holder.pop(key, None)
    else:
        holder[key] = value
    return before


class Spot(NamedTuple):
    """A key in an event's data, remembered so that it can be repaired if a later event shows it to be wrong."""

    event: Event
    holder: Json
    key: str

    @property
    def value(self) -> Any:
        return self.holder.get(self.key)
