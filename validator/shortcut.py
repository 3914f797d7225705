"""The fast path. Most events differ from the one before only in their text.

After an event that broke no rule and only added text, its bytes become a pattern with holes. An event that
fits the pattern would be judged the same way, so it needs no parsing beyond its holes, and goes out as it came.
"""

import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import msgspec

from .jsontext import UNREADABLE

_PADDING_KEYS = ("obfuscation", "p")  # Random strings that hide a token's length. No rule reads them.
_read_string = msgspec.json.Decoder(str).decode


class Repeat(NamedTuple):
    """A dialect's word that another event like this one, with other text under `key`, only needs `take`.

    `take` may refuse a text by returning False, having changed nothing. If `counter` names a key, its value
    must rise by one in each event.
    """

    key: str
    take: Callable[[str], bool]
    counter: str | None = None


@cache
def _holes(key: str, counter: str | None) -> re.Pattern[bytes]:
    strings = "|".join((key, *_PADDING_KEYS))
    number = rf'|"({counter})": ?(\d{{1,15}})(?=[,}} ])' if counter else ""
    return re.compile(rf'"({strings})": ?"((?:[^"\\]++|\\.)*+)"{number}'.encode())


class Shortcut:
    def __init__(self, repeat: Repeat, head: bytes, holes: list[tuple[str, bytes]], count: int) -> None:
        self._repeat = repeat
        self._head = head
        self._holes = holes  # Each hole's key, and the fixed bytes that follow it.
        self._count = count

    @classmethod
    def learn(cls, raw: bytes, repeat: Repeat) -> "Shortcut | None":
        # An escaped key could hide a second copy of a hole's key from the count below.
        if not raw.endswith(b"\n") or b"\\u006" in raw or b"\\u007" in raw or b"\\u005" in raw:
            return None
        keys: list[str] = []
        fixed: list[bytes] = []
        count = position = 0
        for hole in _holes(repeat.key, repeat.counter).finditer(raw):
            value = hole.lastindex or 0
            key = hole[value - 1]
            if raw.count(b'"%s"' % key) != 1 or raw.rfind(b"\n", 0, hole.start()) > raw.find(b"data:"):
                return None
            keys.append(key.decode())
            fixed.append(raw[position : hole.start(value)])
            position = hole.end(value)
            if keys[-1] == repeat.counter:
                count = int(hole[value])
        if repeat.key not in keys or (repeat.counter and repeat.counter not in keys):
            return None
        fixed.append(raw[position:])
        return cls(repeat, fixed[0], list(zip(keys, fixed[1:], strict=True)), count)

    def run(self, data: bytes | bytearray, start: int) -> tuple[int, int]:
        """Take the events from `start` on that fit. Return where they end, and how many they are."""
        head, holes, (text_key, take, counter) = self._head, self._holes, self._repeat
        taken = 0
        while data.startswith(head, start):
            at = start + len(head)
            text = ""
            for key, after in holes:
                if key == counter:
                    expected = b"%d%s" % (self._count + 1, after)
                    if not data.startswith(expected, at):
                        return start, taken
                    at += len(expected)
                    continue
                end = data.find(after, at, at + 4096)
                try:
                    value = _read_string(data[at - 1 : end + 1] if end >= 0 else b"")
                except UNREADABLE:
                    return start, taken
                if key == text_key:
                    text = value
                at = end + len(after)
            if not text or not take(text):
                break
            self._count += 1
            taken += 1
            start = at
        return start, taken
