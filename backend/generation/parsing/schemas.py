"""Works out what a JSON Schema allows. A tagged value does not show its type, so the type comes from its schema."""

from typing import Any, cast

from ....specs import resolve_pointer
from ...conversation import Json

ANY_TYPE = frozenset({"string", "number", "boolean", "null", "array", "object"})

_NAMES: dict[type, str] = {
    str: "string",
    bool: "boolean",
    int: "number",
    float: "number",
    list: "array",
    dict: "object",
}


def type_of(value: object) -> str:
    return _NAMES.get(type(value), "null")


def resolved(schema: Any, root: Json) -> Json:
    """Follow a schema's own `$ref`. A dangling or circular one gives the empty schema, which allows anything."""
    seen: set[str] = set()
    while isinstance(schema, dict):
        found = cast(Json, schema)
        reference = found.get("$ref")
        if not isinstance(reference, str):
            return found
        if reference in seen:
            break
        seen.add(reference)
        schema = resolve_pointer(root, reference)
    return {}


def is_circular(root: Json) -> bool:
    """Whether some `$ref` leads only to itself, so that no value can begin there."""
    references: set[str] = set()
    pending: list[Any] = [root]
    while pending:
        node = pending.pop()
        if isinstance(node, dict):
            node = cast(Json, node)
            references.update([node["$ref"]] if isinstance(node.get("$ref"), str) else [])
            pending += node.values()
        elif isinstance(node, list):
            pending += cast(list[Any], node)
    return not all(_leads_out({"$ref": reference}, root, {}) for reference in references)


def _leads_out(schema: Any, root: Json, known: dict[str, bool]) -> bool:
    untyped: Any = schema
    match schema:
        case {"$ref": str(reference)}:
            if reference not in known:
                known[reference] = False
                known[reference] = _leads_out(resolve_pointer(root, reference), root, known)
            return known[reference]
        case {"allOf": list()}:
            return all(_leads_out(part, root, known) for part in untyped["allOf"])
        case {"anyOf": [_, *_]} | {"oneOf": [_, *_]}:
            parts = untyped["anyOf" if isinstance(untyped.get("anyOf"), list) and untyped["anyOf"] else "oneOf"]
            return any(_leads_out(part, root, known) for part in parts)
        case _:
            return True


def allowed_types(schema: Any, root: Json) -> frozenset[str]:
    found: set[str] = set()
    pending: list[Any] = [schema]
    seen: set[int] = set()
    while pending:
        one: Any = resolved(pending.pop(), root)
        if one and id(one) in seen:
            continue
        seen.add(id(one))
        match one:
            case {"type": str(name)}:
                found.add(name)
            case {"type": list()}:
                found.update(map(str, one["type"]))
            case {"const": value}:
                found.add(type_of(value))
            case {"enum": list()}:
                found.update(map(type_of, one["enum"]))
            case {"anyOf": list()} | {"oneOf": list()} | {"allOf": [_]}:
                pending += one[next(key for key in ("anyOf", "oneOf", "allOf") if isinstance(one.get(key), list))]
            case _:
                return ANY_TYPE
    return frozenset("number" if name == "integer" else name for name in found)
