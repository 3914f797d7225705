"""Limits on how much of a response wirelint checks, which bound its memory and time."""

import gc
from dataclasses import dataclass
from typing import Any

from ..protocol import has_more_values, is_array, is_object


class LimitExceeded(Exception):
    """A limit was exceeded. `name` is its field in `Limits`."""

    def __init__(self, name: str) -> None:
        self.name = name


@dataclass(frozen=True, slots=True)
class Limits:
    """The limits on one response.

    `event`, `body` and `stream` are sizes in bytes. `values` counts the values in one JSON text. `calls` also counts
    content blocks, output items and their parts. `markup` is how many characters rescue mode holds back while they may
    be a call; beyond that they go out unchanged.
    """

    event: int = 16 * 2**20
    body: int = 64 * 2**20
    stream: int = 2**30
    nesting: int = 200
    choices: int = 256
    calls: int = 4096
    held: int = 100_000
    markup: int = 2**22
    values: int = 500_000

    def enforce(self, name: str, amount: int) -> None:
        if amount > getattr(self, name):
            raise LimitExceeded(name)

    def enforce_values(self, text: bytes) -> None:
        if has_more_values(text, self.values):
            raise LimitExceeded("values")

    def enforce_nesting(self, text: bytes, value: object, spare: int = 0) -> None:
        """Raise LimitExceeded if `value`, parsed from `text`, would nest too deeply inside `spare` more levels."""
        if len(text) < 2 * (self.nesting - spare) or not (is_object(value) or is_array(value)):
            return
        level: list[Any] = [value]
        for _ in range(self.nesting - spare):
            level = gc.get_referents(*level)  # In plain JSON these are the members. A loop takes many times as long.
            if not level:
                return
        if any(is_object(inner) or is_array(inner) for inner in level):
            raise LimitExceeded("nesting")
