"""Casts tool arguments to the types that their schema requires, where that loses nothing."""

import json
import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from ..protocol import Json, is_array, is_object, parse
from .cursor import Mismatch
from .schema import Place, type_of
from .spans import Span, joined
from .values import Untyped, read_whole, write_json

_LARGEST_EXACT = 2**53  # JavaScript rounds an integer beyond this.
_DEEPEST = 64
_INSIDE_STRING = re.compile(r'(?:[^"\\]++|\\.)*+', re.S)
_SCALAR = re.compile(r'[^\s,:"{}\[\]]*')
_NEXT_TOKEN = re.compile(r"\S")


def cast(arguments: str, schema: Json) -> str:
    caster = Caster(schema)
    return joined([*caster.feed(arguments), *caster.give_up()])


def typed(value: Any, place: Place) -> Any:
    """Convert each Untyped in `value` to the type that its schema wants. If any type will do, valid JSON is parsed."""
    if is_object(value):
        return {key: typed(member, place.member(key)) for key, member in value.items()}
    if is_array(value):
        inner = place.item()
        return [typed(item, inner) for item in value]
    if not isinstance(value, Untyped):
        return value
    try:
        read = read_whole(value)
    except Mismatch:
        return str(value)
    is_json = value.strip() == "null" if read is None else parse(str(value)) == read
    is_whole = isinstance(read, float) and read.is_integer()  # To JSON Schema, 3.0 is an integer.
    is_wanted = place.allows("integer" if is_whole else type_of(read)) and (is_json or not place.allows("string"))
    return read if is_wanted and not isinstance(read, str) else str(value)


@dataclass(slots=True)
class _Container:
    place: Place
    inner: Place | None
    """The place of the next value. None while an object awaits a key."""
    is_object: bool


class Caster:
    """Casts tool arguments as they stream. It holds back only a string or a number that has the wrong type."""

    def __init__(self, place: Place | Json, limit: int | None = None) -> None:
        root = place if isinstance(place, Place) else Place(place)
        self._stack = [_Container(root, root, is_object=False)]
        self._limit = limit
        self._inside: re.Pattern[str] | None = None
        self._is_escaping = False
        self._token: list[str] | None = None
        """The text so far of an object key, or of a misfit: a value of the wrong type."""
        self._is_misfit = False
        self._held = 0

    def passes(self, piece: str) -> bool:
        is_in_plain_string = self._inside is _INSIDE_STRING and self._token is None and not self._is_escaping
        return not self._stack or (is_in_plain_string and '"' not in piece and piece[-1] != "\\")

    def feed(self, piece: str) -> list[Span]:
        spans: list[Span] = []
        at = passed = 0
        while at < len(piece) and self._stack:
            start = at
            if self._inside is None:
                found = _NEXT_TOKEN.search(piece, at)
                if found is None:
                    break
                start, at = found.span()
                if not self._begin(found[0]):
                    continue
            at, is_whole = self._read_token(piece, at)
            if self._is_misfit:
                spans.append(Span("text", piece[passed:start]))
                passed = at
                self._held += at - start
            if self._token is not None:
                self._token.append(piece[start:at])
            if is_whole:
                spans += self._end_token()
            elif self._limit is not None and self._held > self._limit:
                spans += self.give_up()
        return [span for span in [*spans, Span("text", piece[passed:])] if span.source]

    def give_up(self) -> list[Span]:
        held = "".join(self._token or ()) if self._is_misfit else ""
        self._stack.clear()
        self._token, self._is_misfit = None, False
        return [Span("text", held)] if held else []

    def _begin(self, mark: str) -> bool:
        """Handle the first character of a token. Return whether it starts a string or another scalar."""
        top = self._stack[-1]
        if mark in "{[":
            place = top.inner or top.place
            self._stack.append(_Container(place, place.item() if mark == "[" else None, mark == "{"))
            if len(self._stack) > _DEEPEST:
                self.give_up()
        elif mark in "}]":
            self._stack.pop()
            if len(self._stack) == 1:
                self.give_up()
        elif mark == "," and top.is_object:
            top.inner = None
        elif mark not in ",:":
            self._inside = _INSIDE_STRING if mark == '"' else _SCALAR
            self._is_misfit = top.inner is not None and _is_misfit(mark, top.inner)
            self._token = [] if self._is_misfit or top.inner is None else None
        return self._inside is not None

    def _read_token(self, piece: str, at: int) -> tuple[int, bool]:
        assert self._inside is not None
        found = self._inside.match(piece, at + self._is_escaping)
        end = found.end() if found else at
        self._is_escaping = False
        if end == len(piece) or self._inside is _SCALAR:
            return end, end < len(piece)
        self._is_escaping = piece[end] == "\\"
        return end + 1, not self._is_escaping

    def _end_token(self) -> list[Span]:
        top, token, is_misfit = self._stack[-1], "".join(self._token or ()), self._is_misfit
        self._inside, self._token, self._is_misfit, self._held = None, None, False, 0
        if top.inner is None:
            top.inner = top.place.member(str(parse(token)))
        elif is_misfit:
            replacement = _recast(token, top.inner)
            return [Span("text", token) if replacement is None else Span("cast", token, replacement)]
        return []


def _is_misfit(first: str, place: Place) -> bool:
    if first == '"':
        return not place.allows("string")
    return first in "-0123456789" and place.allows("string") and not place.allows("integer")


def _recast(token: str, place: Place) -> str | None:
    """Rewrite `token` as JSON of an allowed type with the same meaning. None if that is not possible."""
    text = parse(token)
    if not isinstance(text, str):
        return None if text is None else json.dumps(token)
    try:
        value = read_whole(text)
    except Mismatch:
        return None
    kind = type_of(value)
    if not place.allows(kind) or (kind in ("boolean", "null") and text.strip() != json.dumps(value)):
        return None
    if kind in ("integer", "number"):
        is_exact = (
            abs(int(text)) <= _LARGEST_EXACT if kind == "integer" else Decimal(repr(float(value))) == Decimal(text)
        )
        return text.strip() if is_exact else None
    inner = Caster(place)
    as_json = text.strip() if parse(text) == value else write_json(value)
    return joined([*inner.feed(as_json), *inner.give_up()])
