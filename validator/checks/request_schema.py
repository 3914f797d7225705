"""Validates against a schema from a request. That is untrusted, so nothing is fetched and the work is bounded."""

from collections.abc import Iterator
from typing import Any, NoReturn

import jsonschema_rs

from ...specs import resolve_pointer
from ..protocol import Json, is_array, is_object
from .schema import dotted, first_problem

_MAX_STEPS = 100_000
_ON_THE_VALUE = ("allOf", "anyOf", "oneOf", "not", "if", "then", "else")
_ON_ITS_ITEMS = ("items", "prefixItems", "additionalItems", "contains", "unevaluatedItems")
_ON_ITS_MEMBERS = ("additionalProperties", "unevaluatedProperties")
_OTHER_REFERENCES = ("$dynamicRef", "$recursiveRef")


def breach_of(schema: Json, value: object) -> str | None:
    """How `value` breaks `schema`. None also where the schema is unusable, or too costly to apply."""
    if not _is_affordable(schema, value):
        return None
    try:
        # This engine runs in linear time. It refuses the patterns that cannot, such as those with look-ahead.
        linear = jsonschema_rs.RegexOptions()
        validator = jsonschema_rs.validator_for(
            schema, retriever=_refuse, validate_formats=False, pattern_options=linear
        )
    except (ValueError, jsonschema_rs.ReferencingError):
        return None
    problem = first_problem(validator, value)
    return problem and f"{dotted(problem[0])}: {problem[1]}"


def _refuse(uri: str) -> NoReturn:
    raise ValueError(f"A schema from the wire may not fetch {uri}")


def _is_affordable(root: Json, value: object) -> bool:
    """Whether validation stays within `_MAX_STEPS`. With references, even a small schema can take exponential time."""
    pending: list[tuple[Any, Any]] = [(root, value)]
    steps = 0
    while pending:
        schema, instance = pending.pop()
        if is_array(schema):
            pending += [(member, instance) for member in schema]
        elif is_object(schema):
            target = resolve_pointer(root, schema["$ref"]) if "$ref" in schema else True
            has_own_base = schema is not root and ("$id" in schema or "id" in schema)
            if target is None or has_own_base or any(key in schema for key in _OTHER_REFERENCES):
                return False
            pending += [(target, instance), *_applications(schema, instance)]
        steps += 1
        if steps + len(pending) > _MAX_STEPS:
            return False
    return True


def _applications(schema: Json, instance: object) -> Iterator[tuple[Any, Any]]:
    """Each subschema, with each value that it might be applied to."""

    def named(keyword: str) -> Json:
        return schema[keyword] if is_object(schema.get(keyword)) else {}

    yield from ((schema[key], instance) for key in _ON_THE_VALUE if key in schema)
    if is_array(instance):
        yield from ((schema[key], item) for key in _ON_ITS_ITEMS if key in schema for item in instance)
    elif is_object(instance):
        yield [*named("dependentSchemas").values(), *named("dependencies").values()], instance
        for_any = [*named("patternProperties").values(), *(schema[key] for key in _ON_ITS_MEMBERS if key in schema)]
        for key, member in instance.items():
            yield [named("properties").get(key), *filter(is_object, for_any)], member
            if "propertyNames" in schema:
                yield schema["propertyNames"], key
