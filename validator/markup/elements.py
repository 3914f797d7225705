"""Parses a call written as an XML element named after its tool, with a child element for each argument.

It has no marker, so only the request's tool names distinguish it from other XML, and it is parsed strictly.
"""

from collections.abc import Iterable

from ..protocol import Json, as_object
from .cursor import Cursor, Mismatch, RanOut
from .offer import Offer
from .values import Untyped, without_cdata

_LONGEST_NAME = 128


def may_open_element(text: str, at: int, offer: Offer) -> bool:
    """Whether the tag at `at` could name a tool. A cheap filter that rejects nearly all HTML."""
    name, is_whole, _ = text[at + 1 : at + _LONGEST_NAME].partition(">")
    return offer.tool(name) is not None if is_whole else offer.has_name_like(name)


def read_element(cursor: Cursor, offer: Offer) -> tuple[str, Json]:
    """Return the tool's name and arguments. Fails if the request shows such elements, which its client then parses."""
    name = _opening(cursor, offer.request.listed_tools)
    if (tool := offer.tool(name)) is None or offer.teaches_elements or offer.request.quotes(f"<{name}>"):
        raise Mismatch
    declared, arguments = as_object(tool.schema.get("properties")), Json()
    while (declared and not arguments) or not cursor.accept(f"</{name}>"):
        key = _opening(cursor, (key for key in declared if key not in arguments))
        cursor.has_read_a_value = True
        arguments[key] = _value(cursor, f"</{key}>")
    return name, arguments


def _opening(cursor: Cursor, names: Iterable[str]) -> str:
    for name in names:
        if cursor.accept(f"<{name}>"):
            return name
    raise Mismatch


def _value(cursor: Cursor, closer: str) -> Untyped:
    if (end := cursor.text.find(closer, cursor.at)) < 0:
        raise RanOut
    text, cursor.at = cursor.text[cursor.at : end], end + len(closer)
    if text.rstrip(" \t").endswith("\n") and not text.endswith("\n"):
        raise Mismatch  # Nothing says how much of the indentation belongs to the value.
    return Untyped(without_cdata(text.removeprefix("\n").removesuffix("\n")))
