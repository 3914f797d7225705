"""The grammar of a call's arguments, in each of the three notations."""

import json
import re
from dataclasses import replace
from typing import Any, cast

from ...conversation import Json, Schema
from ...errors import ApiError, invalid
from ..model import CallFormat
from ..parsing import allowed_types, resolved
from .lark import Lark, literal, one_of

# Keywords that can allow or demand properties beyond those that a schema lists.
_WIDENING = {"additionalProperties", "patternProperties", "minProperties", "allOf", "anyOf", "oneOf", "$ref"}
_ANNOTATIONS = {"type", "title", "description", "default", "examples", "$schema", "$defs", "definitions"}
_SCALAR = r"/-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]{1,2})?|true|false|null/"


class _InexpressibleError(Exception):
    """The notation has no grammar for this schema."""


def arguments_rule(lark: Lark, form: CallFormat, schema: Schema, *, to_schema: bool) -> str:
    """The grammar for a call's arguments.

    It allows any object without `to_schema`, or if the schema is not strict and cannot be enforced.
    """
    if schema.content.get("type", "object") != "object":
        raise invalid(schema.param, "the arguments of a function must be an object")
    if to_schema:
        try:
            return _fitting(lark, form, schema)
        except (ApiError, _InexpressibleError):
            # Without `strict` the schema is only advice, and one odd tool must not fail all of an agent's requests.
            if schema.strict:
                raise
    match form.arguments:
        case "json":
            return lark.json(Schema({"type": "object"}, False, schema.param))
        case "tagged":
            before, between, after = form.parameter_parts
            key = r'/[^<>"\n]+/'
            return f"({tags(before)} {key} {tags(between, after_key=True)} {lark.until(after.strip())})*"
        case "bare-keys":
            member = r"/[^:,{}\[\]<\n]+:/ value"
            anything = lark.rule(f'"{{" ({member} ("," {member})*)? "}}"')
            string = f"{literal(form.quote)} {lark.until(form.quote)}"
            lark.recursive("value", one_of(anything, '"[" (value ("," value)*)? "]"', string, _SCALAR))
            return anything


def can_enforce(form: CallFormat, schema: Schema) -> bool:
    """Whether this notation can enforce the schema. Raises ApiError if not even JSON can."""
    try:
        arguments_rule(Lark(), form, schema, to_schema=True)
    except _InexpressibleError:
        return False
    return True


def tags(markup: str, *, after_key: bool = False) -> str:
    """The grammar for fixed markup. A line break before a tag is optional, as a family's versions differ in that.

    With `after_key`, none may come first, since it would be part of the key.
    """
    pieces = re.split("(?=<)", markup.replace("\n<", "<"))
    return ' "\\n"? '.join(map(literal, filter(None, pieces) if after_key else pieces))


def _fitting(lark: Lark, form: CallFormat, schema: Schema) -> str:
    content: Json = {"type": "object"} | schema.content
    if isinstance(content.get("properties"), dict) and _WIDENING.isdisjoint(content):
        content["additionalProperties"] = False  # Small models invent properties.
    schema = replace(schema, content=content)
    if form.arguments == "json":
        return lark.json(schema)
    Lark().json(schema)
    try:
        notation = _Notation(lark, form, schema)
        return notation.tagged_object(content) if form.arguments == "tagged" else notation.bare_value(content)
    except RecursionError:
        raise _InexpressibleError from None


