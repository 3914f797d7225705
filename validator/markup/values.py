"""Parses values as models write them: JSON, Python literals, or objects with bare keys. Never completes a cut one."""

import json
import math
import re
from typing import Any

from ..protocol import Json, is_array, is_object
from .cursor import Cursor, Ending, Mismatch, RanOut

_DEEPEST = 64
_STRINGS = {
    mark: re.compile(rf"{mark}((?:[^{mark[0]}\\]++|\\.|(?!{mark}){mark[0]})*+){mark}", re.S)
    for mark in ('"""', "'''", '"', "'")
}
_ESCAPE_OR_QUOTE = re.compile(r'\\.|"', re.S)
_SCALAR = re.compile(r"[\w.+-]+")
_BARE_VALUE = re.compile(r"[^,{}\[\]<]+")
_BARE_KEY = re.compile(r"[\w$@.-]+")
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,99})(\.[0-9]+)?([eE][+-]?[0-9]{1,3})?")
_CDATA = re.compile(r"<!\[CDATA\[(.*)\]\]>", re.S)
_CONSTANTS = {"true": True, "True": True, "false": False, "False": False, "null": None, "None": None}


class Untyped(str):
    """A value that was written with no sign of its type."""

    __slots__ = ()


class Number(float):
    """A number with a fraction, which keeps its spelling: as a string, 3.10 is not 3.1."""

    text: str


def write_json(value: Any) -> str:
    if isinstance(value, Number):
        return value.text
    if is_object(value):
        return "{" + ", ".join(f"{write_json(key)}: {write_json(member)}" for key, member in value.items()) + "}"
    return f"[{', '.join(map(write_json, value))}]" if is_array(value) else json.dumps(value, ensure_ascii=False)


class ValueReader:
    """Reads one value at a cursor. With a `quote`, even an empty one, strings may be delimited by it or unquoted."""

    def __init__(self, cursor: Cursor, quote: str | None = None) -> None:
        self._cursor = cursor
        self._quote = quote

    def value(self, depth: int = 0) -> Any:
        cursor = self._cursor
        if depth > _DEEPEST:
            raise Mismatch
        if cursor.accept("{"):
            return self.members("}", depth)
        if cursor.accept("["):
            return self._items("]", depth)
        if (text := self.string()) is not None:
            return text
        if self._quote is not None:
            return Untyped(cursor.read(_BARE_VALUE).strip())
        return _scalar(cursor.read(_SCALAR))

    def members(self, closer: str, depth: int = 0) -> Json:
        """Read the rest of an object, or of a Python call's keyword arguments."""
        cursor, members = self._cursor, Json()
        while not cursor.accept(closer):
            is_option = cursor.accept("--")  # As on a command line, which needs neither colons nor commas.
            key = self.key()
            if not is_option and not (cursor.accept("=>") or cursor.accept("=")):
                cursor.expect(":")
            if key in members:
                raise Mismatch
            members[key] = self.value(depth + 1)
            if not cursor.accept(",") and not is_option:
                cursor.expect(closer)
                break
        return members

    def key(self) -> str:
        return self._cursor.read(_BARE_KEY) if (text := self.string()) is None else text

    def string(self) -> str | None:
        cursor = self._cursor
        if self._quote and cursor.accept(self._quote):
            end = cursor.text.find(self._quote, cursor.at)
            if end < 0:
                raise RanOut
            text, cursor.at = cursor.text[cursor.at : end], end + len(self._quote)
        elif mark := next((mark for mark in _STRINGS if cursor.peek() == mark[0] and cursor.accept(mark)), None):
            found = _STRINGS[mark].match(cursor.text, cursor.at - len(mark))
            if found is None:
                raise RanOut
            cursor.at, cursor.has_read_a_value = found.end(), True
            text = _unescaped(found[1])
        else:
            return None
        cursor.has_read_a_value = True
        return text

    def _items(self, closer: str, depth: int) -> list[Any]:
        cursor, items = self._cursor, list[Any]()
        while not cursor.accept(closer):
            items.append(self.value(depth + 1))
            if not cursor.accept(","):
                cursor.expect(closer)
                break
        return items


def read_whole(text: str) -> Any:
    """Parse `text` as exactly one value. Raises Mismatch otherwise."""
    cursor = Cursor(f"{text} ", 0, Ending.NATURAL)
    try:
        value = ValueReader(cursor).value()
    except RanOut:
        raise Mismatch from None
    if cursor.peek():
        raise Mismatch
    return value


def without_cdata(text: str) -> str:
    return data[1] if (data := _CDATA.fullmatch(text)) else text


def _scalar(word: str) -> Any:
    if word in _CONSTANTS:
        return _CONSTANTS[word]
    if _NUMBER.fullmatch(word) and math.isfinite(float(word)):
        if word.lstrip("-").isdigit():
            return int(word)
        number = Number(word)
        number.text = word
        return number
    raise Mismatch


def _unescaped(inside: str) -> str:
    r"""Decode a string's escapes. One that JSON lacks is refused: beside `\d`, `\n` may not mean a line break."""
    as_json = _ESCAPE_OR_QUOTE.sub(lambda found: {"\\'": "'", '"': '\\"'}.get(found[0], found[0]), inside)
    try:
        return json.loads(f'"{as_json}"', strict=False)
    except ValueError:
        raise Mismatch from None
