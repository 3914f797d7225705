"""Validation against the protocol's JSON Schemas in specs/."""

import json
from collections.abc import Callable
from functools import cache
from typing import Any

import jsonschema_rs

from ... import specs
from ..protocol import Event, Json, quote, show_path
from .exchange import Exchange


def check_schema(exchange: Exchange, event: Event, schema: str) -> None:
    """Flag any schema violation that remains after the more specific rules have repaired the event."""
    if problem := first_problem(_protocol_validator(schema), event.data):
        path, reason = problem
        key = next((step for step in reversed(path) if isinstance(step, str)), None)
        exchange.flag("schema-violation", event, path=dotted(path), reason=reason, key=key)


def fits_schema(schema: str) -> Callable[[object], bool]:
    return _protocol_validator(schema).is_valid


def protocol_schema(name: str) -> Json:
    """The schema that `name`, such as "chat#chunk", stands for."""
    file, _, part = name.partition("#")
    definitions = specs.load("schemas/common.json")["$defs"] | specs.load(f"schemas/{file}.json")["$defs"]
    return {"$defs": definitions, "$ref": f"#/$defs/{part}"}


@cache
def _protocol_validator(name: str) -> Any:
    return jsonschema_rs.Draft202012Validator(protocol_schema(name))


def first_problem(validator: Any, value: object) -> tuple[list[str | int], str] | None:
    try:
        if validator.is_valid(value):
            return None
        error = next(validator.iter_errors(value))
    except UnicodeEncodeError:  # A lone surrogate, which has its own rule.
        readable = json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
        return first_problem(validator, readable)
    except ValueError:
        return [], "it is nested too deeply to check"
    return error.instance_path, quote(error.message, 200)[1:-1].replace('\\"', '"')


def dotted(path: list[str | int]) -> str:
    return show_path(tuple(path)) or "the top level"
