"""Helpers for untrusted JSON: values of any type, and text that may be incomplete."""

import json
import re
from enum import Enum, auto
from typing import Any, TypeGuard

import msgspec

Json = dict[str, Any]

UNREADABLE = (ValueError, RecursionError, msgspec.DecodeError)
"""What parsing untrusted bytes can raise."""

JSON_STRING = rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"'

decode = msgspec.json.Decoder().decode
_skip = msgspec.json.Decoder(msgspec.Raw).decode


def is_object(value: object) -> TypeGuard[Json]:
    return type(value) is dict


def is_array(value: object) -> TypeGuard[list[Any]]:
    return type(value) is list


def is_count(value: object) -> TypeGuard[int]:
    return type(value) is int and value >= 0


def as_object(value: Any) -> Json:
    return value if type(value) is dict else {}  # pyright: ignore[reportUnknownVariableType]


def as_text(value: object) -> str:
    return value if type(value) is str else ""


def objects_in(value: object) -> list[Json]:
    return [item for item in value if type(item) is dict] if is_array(value) else []  # pyright: ignore[reportUnknownVariableType]


def parse(text: str | bytes) -> Any:
    """The value of `text`, or None if it is not JSON."""
    try:
        return decode(text)
    except UNREADABLE:
        if text[:1].islower():  # Such as a whole SSE stream, which `json.loads` would copy before it failed.
            return None
    try:
        return json.loads(text)  # Slower, but it takes lone surrogates and NaN.
    except UNREADABLE:
        return None


def encode(value: object) -> bytes:
    try:
        return msgspec.json.encode(value)
    except UnicodeEncodeError:  # A lone surrogate can only travel as an escape.
        return json.dumps(value, separators=(",", ":")).encode()


def as_json_text(value: object) -> str:
    """A value that should be JSON text, such as a call's arguments, even if it came already parsed. None is empty."""
    return value if type(value) is str else "" if value is None else encode(value).decode()


def quote(value: object, width: int = 80) -> str:
    """`value` as one short line of JSON, for a message."""
    text = json.dumps(value, ensure_ascii=False, default=str).encode(errors="backslashreplace").decode()
    return text if len(text) <= width else f"{text[: width - 21]}…{text[-20:]}"


class Shape(Enum):
    EMPTY = auto()
    CUT = auto()  # More text could still make it JSON.
    COMPLETE = auto()
    BROKEN = auto()


_HALF_A_TOKEN = re.compile(r"(t(ru?)?|f(a(ls?)?)?|n(ul?)?|-)?")
_HALF_A_NUMBER = re.compile(r"\d(\.|[eE][+-]?)")
_HALF_AN_ESCAPE = re.compile(r"\\?u[0-9a-fA-F]{0,4}(\\(u[0-9a-fA-F]{0,4})?)?")


def shape_of(text: str) -> Shape:
    """Classify `text` as empty, truncated, complete or broken JSON. Raises RecursionError if it nests too deeply."""
    if not text.strip():
        return Shape.EMPTY
    if _is_plain_json(text):
        return Shape.COMPLETE
    try:
        json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        return Shape.CUT if _ran_out_of_text(error) else Shape.BROKEN
    except ValueError:
        return Shape.BROKEN
    return Shape.COMPLETE


def _is_plain_json(text: str) -> bool:
    """Whether a long text is valid JSON. Much faster than parsing, since it builds no value. False for short texts."""
    try:
        return len(text) > 1000 and bool(_skip(text))
    except UNREADABLE:
        return False


def _ran_out_of_text(error: json.JSONDecodeError) -> bool:
    text, at = error.doc, error.pos
    if error.msg.startswith("Invalid \\u"):
        return bool(_HALF_AN_ESCAPE.fullmatch(text, at))
    return (
        at == len(text)
        or error.msg.startswith("Unterminated string")
        or (error.msg == "Expecting value" and bool(_HALF_A_TOKEN.fullmatch(text, at)))
        or (at > 0 and bool(_HALF_A_NUMBER.fullmatch(text, at - 1)))
    )


def with_brackets_closed(text: str) -> str:
    """Append the closing brackets that `text` lacks. For diagnosis only: no client ever gets the result."""
    closers: list[str] = []
    for mark in re.findall(r'"(?:[^"\\]++|\\.)*+"?|[{}\[\]]', text, re.DOTALL):
        if mark in ("{", "["):
            closers.append("}" if mark == "{" else "]")
        elif mark in ("}", "]"):
            del closers[-1:]
    return text + "".join(reversed(closers))


def split_value(text: str) -> tuple[str, str]:
    """Split `text` after its first JSON value. Without one, the first half is empty."""
    if text[-1:] in "}]" and _is_plain_json(text):
        return text, ""
    try:
        _, end = json.JSONDecoder().raw_decode(text, len(text) - len(text.lstrip()))
    except UNREADABLE:
        end = 0
    return text[:end], text[end:]


class Brackets:
    """Follows the nesting of a JSON text that arrives in pieces, reading each character once."""

    _MARK = re.compile(r'\\.?|["{}\[\]]', re.DOTALL)

    def __init__(self) -> None:
        self.closed = False
        self._depth = 0
        self._in_string = False
        self._escaping = False

    def feed(self, piece: str) -> None:
        if not piece:
            return
        start, self._escaping = int(self._escaping), False
        for mark in self._MARK.findall(piece, start):
            if mark[0] == "\\":
                self._escaping = len(mark) == 1
            elif mark == '"':
                self._in_string = not self._in_string
            elif not self._in_string:
                self._depth += 1 if mark in "{[" else -1
                self.closed = self._depth == 0
