"""A call's arguments, as a family writes them."""

import json
from collections.abc import Iterable, Mapping
from string import Template
from typing import Any

from ..specs import CallFormat
from ..validator.markup import ITEM, type_of
from ..validator.protocol import is_array, is_object


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def write_arguments(form: CallFormat, arguments: Mapping[str, Any]) -> str | None:
    """Write a call's arguments in the format's notation.

    None if it cannot express them: a string holds its own delimiter (only JSON has escapes), or the notation has no
    null.
    """
    if form.arguments == "json":
        return as_json(arguments)
    closing = form.quote or form.parameter.partition("$value")[2].partition("$")[0].strip()
    if as_json(closing)[1:-1] in as_json(arguments):
        return None
    if form.arguments == "bare-keys":
        return _with_bare_keys(arguments, form.quote)
    return None if form.nested and holds_null(arguments) else _tagged(arguments.items(), form)


def holds_null(value: Any) -> bool:
    return value is None or any(holds_null(item) for _, item in _members(value) or ())


def _members(value: Any) -> Iterable[tuple[str, Any]] | None:
    return value.items() if is_object(value) else [(ITEM, item) for item in value] if is_array(value) else None


def _tagged(members: Iterable[tuple[str, Any]], form: CallFormat) -> str:
    def written(value: Any) -> str:
        if form.nested and (inner := _members(value)) is not None:
            return _tagged(inner, form)
        return value if isinstance(value, str) else as_json(value)

    return "".join(
        Template(form.parameter).substitute(
            key=key, value=written(value), type=_type_name(value), string=as_json(isinstance(value, str))
        )
        for key, value in members
    )


def _type_name(value: object) -> str:
    """The value's JSON type. Unlike in JSON Schema, an integer is a `number`."""
    return type_of(value).replace("integer", "number")


def _with_bare_keys(value: Any, quote: str) -> str:
    untyped: Any = value
    if isinstance(value, str):
        return quote + value + quote
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{key}:{_with_bare_keys(item, quote)}" for key, item in untyped.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(_with_bare_keys(item, quote) for item in untyped) + "]"
    return as_json(value)
