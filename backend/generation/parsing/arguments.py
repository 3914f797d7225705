"""Reads a call's arguments in each of the three notations, and yields them as JSON while they arrive."""

import json
from typing import Any

import msgspec

from ...conversation import Json
from ...events import Arguments
from ..model import CallFormat
from .schemas import allowed_types, resolved, type_of
from .text import Cursor, Reading

_PYTHON_WORDS = {"True": "true", "False": "false", "None": "null"}  # as Qwen's templates write them


def read_arguments(cursor: Cursor, form: CallFormat, schema: Json) -> Reading[None]:
    match form.arguments:
        case "json":
            return _json_object(cursor)
        case "tagged":
            return _tagged(cursor, form, schema)
        case "bare-keys":
            return _bare_value(cursor, form.quote)


def _json_object(cursor: Cursor) -> Reading[None]:
    depth, in_string, escaped = 0, False, False
    while True:
        yield from cursor.peek()
        for index, character in enumerate(cursor.text):
            if escaped:
                escaped = False
            elif in_string:
                escaped, in_string = character == "\\", character != '"'
            elif character == '"':
                in_string = True
            elif character in "{}":
                depth += 1 if character == "{" else -1
                if depth == 0:
                    yield Arguments(cursor.take(index + 1))
                    return
        yield Arguments(cursor.take(len(cursor.text)))


def _tagged(cursor: Cursor, form: CallFormat, schema: Json) -> Reading[None]:
    before, between, after = form.parameter_parts
    ends = (after.rstrip(), after.strip())
    properties = resolved(resolved(schema, schema).get("properties"), schema)
    lead = "{"
    while (yield from cursor.is_at(before)):
        yield from cursor.skip(before)
        key = yield from cursor.take_until(between[0])
        yield from cursor.skip(between[1:])
        yield Arguments(f"{lead}{_as_json(key)}: ")
        lead = ", "
        types = allowed_types(properties.get(key), schema)
        if types <= {"string"}:
            yield from _string(cursor, *ends)
        else:
            yield Arguments(_typed((yield from cursor.take_until(*ends)), types))
    yield Arguments("{}" if lead == "{" else "}")


def _typed(text: str, types: frozenset[str]) -> str:
    """Convert a tagged value to JSON: as the literal that it spells if the schema suits that, else as a string."""
    source = _PYTHON_WORDS.get(text.strip(), text.strip())
    try:
        found = type_of(msgspec.json.decode(source))
    except (msgspec.DecodeError, RecursionError):
        return _as_json(text)
    return source if "string" not in types or found in types - {"string"} else _as_json(text)


def _bare_value(cursor: Cursor, quote: str) -> Reading[None]:
    first = yield from cursor.peek()
    if first == quote[0]:
        yield from cursor.skip(quote)
        yield from _string(cursor, quote)
    elif first in "{[":
        yield Arguments(cursor.take(1))
        while (following := (yield from cursor.peek())) not in "}]":
            if following == ",":
                yield Arguments(cursor.take(1) + " ")
            if first == "{":
                yield Arguments(_as_json((yield from cursor.take_until(":"))) + ": ")
            yield from _bare_value(cursor, quote)
        yield Arguments(cursor.take(1))
    else:
        yield Arguments((yield from cursor.take_while(lambda character: character not in ",}]")))


def _string(cursor: Cursor, *ends: str) -> Reading[None]:
    yield Arguments('"')
    yield from cursor.take_until(*ends, emit=lambda text: Arguments(_as_json(text)[1:-1]))
    yield Arguments('"')


def _as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
