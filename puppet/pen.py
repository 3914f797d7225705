"""How a script's text becomes tokens, and its calls text."""

import json
from collections.abc import Sequence
from string import Template

from ..specs import Family
from ..validator.protocol import Part
from .arguments import write_arguments
from .pieces import words
from .script import Script


class UnsayableError(Exception):
    """The model's format or vocabulary has no way to write a script."""


class Pen:
    """For a family's own puppet, whose vocabulary is made to hold whatever its scripts need."""

    def split(self, text: str) -> list[bytes]:
        """Plain text as tokens. A marker that it quotes is spelt out."""
        return words(text)

    def spell(self, piece: bytes) -> list[bytes]:
        """The tokens for what a script wants as one token."""
        return [piece]

    def calls(self, calls: Sequence[Part], first: int, script: Script, family: Family) -> list[tuple[str, str]]:
        """Each call as the text up to the end of its arguments, and the markup after them. `first` is its number."""
        written: list[tuple[str, str]] = []
        for index, call in enumerate(calls, first):
            arguments = write_arguments(family.calls, json.loads(call.arguments))
            if arguments is None:
                raise UnsayableError
            halves = family.calls.call.split("$arguments")
            head, tail = (Template(half).substitute(name=call.name, index=index, number=index + 1) for half in halves)
            written.append((head + arguments, tail))
        return written
