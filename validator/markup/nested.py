"""Parses arguments whose objects and lists are nested XML elements, each named after its key."""

from typing import Any

from ..protocol import Json
from .cursor import Cursor, Mismatch, RanOut
from .formats import Parameter
from .schema import Place
from .values import Untyped

ITEM = "item"
"""The name of each element of a list."""
_DEEPEST = 64


def read_nested(cursor: Cursor, parameter: Parameter, place: Place) -> Json:
    """Read nested arguments, up to the first closing tag that belongs to none of them."""
    return _as_object(_elements(cursor, parameter, place, 0))


def _elements(cursor: Cursor, parameter: Parameter, place: Place, depth: int) -> list[tuple[str, Any]]:
    elements: list[tuple[str, Any]] = []
    while (key := _opening(cursor, parameter)) is not None:
        cursor.has_read_a_value = True
        is_item = key == ITEM and depth > 0 and not place.declares(key)
        value = _value(cursor, parameter, place.item() if is_item else place.member(key), depth + 1)
        if parameter.tail.expect(cursor)["key"] != key:
            raise Mismatch
        elements.append(("" if is_item else key, value))
    return elements


def _opening(cursor: Cursor, parameter: Parameter) -> str | None:
    """Read an opening tag and return its key. A key that starts with a slash is really a closing tag."""
    start = cursor.at
    if (found := parameter.head.accept(cursor)) and found["key"][:1] not in ("", "/"):
        return found["key"]
    cursor.at = start
    return None


def _value(cursor: Cursor, parameter: Parameter, place: Place, depth: int) -> Any:
    if depth > _DEEPEST:
        raise Mismatch
    if elements := _elements(cursor, parameter, place, depth):
        return _as_object(elements) if any(key for key, _ in elements) else [value for _, value in elements]
    if (end := cursor.text.find(parameter.head.opener, cursor.at)) < 0:
        raise RanOut
    text, cursor.at = cursor.text[cursor.at : end], end
    if text or place.allows("string"):
        return Untyped(text)
    return list[Any]() if place.allows("array") else Json() if place.allows("object") else text


def _as_object(elements: list[tuple[str, Any]]) -> Json:
    members = dict(elements)
    if len(members) < len(elements) or "" in members:
        raise Mismatch
    return members