class _Notation:
    """Builds grammars for a valid schema in the notations that llguidance does not know: tags and bare keys."""

    def __init__(self, lark: Lark, form: CallFormat, schema: Schema) -> None:
        self._lark = lark
        self._form = form
        self._schema = schema
        self._root = schema.content
        self._bare_rules: dict[int, str] = {}

    def tagged_object(self, schema: Json) -> str:
        before, between, after = self._form.parameter_parts
        before, between = tags(before), tags(between, after_key=True)
        members = {
            key: f"{before} {literal(key)} {between} {self._tagged_value(value, after.rstrip())}"
            for key, value in _properties(schema, barred='<>"\n').items()
        }
        return self._in_order(members, schema, separator="")

    def bare_value(self, schema: Any) -> str:
        schema = self._followed(schema)
        if id(schema) not in self._bare_rules:
            self._bare_rules[id(schema)] = self._lark.rule(self._bare_body(schema))
        return self._bare_rules[id(schema)]

    def _tagged_value(self, schema: Any, end: str) -> str:
        schema = self._followed(schema)
        types = allowed_types(schema, self._root)
        if "string" not in types:
            return f"{self._json(schema)} {literal(end)}"
        if types - {"string", "null"}:  # The reader could take a string for a value of another type.
            raise _InexpressibleError
        return one_of(
            *(
                self._string(branch, end, end.strip()) if branch["type"] == "string" else literal(f"null{end}")
                for branch in self._branches(schema)
            )
        )

    def _bare_body(self, schema: Json) -> str:
        quote = self._form.quote
        bodies: list[str] = []
        for branch in self._branches(schema):
            if branch["type"] == "string":
                bodies.append(f"{literal(quote)} {self._string(branch, quote, quote)}")
            elif branch["type"] == "object":
                properties = _properties(branch, barred=":,{}[]<\n")
                members = {key: f"{literal(f'{key}:')} {self.bare_value(value)}" for key, value in properties.items()}
                bodies.append(f'"{{" {self._in_order(members, branch, separator=",")} "}}"')
            elif branch["type"] == "array":
                _only(branch, "items")
                item = self.bare_value(branch.get("items"))
                bodies.append(f'"[" ({item} ("," {item})*)? "]"')
            else:
                bodies.append(self._json(branch))
        return one_of(*bodies)

    def _branches(self, schema: Json) -> list[Json]:
        """Split a schema into single-type schemas that together allow the same values."""
        if "anyOf" in schema:
            _only(schema, "anyOf")
            return [branch for option in schema["anyOf"] for branch in self._branches(self._followed(option))]
        names: Any = schema.get("type") or sorted(allowed_types(schema, self._root))
        if not isinstance(names, str) and len(names) > 1 and {"enum", "const"} & schema.keys():
            raise _InexpressibleError
        return [schema | {"type": name} for name in ([names] if isinstance(names, str) else names)]

    def _string(self, schema: Json, end: str, marker: str) -> str:
        """The grammar for a string and its terminator. There are no escapes, so it cannot contain `marker`."""
        _only(schema, "enum", "const")
        if (values := [schema["const"]] if "const" in schema else schema.get("enum")) is None:
            return self._lark.until(marker)
        if not all(isinstance(value, str) and marker not in value for value in values):
            raise _InexpressibleError
        return one_of(*(literal(value + end) for value in values))

    def _json(self, schema: Json) -> str:
        if '"$ref": "#"' in json.dumps(self._root):  # In a subschema "#" would mean the wrong root.
            raise _InexpressibleError
        definitions = {key: self._root[key] for key in ("$defs", "definitions") if key in self._root}
        try:
            return self._lark.json(replace(self._schema, content=schema | definitions))
        except ApiError:
            raise _InexpressibleError from None

    def _followed(self, schema: Any) -> Json:
        if not isinstance(schema, dict):
            raise _InexpressibleError
        if "$ref" in schema:
            _only(cast(Json, schema), "$ref")
        return resolved(schema, self._root)

    def _in_order(self, members: dict[str, str], schema: Json, separator: str) -> str:
        """The grammar for an object's members in the schema's order, each optional unless it is required."""
        required = schema.get("required", ())
        opening, rest = "", ""  # the members from here on, without and with a member before them
        for key, member in reversed(members.items()):
            later = f"{literal(separator)} {member}"
            if key in required:
                opening, rest = f"{member} {rest}", f"{later} {rest}"
            else:
                opening = one_of(f"{member} {rest}", opening) if opening else f"({member} {rest})?"
                rest = f"({later})? {rest}"
            opening, rest = self._lark.rule(opening), self._lark.rule(rest)
        return opening


def _properties(schema: Json, barred: str) -> Json:
    """An object schema's properties, if the notation can express them. No key may have a `barred` character."""
    _only(schema, "properties", "required", "additionalProperties")
    properties: Json = schema.get("properties", {})
    is_open = schema.get("additionalProperties", not properties) is not False
    has_odd_key = any(not key or key != key.strip() or set(key) & set(barred) for key in properties)
    if is_open or has_odd_key or not properties.keys() >= set(schema.get("required", ())):
        raise _InexpressibleError
    return properties


def _only(schema: Json, *keywords: str) -> None:
    if schema.keys() - _ANNOTATIONS - set(keywords):
        raise _InexpressibleError
