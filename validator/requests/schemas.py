"""The JSON Schemas of a request's tools: where their keywords are, and plainer schemas for servers that need them."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from typing import Any

from ...specs import resolve_pointer
from ..protocol import Conversation, Json, Path, Tool, as_object, as_text, is_array, is_object, objects_in

CORE_KEYWORDS = frozenset({"type", "description", "properties", "required", "items", "enum"})
"""The keywords that every server accepts, and without which a tool would make no sense."""

_BY_NAME = ("properties", "patternProperties", "$defs", "definitions", "dependentSchemas")
_DIRECT = (
    "items", "prefixItems", "additionalProperties", "propertyNames", "contains", "not", "if", "then", "else", "anyOf",
    "oneOf", "allOf",
)  # fmt: skip
_UNIONS = ("anyOf", "oneOf", "allOf")
_DEEPEST = 40
_MOST_INLINED = 20_000


def keywords_in(conversation: Conversation) -> dict[str, Path]:
    """Each keyword that the tools use, and where it first stands."""
    found: dict[str, Path] = {}

    def visit(node: Json, path: Path, depth: int) -> None:
        for keyword in node:
            found.setdefault(keyword, (*path, keyword))
        for steps, inner in _subschemas(node) if depth else ():
            visit(inner, (*path, *steps), depth - 1)

    for tool in conversation.all_tools():
        visit(tool.schema, tool.schema_place, _DEEPEST)
    return found


def without_keywords(conversation: Conversation, keywords: Collection[str]) -> Conversation:
    """Remove keywords from the tools' schemas, with a simpler equivalent if any. A property of that name stays."""

    def plainer(node: Json) -> Json:
        if "const" in keywords and "const" in node:
            node = {"enum": [node["const"]]} | node
        for union in _UNIONS:
            if union in keywords and union in node:
                node = _merged(objects_in(node[union]), is_all=union == "allOf") | node
        return {keyword: value for keyword, value in node.items() if keyword not in keywords}

    if {"$ref", "$defs", "definitions"}.isdisjoint(keywords):
        return _in_each_schema(conversation, lambda schema: _rewritten(schema, plainer))
    inliner = _Inliner()
    return _in_each_schema(conversation, lambda schema: _rewritten(inliner.inlined(schema), plainer))


def with_plain_types(conversation: Conversation) -> Conversation:
    """Give each schema one `type`, each object its `properties` and each array its `items`."""

    def plainer(node: Json) -> Json:
        if is_array(kinds := node.get("type")):
            node = node | {"type": next((kind for kind in kinds if kind != "null"), "string")}
        if node.get("type") == "object" and "properties" not in node:
            return node | {"properties": {}}
        return node | {"items": {}} if node.get("type") == "array" and "items" not in node else node

    return _in_each_schema(conversation, lambda schema: _rewritten({"type": "object"} | schema, plainer))


def _in_each_schema(conversation: Conversation, change: Callable[[Json], Json]) -> Conversation:
    def changed(tool: Tool) -> Tool:
        schema = None if tool.parameters is None else change(tool.parameters)
        return tool._replace(parameters=schema, members=list(map(changed, tool.members)))

    return replace(conversation, tools=list(map(changed, conversation.tools)))


def _subschemas(node: Json) -> Iterator[tuple[Path, Json]]:
    for keyword, value in node.items():
        if keyword in _BY_NAME:
            yield from (((keyword, name), inner) for name, inner in as_object(value).items() if is_object(inner))
        elif keyword in _DIRECT and is_array(value):
            yield from (((keyword, at), inner) for at, inner in enumerate(value) if is_object(inner))
        elif keyword in _DIRECT and is_object(value):
            yield (keyword,), value


def _with_subschemas(node: Json, change: Callable[[Json], Json]) -> Json:
    def one(value: Any) -> Any:
        return change(value) if is_object(value) else value

    def under(keyword: str, value: Any) -> Any:
        if keyword in _BY_NAME and is_object(value):
            return {name: one(inner) for name, inner in value.items()}
        if keyword in _DIRECT:
            return list(map(one, value)) if is_array(value) else one(value)
        return value

    return {keyword: under(keyword, value) for keyword, value in node.items()}


def _rewritten(node: Json, change: Callable[[Json], Json], depth: int = _DEEPEST) -> Json:
    return change(_with_subschemas(node, lambda inner: _rewritten(inner, change, depth - 1))) if depth else node


def _merged(members: list[Json], *, is_all: bool, depth: int = _DEEPEST) -> Json:
    """Merge a union's members into one schema that accepts what they do, apart from null."""
    members = [member for member in members if member.get("type") != "null"]
    if not members:
        return {}
    shared = {key: value for key, value in members[0].items() if all(one.get(key) == value for one in members)}
    merged = {key: value for member in members for key, value in member.items()} if is_all else shared
    properties: dict[str, list[Any]] = {}
    for member in members:
        for name, inner in as_object(member.get("properties")).items():
            properties.setdefault(name, []).append(inner)
    if properties:
        merged["properties"] = {
            name: _merged(objects_in(inners), is_all=is_all, depth=depth - 1) if inners[1:] and depth else inners[0]
            for name, inners in properties.items()
        }
    if is_all and "required" in merged:
        names = (name for one in members if is_array(one.get("required")) for name in one["required"])
        merged["required"] = list(dict.fromkeys(map(as_text, names)))
    choices: list[Any] = [[member["const"]] if "const" in member else member.get("enum") for member in members]
    if not is_all and not shared.keys() & {"const", "enum"} and all(map(is_array, choices)):
        merged["enum"] = [value for values in choices for value in values]
    return merged


class _Inliner:
    """Inlines `$ref`s. A recursive one becomes "any value", as do all once the request's budget is spent."""

    def __init__(self) -> None:
        self._budget = _MOST_INLINED

    def inlined(self, root: Json) -> Json:
        def inline(node: Json, within: tuple[str, ...], depth: int) -> Json:
            self._budget -= len(node) + 1 if within else 0
            if "$ref" in node:
                pointer, node = as_text(node["$ref"]), {key: value for key, value in node.items() if key != "$ref"}
                if pointer.startswith("#/") and pointer not in within and self._budget > 0 and depth:
                    target = as_object(resolve_pointer(root, pointer))
                    return inline(target | node, (*within, pointer), depth - 1)
            return _with_subschemas(node, lambda inner: inline(inner, within, depth - 1)) if depth else node

        return inline({key: value for key, value in root.items() if key not in ("$defs", "definitions")}, (), _DEEPEST)
