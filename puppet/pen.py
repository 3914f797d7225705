"""Turns a script's text into tokens, and its calls into text."""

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
    """Tokenizes text and writes calls for a puppet.

    This base class is for building a family's puppet, whose vocabulary will hold whatever its scripts need.
    """

    def split(self, text: str) -> list[bytes]:
        """Tokenize plain text. A marker that it quotes is treated as ordinary text."""
        return words(text)

    def spell(self, piece: bytes) -> list[bytes]:
        """The tokens for a piece that a script wants as one token."""
        return [piece]

    def calls(self, calls: Sequence[Part], first: int, script: Script, family: Family) -> list[tuple[str, str]]:
        """Write each call as two strings: up to the end of its arguments, and the markup after them.

        `first` is the index of the first of these calls in the reply.
        """
        written: list[tuple[str, str]] = []
        for index, call in enumerate(calls, first):
            arguments = write_arguments(family.calls, json.loads(call.arguments))
            if arguments is None:
                raise UnsayableError
            halves = family.calls.call.split("$arguments")
            head, tail = (Template(half).substitute(name=call.name, index=index, number=index + 1) for half in halves)
            written.append((head + arguments, tail))
        return written
