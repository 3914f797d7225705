"""Tells whether a growing body begins with a whole JSON value, in linear time however often it is asked."""

import re
from typing import Any

from ..protocol import UNREADABLE, Brackets, decode, has_more_values, split_value

_UP_TO_A_BRACE = re.compile(r"[^}]*\}|[^}]+")


class FirstValue:
    def __init__(self, most_values: int) -> None:
        self._most_values = most_values
        self._parsed: tuple[int, Any] = 0, None
        self._verdict: bool | None = None
        self._brackets = Brackets()
        self._scanned: int | None = None

    def is_whole(self, body: bytearray) -> bool:
        """Whether `body` starts with a complete JSON value. Each call's `body` must extend the last one's."""
        if self._verdict is None and self._scanned is None:
            # Most bodies are whole when first asked about, and parsing is far quicker than scanning.
            self._verdict, self._scanned = self._parses(body) or None, 0
        elif self._verdict is None and self._closes(body):
            self._verdict = self._parses(body)
        return bool(self._verdict)

    def of(self, text: bytes) -> Any:
        """The cached value if `text` is exactly the body that was parsed here, or else None."""
        return self._parsed[1] if self._parsed[0] == len(text) else None

    def _closes(self, body: bytearray) -> bool:
        fresh, self._scanned = body[self._scanned :].decode("latin-1"), len(body)
        for run in _UP_TO_A_BRACE.finditer(fresh):
            self._brackets.feed(run[0])
            if self._brackets.closed:
                return True
        return False

    def _parses(self, body: bytearray) -> bool:
        if has_more_values(body, self._most_values):
            return False
        try:
            self._parsed = len(body), decode(body)
        except UNREADABLE:
            return bool(split_value(body.decode("utf-8-sig", errors="replace"))[0])
        return True
