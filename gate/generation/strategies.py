"""Hypothesis strategies for scripts. Each script has exactly one correct parse in every format.

Hypothesis shrinks towards the first of a list of choices, so the simplest comes first.
"""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from hypothesis import strategies as st

from ...puppet import schema_of
from ...validator.protocol import Json

T = TypeVar("T")

_FRAGMENTS: Sequence[str] = (
    "a", " b", " ", "  ", "\n", "\n\n", "\r\n", "\t", '"', "'", "\\", "\\n", "\\u00e9", "<", ">", "</b>", "&amp;",
    "{", "}", "[", "]", ",", ":", "`", "```", "%s", "{{x}}", "é", "e\u0301", "東", "🙂", "\u00a0", "\u2028", "\x1b",
    "data: ", "[DONE]", "null", "true", "None", "10", "007", "1e3",
    "${half_call_open}", "${half_call_close}", "${half_reasoning_close}",
)  # fmt: skip
_NAMES = ("f", "Read", "get_weather", "mcp__db-2__get", "2fa")
_KEYS = ("x", "y", "file_path", "name", "arguments", "type", "-n", "a.b")
_SCALARS = (0, -1, 2**53 + 1, 1.5, 1e-07, 1e21, True, False, None)
_SHAPES = ("a", "string", "empty string", "scalar", "strings", "list", "object", "empty list", "empty object")
_SCHEMAS = ("type", "anyOf with null", "list of types", "$ref", "enum")
_DEEPEST = 2


@dataclass(frozen=True)
class Sample:
    """A generated script. `entry` is its form in a scripts file, and `traits` are its non-default choices."""

    entry: Json
    traits: frozenset[str]

    @property
    def name(self) -> str:
        return f"generated-{hashlib.sha256(json.dumps(self.entry).encode()).hexdigest()[:10]}"


@st.composite
def samples(draw: st.DrawFn) -> Sample:
    return _Author(draw).sample()


def _kind_of(fragment: str) -> str:
    """The class of a text fragment. A parser that mishandles one usually mishandles its whole class."""
    return "not ASCII" if not fragment.isascii() else "white space" if fragment[0].isspace() else fragment


@dataclass(frozen=True)
class _Argument:
    key: str
    value: Any
    schema_style: str


@dataclass(frozen=True)
class _Call:
    name: str
    arguments: list[_Argument]

    def as_written(self) -> Json:
        return {"call": {"name": self.name, "arguments": _object_of(self.arguments)}}

    def as_declared(self) -> Json:
        properties, definitions = Json(), Json()
        for one in self.arguments:
            schema, value = schema_of(one.value), one.value
            is_like_null = value is None or (isinstance(value, str) and value.strip() in ("", "null", "None"))
            match one.schema_style:
                case "anyOf with null" if not is_like_null:
                    schema = {"anyOf": [schema, {"type": "null"}]}
                case "list of types" if not is_like_null:
                    schema |= {"type": [schema["type"], "null"]}
                case "$ref":
                    definitions[name := f"Type{len(definitions)}"] = schema
                    schema = {"$ref": f"#/$defs/{name}"}
                case "enum" if isinstance(value, str) and "${" not in value:
                    schema |= {"enum": [value, "other"]}
                case _:
                    pass
            properties[one.key] = schema
        parameters = {"type": "object", "properties": properties} | ({"$defs": definitions} if definitions else {})
        return {"name": self.name, "parameters": parameters}


def _object_of(arguments: list[_Argument]) -> Json:
    return {one.key: one.value for one in arguments}


@st.composite
def _units(draw: st.DrawFn, write: Callable[["_Author"], T]) -> tuple[T, set[str]]:
    author = _Author(draw)
    return write(author), author.traits


class _Author:
    def __init__(self, draw: st.DrawFn) -> None:
        self._draw = draw
        self.traits: set[str] = set()

    def sample(self) -> Sample:
        writes: list[Json] = [{"reasoning": self._prose("reasoning")}] if self._pick("reasoning", (False, True)) else []
        # No draw depends on the calls, or deleting one would change what the later draws mean.
        text = self._prose("text") if self._pick("text", (False, True, True)) else None
        calls = self._list(_Author._call, 2)
        self.traits.update(f"call {number}" for number in range(len(calls)))
        if text or not calls:
            writes.append({"text": text or "a"})
        # Two calls of one tool could give one key two types, and so leave a parser to guess.
        first = {call.name: call for call in reversed(calls)}
        entry: Json = {"writes": [*writes, *(first[call.name].as_written() for call in calls)], "cuts": False}
        if self._pick("tools", (False, True, True)) or calls:
            entry["tools"] = [call.as_declared() for call in first.values() or [_Call(_NAMES[0], [])]]
        if self._pick("split characters", (False, True)):
            entry["split"] = ["characters"]
        return Sample(entry, frozenset(self.traits))

    def _list(self, write: Callable[["_Author"], T], most: int) -> list[T]:
        """Draw a list, each item as one unit, so that shrinking can delete an item whole."""
        units = self._draw(st.lists(_units(write), max_size=most))
        self.traits.update(*(traits for _, traits in units))
        return [item for item, _ in units]

    def _call(self) -> _Call:
        return _Call(self._pick("name", _NAMES), self._arguments(0))

    def _pick(self, what: str, choices: Sequence[T]) -> T:
        index = self._draw(st.integers(0, len(choices) - 1))
        self.traits.update([f"{what}: {choices[index]!r}"] if choices[index] is not choices[0] else [])
        return choices[index]

    def _fragments(self, what: str, most: int, least: int = 0) -> list[str]:
        fragments = self._draw(st.lists(st.sampled_from(list[str](_FRAGMENTS)), min_size=least, max_size=most))
        self.traits.update(f"{what}: {_kind_of(one)}" for one in fragments if one != "a")
        return fragments

    def _prose(self, kind: str) -> str | list[str]:
        """Draw text or reasoning. It is never only white space, which a server may drop."""
        pieces = [*self._fragments(f"start of {kind}", 2), "a", *self._fragments(kind, 4)]
        return pieces if self._pick("a token for each piece", (False, True)) else "".join(pieces)

    def _arguments(self, depth: int) -> list[_Argument]:
        arguments = self._list(lambda author: author._argument(depth), 3 - depth)
        return list({one.key: one for one in arguments}.values())

    def _argument(self, depth: int) -> _Argument:
        key = self._draw(st.sampled_from(_KEYS))
        self.traits.update([f"key: {key}"] if key not in _KEYS[:2] else [])
        return _Argument(key, self._value(depth), self._pick("schema", _SCHEMAS) if depth == 0 else _SCHEMAS[0])

    def _value(self, depth: int) -> Any:
        match self._pick("value", _SHAPES if depth < _DEEPEST else _SHAPES[:4]):
            case "a":  # No further draw, or shrinking would prefer any value that needs fewer draws than a string.
                return "a"
            case "string":
                return self._string()
            case "empty string":
                return ""
            case "scalar":
                return self._pick("scalar", _SCALARS)
            case "strings":
                return [self._string(), self._string()]
            case "list":
                return [self._value(depth + 1)]
            case "object":
                return _object_of(self._arguments(depth + 1))
            case shape:
                return list[Any]() if shape == "empty list" else Json()

    def _string(self) -> str:
        return "".join(self._fragments("string", 4, least=1))
