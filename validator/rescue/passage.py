"""Feeds one text to a splitter, and maps the resulting spans back to the pieces that the text came in."""

from collections import deque
from collections.abc import Iterable
from typing import Generic, TypeVar

from ..markup import Span, Splitter

S = TypeVar("S", bound=Splitter, covariant=True)


class Passage(Generic[S]):
    def __init__(self, splitter: S) -> None:
        self.splitter = splitter
        self.fed = 0
        self.decided = 0
        """How many of the characters that were fed have their span."""
        self._spans: deque[Span] = deque()
        self._used = 0  # How many characters of the first span have been taken.

    def feed(self, piece: str) -> None:
        self.fed += len(piece)
        self.decide([Span("text", piece)] if self.splitter.passes(piece) else self.splitter.feed(piece))

    def decide(self, spans: Iterable[Span]) -> None:
        for span in spans:
            self._spans.append(span)
            self.decided += len(span.source)

    def skip_unchanged(self) -> bool:
        """If all the text fed so far is decided and unchanged, discard its spans and return True."""
        if self.decided < self.fed or any(span.kind != "text" for span in self._spans):
            return False
        self._spans.clear()
        return True

    def take(self, length: int) -> list[Span]:
        """Take the spans of the next `length` characters. A replacement goes to the piece in which its source ends."""
        taken: list[Span] = []
        while length:
            kind, source, replacement = self._spans[0]
            share = source[self._used : self._used + length]
            self._used, length = self._used + len(share), length - len(share)
            is_used_up = self._used == len(source)
            taken.append(Span(kind, share, replacement if is_used_up else ""))
            if is_used_up:
                self._spans.popleft()
                self._used = 0
        return taken
