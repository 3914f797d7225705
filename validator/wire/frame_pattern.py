"""An event's bytes as fixed pieces with holes between them."""

import re
from enum import Enum
from functools import lru_cache
from typing import NamedTuple

from ..protocol import JSON_STRING, split_value

LONGEST_FRAME = 2**14

_PLAIN = rb"[ !#-\[\]-~]"  # A character that is written the same way by every encoder.
PADDING_KEYS = ("obfuscation", "p")  # Random strings that hide a token's length. No rule reads them.
_SPACES = " "  # In place of a key: the hole for the spaces with which Anthropic pads an event's end.
_LAST_SPACES = re.compile(rb"[^\r\n]*?(?<! )( ++)\}?\r?\n\r?\n")
_ESCAPED_LETTER = re.compile(rb"\\u00[567]")
_ANCHOR = 12  # How many of the bytes after an object are used to guess its end. Parsing then confirms the guess.


class Hole(bytes, Enum):
    """What a hole may hold."""

    TEXT = JSON_STRING
    NAME = rb'"%s++"' % _PLAIN
    NUMBER = rb"(?:0|[1-9]\d{0,10})(?=[,} ])"
    OBJECT = rb"\{"
    VALUE = rb"\S"
    PADDING = rb'"%s*+"' % _PLAIN
    SPACES = b" *+"


_PARSED = {Hole.OBJECT: rb"\{(?-s:.){0,%d}\}(?=%s)", Hole.VALUE: rb"(?-s:.){1,%d}?(?=%s)"}
"""Regex templates for the holes with JSON values, which end where the next fixed bytes seem to begin."""

Holes = tuple[tuple[str, Hole], ...]


class FramePattern(NamedTuple):
    """An event's bytes as `fixed` pieces with `holes` between them. A match's groups alternate between the two."""

    fixed: tuple[bytes, ...]
    holes: Holes
    values: tuple[bytes, ...]

    @classmethod
    def of(cls, raw: bytes, wanted: Holes) -> "FramePattern | None":
        """Cut a hole at the value of each wanted key that `raw` has. None if it is not certain where those are."""
        # An escaped key could hide a second copy of a hole's key from the count below.
        if len(raw) > LONGEST_FRAME or not raw.endswith(b"\n") or _ESCAPED_LETTER.search(raw):
            return None
        kinds, finder = _finder(wanted)
        fixed, holes, values = list[bytes](), list[tuple[str, Hole]](), list[bytes]()
        position = 0
        while found := finder.search(raw, position):
            group = found.lastindex or 0
            (start, end), (key, kind) = found.span(group), kinds[group - 1]
            if kind in _PARSED:
                end = start + len(split_value(raw[start:].decode("latin-1"))[0])
            if end == start or (key, kind) in holes or raw.rfind(b"\n", 0, end) > raw.find(b"data:"):
                return None
            fixed.append(raw[position:start])
            holes.append((key, kind))
            values.append(raw[start:end])
            position = end
        outside = b" ".join([*fixed, raw[position:]])
        named = {*holes, *(hole for hole in wanted if hole[1] is Hole.TEXT)}
        if any(outside.count(b'"%s"' % key.encode()) != holes.count((key, kind)) for key, kind in named):
            return None
        if spaces := _LAST_SPACES.fullmatch(raw, position):
            fixed.append(raw[position : spaces.start(1)])
            holes.append((_SPACES, Hole.SPACES))
            values.append(spaces[1])
            position = spaces.end(1)
        return cls((*fixed, raw[position:]), tuple(holes), tuple(values))

    @property
    def groups(self) -> dict[str, int]:
        """The index of each key's hole in a match's groups."""
        return {key: 2 * at + 1 for at, (key, _) in enumerate(self.holes)}

    def shape(self) -> re.Pattern[bytes]:
        """A regex for this pattern. Compiling is slow, so it uses only the pieces' lengths, which streams share."""
        holes = [
            _PARSED[kind] % (LONGEST_FRAME, re.escape(after[:_ANCHOR])) if kind in _PARSED else kind
            for (_, kind), after in zip(self.holes, self.fixed[1:], strict=True)
        ]
        return _shape(tuple(map(len, self.fixed)), tuple(holes))


@lru_cache(maxsize=1024)
def _finder(wanted: Holes) -> tuple[Holes, re.Pattern[bytes]]:
    kinds = (*wanted, *((key, Hole.PADDING) for key in PADDING_KEYS))
    return kinds, re.compile(
        b'"(?:%s)' % b"|".join(b'%s": ?(%s)' % (re.escape(key).encode(), kind) for key, kind in kinds)
    )


@lru_cache(maxsize=1024)
def _shape(lengths: tuple[int, ...], holes: tuple[bytes, ...]) -> re.Pattern[bytes]:
    pairs = b"".join(b"(.{%d})(%s)" % pair for pair in zip(lengths, holes, strict=False))
    return re.compile(b"%s(.{%d})" % (pairs, lengths[-1]), re.DOTALL)
