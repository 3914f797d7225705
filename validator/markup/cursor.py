"""A parser's cursor in a text that may be incomplete. Each step succeeds, fails, or must wait for more text."""

import re
from collections.abc import Callable, Iterable
from enum import Enum, auto
from typing import TypeVar

T = TypeVar("T")

_SPACE = re.compile(r"\s*")


class Ending(Enum):
    OPEN = auto()  # More may come.
    NATURAL = auto()  # The model ended the text itself.
    CUT = auto()


class RanOut(Exception):
    """The text ended before the parser could decide."""


class Mismatch(Exception):
    """The text is not what the parser expected. The cursor is left at the point of failure."""


class Cursor:
    def __init__(self, text: str, at: int, ending: Ending) -> None:
        self.text = text
        self.at = at
        self.ending = ending
        self.has_read_a_value = False
        self.is_lenient: bool = False
        """The text read so far deviates from its format, so a server's parser may well have failed on it."""

    def skip_space(self) -> int:
        if space := _SPACE.match(self.text, self.at):
            self.at = space.end()
        return self.at

    def peek(self) -> str:
        """The next character that is not white space, or nothing at a natural end."""
        if (char := self.text[self.at : self.at + 1]).isspace():
            self.skip_space()
            char = self.text[self.at : self.at + 1]
        if not char and self.ending is not Ending.NATURAL:
            raise RanOut
        return char

    def accept(self, literal: str) -> bool:
        if not self.peek():
            return False
        ahead = self.text[self.at : self.at + len(literal)]
        if ahead == literal:
            self.at += len(literal)
        elif literal.startswith(ahead):
            raise RanOut
        return ahead == literal

    def expect(self, literal: str) -> None:
        if not self.accept(literal):
            raise Mismatch if self.peek() else RanOut

    def read(self, pattern: re.Pattern[str]) -> str:
        """Read a match of `pattern`. Raises RanOut if it reaches the end of the text, since it might continue."""
        found = pattern.match(self.text, self.skip_space())
        if (found.end() if found else self.at) == len(self.text):
            raise RanOut
        if found is None:
            raise Mismatch
        self.at = found.end()
        return found[0]

    def first_of(self, readers: Iterable[Callable[[], T]]) -> T:
        """Return the result of the first reader that succeeds. Later ones wait while an earlier one still could."""
        start = farthest = self.at
        has_run_out, was_lenient = False, self.is_lenient
        for reader in readers:
            self.at, self.is_lenient = start, was_lenient
            try:
                return reader()
            except Mismatch:
                farthest = max(farthest, self.at)
            except RanOut:
                if self.ending is Ending.OPEN:
                    raise
                has_run_out = True
        self.at, self.is_lenient = farthest, was_lenient
        raise RanOut if has_run_out else Mismatch
