"""An event of a reply: its bytes as they came, and its data as repairs have left it."""

from enum import Enum
from typing import Any, NamedTuple

from .jsontext import Json, encode

DONE = b"[DONE]"


class Absent(Enum):
    ABSENT = "absent"


ABSENT = Absent.ABSENT
"""In place of a value: the key is not there."""


class Event:
    """One SSE event, or a whole body.

    Checks always mend `data`, so that each sees a sound event and one fault is reported once. An edit whose
    repair is switched off is hidden from the client, and an event without a visible edit goes out as `raw`.
    """

    def __init__(self, number: int | None, raw: bytes, name: str | None = None) -> None:
        self.number = number
        self.raw = raw
        self.name = name
        self.data: Any = None
        self.other_lines: tuple[bytes, ...] = ()
        self.changed = False
        self.replacement: bytes | None = None
        self.holds = 0
        self.is_unfinished = False
        self._hidden: dict[tuple[int, str], tuple[Json, Any]] = {}

    @classmethod
    def made(cls, data: Json | bytes, name: str | None = None, number: int | None = None) -> "Event":
        """An event that a repair adds."""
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

    def as_frame(self) -> bytes:
        if self.replacement is not None:
            return self.replacement
        if not self.changed:
            return self.raw
        lines = [b"event: " + self.name.encode()] if self.name else []
        lines += self.other_lines
        return b"\n".join([*lines, b"data: " + (DONE if self.data == DONE else self._json()), b"\n"])

    def as_body(self) -> bytes:
        return self._json() if self.changed else self.raw

    def _json(self) -> bytes:
        mended = [(holder, key, _swap(holder, key, sent)) for (_, key), (holder, sent) in self._hidden.items()]
        text = encode(self.data)
        for holder, key, value in mended:
            _swap(holder, key, value)
        return text


def _swap(holder: Json, key: str, value: Any) -> Any:
    before = holder.get(key, ABSENT)
    if value is ABSENT:
        holder.pop(key, None)
    else:
        holder[key] = value
    return before


class Spot(NamedTuple):
    """A place in an event, kept so that it can be mended when a later event shows it to be wrong."""

    event: Event
    holder: Json
    key: str

    @property
    def value(self) -> Any:
        return self.holder.get(self.key)
