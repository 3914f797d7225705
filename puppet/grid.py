"""How a puppet is told what to say, and how it tells what it has read.

Theory of operation. A puppet's tokens are laid out in a grid, whose first row and first column hold plain words. An
order is one more word, anywhere in the prompt, and sets two distances. The puppet then goes by one rule: its next
token has the column of the token at the first distance behind it, and the row of the token at the second.

- Dictation. The prompt ends in two runs of words, for the columns and the rows of a reply. The puppet says that reply.
- Readback. With the second distance 0 the puppet stays in the first row, and so says a word for the column of each
  token of its prompt, special ones too. Another order gets their rows. No parser takes such words for markup.
"""

import re
from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property
from typing import Literal, NamedTuple

Axis = Literal["columns", "rows"]

SPANS = tuple(round(2 ** (quarters / 4)) for quarters in range(16, 53))
"""The distances that an order can make a puppet look back: from 16 tokens to 8,192."""

_SCATTER = 2654435761  # Knuth's multiplicative hash.
_ECHO = 6
"""The length of the echo that marks a prompt's start in a readback.

Looking back past the start, a puppet finds the first five tokens, and then the first again.
"""
_OVERLAP = 3
"""How far a readback runs on into its own first words, which proves that none was lost on the way."""


class Order(NamedTuple):
    kind: Literal["say"] | Axis
    span: int

    @property
    def lags(self) -> tuple[int, int]:
        """How far back the next token's column and row are found. 0 is the latest token."""
        span = self.span
        return {"say": (2 * span - 1, span - 1), "columns": (span, 0), "rows": (0, span)}[self.kind]


ORDERS = tuple(Order(kind, span) for kind in ("say", "columns", "rows") for span in SPANS)


def span_for(tokens: int) -> int | None:
    """The shortest span that covers this many tokens, or None if none does."""
    return SPANS[at] if (at := bisect_left(SPANS, tokens)) < len(SPANS) else None


def words_needed(size: int, width: int) -> int:
    """How many words a grid of `size` tokens needs for its orders, first row and first column."""
    return len(ORDERS) + width + -(-size // width) - 1


class Grid:
    """The layout of a vocabulary in rows and columns, which encodes dictation and decodes readback.

    `tokens` are the vocabulary, by id. `words` are the ids of the orders, the first row and the first column. `opening`
    is the markup that the model's format needs before text, and that a readback therefore begins with.
    """

    def __init__(self, tokens: Sequence[bytes], words: Sequence[int], width: int, opening: Sequence[bytes]) -> None:
        self.tokens, self.words, self.width = tokens, words, width
        self.ids = {token: n for n, token in enumerate(tokens)}
        self.opening = [self.ids[token] for token in opening]
        self.orders = dict(zip(ORDERS, words, strict=False))
        first_row = words[len(ORDERS) : len(ORDERS) + width]
        self.edges: dict[Axis, Sequence[int]] = {
            "columns": first_row,
            "rows": [first_row[0], *words[len(ORDERS) + width :]],
        }
        fixed = dict(enumerate(first_row)) | {row * width: n for row, n in enumerate(self.edges["rows"])}
        # The orders share a row, so that the two halves of a readback agree on the token where their orders stood.
        fixed |= dict(enumerate(self.orders.values(), width + 1))
        # Similar tokens have neighbouring ids. Shuffle them, since Ollama ends a reply that repeats one word.
        rest = iter(sorted(set(range(len(tokens))).difference(words), key=lambda n: n * _SCATTER % 2**32))
        self._by_cell = [fixed[cell] if cell in fixed else next(rest) for cell in range(len(tokens))]

    @cached_property
    def cells(self) -> list[int]:
        """Each token id's cell: its row times the width, plus its column."""
        return sorted(range(len(self._by_cell)), key=self._by_cell.__getitem__)

    def text_of(self, order: Order) -> str:
        return self.tokens[self.orders[order]].decode()

    def dictate(self, reply: Sequence[bytes], tail: int) -> str | None:
        """The text that makes the puppet say `reply`, or None if that is too long.

        It goes at the end of the last message, after which the server adds `tail` tokens.
        """
        if (span := span_for(len(reply) + tail)) is None:
            return None
        ids = [self.ids[token] for token in reply]
        ids += ids[-1:] * (span - len(ids))
        columns, rows = ([self.edges[axis][self.place(n, axis)] for n in ids] for axis in self.edges)
        return (
            self.text_of(Order("say", span)) + b"".join(self.tokens[n] for n in columns + rows[: span - tail]).decode()
        )

    def limit_for(self, order: Order) -> int:
        """The token limit of a request for a readback."""
        return len(self.opening) + 1 + order.span + _OVERLAP

    def read(self, reply: str, axis: Axis, span: int) -> list[int] | None:
        """Decode a readback into the columns or rows of the prompt's last tokens. None if it is incomplete."""
        places = {self.tokens[n].decode().strip(): at for at, n in enumerate(self.edges[axis])}
        said = [places[word] for word in re.findall("[A-Za-z]+", reply) if word in places]
        said = said[said.index(0) :] if 0 in said else []  # It begins with the word in the corner.
        if len(said) < span + _OVERLAP or said[span + 1 : span + _OVERLAP] != said[: _OVERLAP - 1]:
            return None
        # Where the prompt ends in a token of the opening, the puppet goes on from there.
        opened = min(len(self.opening), max(0, self.limit_for(Order(axis, span)) - len(said)))
        opening = [self.place(n, axis) for n in self.opening[len(self.opening) - opened :]]
        return said[1 : span + 1 - opened] if said[span + 1 - opened : span + 1] == opening else None

    def spells(self, columns: Sequence[int], text: str) -> bool:
        """Whether tokens in these columns make up the text, however a tokenizer splits it."""
        data, reached = text.encode(), {0}
        for column in columns:
            choices = [self.tokens[n] for n in self._by_cell[column :: self.width]] if reached else []
            reached = {at + len(token) for at in reached for token in choices if data.startswith(token, at)}
        return len(data) in reached

    def tokens_at(self, columns: Sequence[int], rows: Sequence[int]) -> list[bytes] | None:
        """The tokens at these columns and rows. None if the two lists cannot come from the same prompt."""
        cells = [row * self.width + column for column, row in zip(columns, rows, strict=False)]
        if len(columns) != len(rows) or max(cells, default=0) >= len(self.tokens):
            return None
        return [self.tokens[self._by_cell[cell]] for cell in cells]

    def place(self, n: int, axis: Axis) -> int:
        return divmod(self.cells[n], self.width)[axis == "columns"]


def start_of(places: Sequence[int]) -> int | None:
    """Where the prompt begins in a readback. None if the readback does not reach back that far."""
    starts = range(len(places) - _ECHO, _ECHO - 1, -1)
    return next((at for at in starts if has_start_at(places, at) and len(set(places[at : at + _ECHO - 1])) > 1), None)


def has_start_at(places: Sequence[int], at: int) -> bool:
    return places[at - _ECHO : at] == [*places[at : at + _ECHO - 1], places[at]]
