"""The pattern language in which specs/ describes markup. specs/markup.yaml explains the placeholders."""

import re
from collections.abc import Iterator

from .cursor import Cursor, Mismatch

_QUOTED_PLACEHOLDER = re.compile(r'"(\$\w+)"')
_TOKEN = re.compile(r"\$\([^)]*\)|\$[a-z]+|(?:[^\s$>]|>(?!<))+>?|>")
_WORD = re.compile(r"[\w./-]*")
_KEY = re.compile(r"""[^<>"'\n]*""")


class Pattern:
    def __init__(self, source: str) -> None:
        tokens = _TOKEN.findall(_QUOTED_PLACEHOLDER.sub(r"\1", source))
        self._steps: list[str | Pattern] = [Pattern(token[2:-1]) if token[:2] == "$(" else token for token in tokens]
        self.opener: str = tokens[0] if tokens and tokens[0][0] != "$" else ""
        """What every match begins with, if that is fixed."""

    @property
    def literals(self) -> Iterator[str]:
        for step in self._steps:
            yield from step.literals if isinstance(step, Pattern) else [step] * (step[0] != "$")

    def __bool__(self) -> bool:
        return bool(self._steps)

    def expect(self, cursor: Cursor, *, may_end: bool = False) -> dict[str, str]:
        """Match at the cursor and return the placeholders' values. With `may_end`, a natural end may come midway."""
        found: dict[str, str] = {}
        for step in self._steps:
            if may_end and not cursor.peek():
                cursor.is_lenient = True
                break
            if isinstance(step, Pattern):
                found |= step.accept(cursor) or {}
            elif step[0] == "$":
                found[step[1:]] = _read_word(cursor, _KEY if step in ("$key", "$type") else _WORD)
            else:
                cursor.expect(step)
        return found

    def accept(self, cursor: Cursor) -> dict[str, str] | None:
        """Like `expect`, but on a mismatch return None and leave the cursor unmoved."""
        start = cursor.at
        try:
            if cursor.peek():
                return self.expect(cursor)
        except Mismatch:
            pass
        cursor.at = start
        return None


def _read_word(cursor: Cursor, pattern: re.Pattern[str]) -> str:
    quote = next((mark for mark in "\"'" if cursor.accept(mark)), None)
    word = cursor.read(pattern)
    if quote:
        cursor.expect(quote)
    return word.strip()
