"""A call's arguments, as a family writes them."""

import json
from collections.abc import Mapping
from string import Template
from typing import Any

from ..specs import CallFormat


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def write_arguments(form: CallFormat, arguments: Mapping[str, Any]) -> str | None:
    """None if a string holds what would end it, since only JSON has escapes."""
    if form.arguments == "json":
        return as_json(arguments)
    closing = form.quote or form.parameter.partition("$value")[2].strip()
    if as_json(closing)[1:-1] in as_json(arguments):
        return None
    if form.arguments == "bare-keys":
        return _with_bare_keys(arguments, form.quote)
    return "".join(
        Template(form.parameter).substitute(key=key, value=value if isinstance(value, str) else as_json(value))
        for key, value in arguments.items()
    )


def _with_bare_keys(value: Any, quote: str) -> str:
    untyped: Any = value
    if isinstance(value, str):
        return quote + value + quote
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{key}:{_with_bare_keys(item, quote)}" for key, item in untyped.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(_with_bare_keys(item, quote) for item in untyped) + "]"
    return as_json(value)
