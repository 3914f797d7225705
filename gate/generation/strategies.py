"""What a generated script may hold. Each has one right reading in every format.

Hypothesis shrinks towards the first of each list of choices, and so the plainest comes first.
"""

import hashlib
import json
from collections.abc import Sequence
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
_SHAPES = ("string", "scalar", "strings", "list", "object", "empty list", "empty object")
_SCHEMAS = ("type", "anyOf with null", "list of types", "$ref", "enum")
_DEEPEST = 2


@dataclass(frozen=True)
class Sample:
    """A script as a scripts file has it. `traits` are the choices in it that are not the plainest."""

    entry: Json
    traits: frozenset[str]

    @property
    def name(self) -> str:
        return f"generated-{hashlib.sha256(json.dumps(self.entry).encode()).hexdigest()[:10]}"


@st.composite
def samples(draw: st.DrawFn) -> Sample:
    return _Author(draw).sample()


def _kind_of(fragment: str) -> str:
    """A parser that mishandles one fragment of a kind mostly mishandles the others, and one script shows that."""
    return "not ASCII" if not fragment.isascii() else "white space" if fragment[0].isspace() else fragment


class _Author:
    def __init__(self, draw: st.DrawFn) -> None:
        self._draw = draw
        self._traits: set[str] = set()

    def sample(self) -> Sample:
        writes: list[Json] = [{"reasoning": self._prose("reasoning")}] if self._pick("reasoning", (False, True)) else []
        names = [self._pick("name", _NAMES) for _ in range(self._draw(st.sampled_from((0, 1, 1, 2))))]
        self._traits.update(f"call {number}" for number in range(len(names)))
        if not names or self._pick("text before calls", (False, True)):
            writes.append({"text": self._prose("text")})
        calls = [(name, self._object(0)) for name in names]
        writes += [{"call": {"name": name, "arguments": arguments}} for name, arguments in calls]
        entry: Json = {"writes": writes, "cuts": False}
        if calls or self._pick("tools", (False, True)):
            # Two calls of one tool could give one key two types, and so leave a parser to guess.
            if len(dict(calls)) < len(calls):
                writes[-1]["call"]["arguments"] = calls[0][1]
            declared = dict(reversed(calls)) or {_NAMES[0]: Json()}
            entry["tools"] = [{"name": name, "parameters": self._parameters(one)} for name, one in declared.items()]
        if self._pick("split characters", (False, True)):
            entry["split"] = ["characters"]
        return Sample(entry, frozenset(self._traits))

    def _pick(self, what: str, choices: Sequence[T]) -> T:
        index = self._draw(st.integers(0, len(choices) - 1))
        self._traits.update([f"{what}: {choices[index]!r}"] if choices[index] is not choices[0] else [])
        return choices[index]

    def _fragments(self, what: str, most: int, least: int = 0) -> list[str]:
        fragments = self._draw(st.lists(st.sampled_from(list[str](_FRAGMENTS)), min_size=least, max_size=most))
        self._traits.update(f"{what}: {_kind_of(one)}" for one in fragments if one != "a")
        return fragments

    def _prose(self, kind: str) -> str | list[str]:
        """Never white space alone, which a server may drop."""
        pieces = [*self._fragments(f"start of {kind}", 2), "a", *self._fragments(kind, 4)]
        return pieces if self._pick("a token for each piece", (False, True)) else "".join(pieces)

    def _object(self, depth: int) -> Json:
        keys = self._draw(st.lists(st.sampled_from(_KEYS), max_size=3 - depth, unique=True))
        self._traits.update(f"key: {key}" for key in keys if key not in _KEYS[:2])
        return {key: self._value(depth) for key in keys}

    def _value(self, depth: int) -> Any:
        match self._pick("value", _SHAPES if depth < _DEEPEST else _SHAPES[:2]):
            case "string":
                return self._string()
            case "scalar":
                return self._pick("scalar", _SCALARS)
            case "strings":
                return [self._string(), self._string()]
            case "list":
                return [self._value(depth + 1)]
            case "object":
                return self._object(depth + 1)
            case shape:
                return list[Any]() if shape == "empty list" else Json()

    def _string(self) -> str:
        is_empty = self._pick("empty string", (False,) * 9 + (True,))
        return "" if is_empty else "".join(self._fragments("string", 4, least=1))

    def _parameters(self, arguments: Json) -> Json:
        properties, definitions = Json(), Json()
        for key, value in arguments.items():
            schema = schema_of(value)
            is_like_null = value is None or (isinstance(value, str) and value.strip() in ("", "null", "None"))
            match self._pick("schema", _SCHEMAS):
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
            properties[key] = schema
        return {"type": "object", "properties": properties} | ({"$defs": definitions} if definitions else {})
