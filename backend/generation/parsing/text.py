"""Looks for markers in text that is still arriving."""

from collections.abc import Callable, Collection, Generator
from typing import TypeVar

from ...events import Arguments, CallStart

_T = TypeVar("_T")
Reading = Generator[CallStart | Arguments | None, None, _T]
"""A reader that yields events, and None when it needs more text."""


def first_match(text: str, needles: Collection[str]) -> tuple[int, str] | None:
    """The start and text of the needle that ends first in `text`, as if it were read one character at a time."""
    found = [(start + len(needle), start, needle) for needle in needles if (start := text.find(needle)) >= 0]
    return min(found)[1:] if found else None


def start_of_partial_match(text: str, needles: Collection[str]) -> int:
    """The start of the longest suffix of `text` that is a needle's prefix, or the length of `text` if none is."""
    for start in range(len(text)):
        if any(needle.startswith(text[start:]) for needle in needles):
            return start
    return len(text)


class Cursor:
    """The unread text of a call. Its generator methods yield None until enough text has arrived."""

    def __init__(self) -> None:
        self.text = ""

    def peek(self) -> Reading[str]:
        while not self.text:
            yield None
        return self.text[0]

    def take(self, length: int) -> str:
        taken, self.text = self.text[:length], self.text[length:]
        return taken

    def take_while(self, test: Callable[[str], bool]) -> Reading[str]:
        taken = ""
        while test((yield from self.peek())):
            taken += self.take(1)
        return taken

    def take_until(self, *ends: str, emit: Callable[[str], Arguments] | None = None) -> Reading[str]:
        """The text before the first of `ends`, which is consumed too. With `emit` it is also yielded as it comes."""
        pieces: list[str] = []
        while True:
            match = first_match(self.text, ends)
            pieces.append(self.take(match[0] if match else start_of_partial_match(self.text, ends)))
            if emit and pieces[-1]:
                yield emit(pieces[-1])
            if match:
                self.take(len(match[1]))
                return "".join(pieces)
            yield None

    def skip(self, markup: str) -> Reading[None]:
        """Consume `markup`, allowing its white space to be missing, or more before any of its characters."""
        for character in markup:
            if not character.isspace():
                yield from self.take_while(str.isspace)
            if (yield from self.peek()) == character:
                self.take(1)
            elif not character.isspace():
                raise ValueError("a tool call escaped its grammar")

    def is_at(self, markup: str) -> Reading[bool]:
        """Whether this markup comes next, after any white space."""
        yield from self.take_while(str.isspace)
        markup = markup.strip()
        while not self.text.startswith(markup):
            if not markup.startswith(self.text):
                return False
            yield None
        return True
