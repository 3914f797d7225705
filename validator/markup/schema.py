"""Which JSON types a tool's schema allows at each place in its arguments."""

from typing import Any

from ...specs import resolve_pointer
from ..protocol import Json, as_object, is_array, is_object

_MOST_BRANCHES = 64
_TYPES: dict[type, str] = {
    str: "string",
    bool: "boolean",
    int: "integer",
    float: "number",
    list: "array",
    dict: "object",
}


def type_of(value: object) -> str:
    return "number" if isinstance(value, float) else _TYPES.get(type(value), "null")


class Place:
    """The schema at one position in a value. `types` is None if any type is allowed, or the schema is too complex."""

    def __init__(self, root: Json, schemas: list[Any] | None = None) -> None:
        self._root = root
        self._branches = self._expand([root] if schemas is None else schemas)
        self._inner: dict[str | None, Place] = {}  # A cache by key. None is the key for array items.
        kinds = [_types_in(branch) for branch in self._branches]
        self.types = frozenset[str]().union(*kinds) if kinds and all(kinds) else None

    def allows(self, kind: str) -> bool:
        return self.types is None or kind in self.types or (kind == "integer" and "number" in self.types)

    def declares(self, key: str) -> bool:
        return any(key in as_object(branch.get("properties")) for branch in self._branches)

    def member(self, key: str) -> "Place":
        def schema_in(branch: Json) -> object:
            other = None if "patternProperties" in branch else branch.get("additionalProperties")
            return as_object(branch.get("properties")).get(key, other)

        key = key if self.declares(key) else "\0"  # All undeclared keys share one entry.
        if key not in self._inner:
            self._inner[key] = Place(self._root, list(map(schema_in, self._of_type("object"))))
        return self._inner[key]

    def item(self) -> "Place":
        if None not in self._inner:
            schemas = [None if "prefixItems" in branch else branch.get("items") for branch in self._of_type("array")]
            self._inner[None] = Place(self._root, schemas)
        return self._inner[None]

    def _of_type(self, kind: str) -> list[Json]:
        return [branch for branch in self._branches if kind in (_types_in(branch) or [kind])]

    def _expand(self, pending: list[Any]) -> list[Json]:
        """Flatten `$ref`, `anyOf` and the like into a list of alternatives. Empty if there are too many."""
        branches: list[Json] = []
        for _ in range(_MOST_BRANCHES):
            if not pending:
                return branches
            if (schema := pending.pop()) is False:
                continue
            schema = as_object(schema)
            choices = schema.get("anyOf") or schema.get("oneOf")
            if "type" in schema or "properties" in schema:
                branches.append(schema)
            elif "$ref" in schema:
                pending.append(resolve_pointer(self._root, schema["$ref"]))
            elif is_array(choices):
                pending += choices
            elif is_array(only := schema.get("allOf")) and len(only) == 1:
                pending += only
            else:
                branches.append(schema)
        return []


def _types_in(schema: Json) -> set[str]:
    declared = schema.get("type")
    names = declared if is_array(declared) else [declared]
    kinds = {name.lower() for name in names if isinstance(name, str)}
    if not kinds <= {*_TYPES.values(), "null"}:
        return set()
    if not kinds and is_array(values := [schema["const"]] if "const" in schema else schema.get("enum")):
        kinds = set(map(type_of, values))
    if not kinds and is_object(schema.get("properties")):
        kinds = {"object"}
    return kinds | {"null"} if kinds and schema.get("nullable") is True else kinds
