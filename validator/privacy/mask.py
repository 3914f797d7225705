"""Masks the text in a capture, so that it can be shared and still shows the same faults.

The bytes are masked where they stand, without being parsed as a whole, so broken JSON and framing stay broken in
the same way. Every letter becomes `x` and every digit `1`, except in what the protocol itself says: keys, ids,
names of models and tools, kinds and reasons. Lengths, spacing and punctuation remain.

The pieces of one streamed text are masked together, since a word or an escape may span events. Words that the
rules look for are spared: those of the tools' schemas, stop strings, template markers and JSON's own literals.
"""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from ..checks import END_TOKENS
from ..dialects import DIALECTS
from ..protocol import as_object, as_text, is_array, is_object

_STRUCTURAL = re.compile(
    r"(\w+_)?(id|type|reason)|object|model|role|name|status|code|param|created(_at)?|system_fingerprint|service_tier"
    r"|tool_choice|function_call|mode|stop|stop_sequences?|required|enum|const|format|pattern|\$ref|\$schema|include"
)
_PAYLOADS = frozenset({"arguments", "input", "metadata", "variables", "default", "examples", "logit_bias"})
_MESSAGES, _INPUT = DIALECTS["chat"].input_key, DIALECTS["responses"].input_key
_SPARED_IN_SCHEMAS = ("enum", "const", "required")
_SYNTAX = frozenset({"true", "false", "null", "NaN", "Infinity"})
_FRAMING = _SYNTAX | {"data", "event", "id", "retry", "error", "done", "ping", "pong", "keep", "alive", "keepalive"}
_ERROR_WORDS = frozenset({"context", "length", "size", "window", "prompt", "too", "long", "many", "tokens", "exceeds"})
_MARKERS = (
    *map(re.escape, END_TOKENS),
    r"</?(?:think|tool_call)>?|\[TOOL_CALLS\]|<function=|<\|[a-z_]{1,24}\|>",
)
_TOKEN = re.compile(
    r'"(?P<string>(?:[^"\\\n]++|\\.)*+)(?P<closed>"(?P<colon>[ \t]*:)?)?'
    r"|(?P<line>^event:[ \w.-]{0,80}$)|(?P<number>-?\d[\d.eE+-]*)|(?P<word>\w+)|(?P<mark>[{}\[\]]|\n\r?\n|^data:)",
    re.MULTILINE,
)
_ESCAPE = r"\\u[0-9a-fA-F]{0,4}|\\."


@dataclass
class _Piece:
    """A string to mask, and its place among the output's parts."""

    at: int
    key: str
    text: str


class Masker:
    def __init__(self, request: object) -> None:
        body = as_object(request)
        declared = [body.get(key) for key in ("tools", "functions", "response_format", "text", "output_config")]
        self._words = _SYNTAX.union(*(re.findall(r"\w+", text) for text in _schema_strings(declared)))
        stops = [body.get("stop"), body.get("stop_sequences")]
        phrases = [as_text(stop) for value in stops for stop in (value if is_array(value) else [value])]
        spared = "|".join([*map(re.escape, filter(None, phrases)), *_MARKERS])
        self._parts = re.compile(
            rf"(?P<spared>{spared})|(?P<escape>{_ESCAPE})|(?P<exponent>\b\d+[eE](?=[-+]?\d+\b))"
            rf"|(?P<word>(?:(?!{spared})\w)+)|[^\x00-\x7f\ufffd\ud800-\udfff]",
            re.DOTALL,
        )

    def mask_text(self, text: str, also_spared: frozenset[str] = frozenset()) -> str:
        """The result is as long as `text`."""

        def mask_part(part: re.Match[str]) -> str:
            found = part[0]
            if part["spared"] or found in self._words or found.lower() in also_spared:
                return found
            if part["escape"]:
                return "\\u0078"[: len(found)] if found[1] == "u" else found if found[1] in "bfnrt" else blot(found)
            if part["exponent"]:
                return blot(found[:-1]) + "e"
            # Arguments may be cut inside a word, or start again after it.
            is_cut = text[part.end() : part.end() + 1] in ("", "{")
            if is_cut and part["word"] and any(word.startswith(found) for word in self._words):
                return found
            return blot(found)

        return self._parts.sub(mask_part, text)

    def mask_wire(self, data: bytes, *, joins_pieces: bool = True) -> bytes:
        parts, channels = self._read(data.decode(errors="surrogateescape"), joins_pieces)
        for pieces in channels.values():
            spared = _ERROR_WORDS if pieces[0].key in ("message", "detail", "error") else frozenset[str]()
            masked, start = self.mask_text("".join(piece.text for piece in pieces), spared), 0
            for piece in pieces:
                parts[piece.at] = _escape(masked[start : start + len(piece.text)])
                start += len(piece.text)
        return "".join(parts).encode(errors="surrogateescape")

    def _read(self, wire: str, joins_pieces: bool) -> tuple[list[str], dict[object, list[_Piece]]]:
        """Cut `wire` into parts, and group the strings that are yet to be masked by the text that they belong to."""
        parts: list[str] = []
        channels: dict[object, list[_Piece]] = defaultdict(list)
        nest = _Nest()
        position = 0
        for token in _TOKEN.finditer(wire):
            parts.append(blot(wire[position : token.start()]))
            position, found = token.end(), token[0]
            if token["string"] is None:
                parts.append(self._mask_bare(token, nest))
            elif token["colon"] and nest.is_open and not nest.in_payload:
                nest.key = token["string"]
                parts.append(found)
            elif not nest.in_payload and nest.is_structural(token["string"]):
                parts.append(found)
            else:
                is_piece = joins_pieces and not nest.in_payload and nest.is_streamed
                piece = _Piece(len(parts) + 1, nest.key, _unescape(token["string"]))
                channels[(nest.key, *nest.indexes) if is_piece else len(parts)].append(piece)
                parts += ['"', "", token["closed"] or ""]
        return [*parts, blot(wire[position:])], channels

    def _mask_bare(self, token: re.Match[str], nest: "_Nest") -> str:
        found = token[0]
        if token["mark"]:
            nest.read_mark(found)
        elif token["number"]:
            if nest.in_payload or nest.in_list or not nest.is_open:  # Lists of numbers are token ids, or bytes.
                return re.sub(r"\d", "1", found)
            if nest.key.endswith("index"):
                nest.indexes.append(found)
        elif token["word"] and _FRAMING.isdisjoint((found, found.lower())):
            return blot(found)
        return found


class _Nest:
    """Where in an event's JSON a token stands, as far as that can be told without parsing it."""

    def __init__(self) -> None:
        self.key = ""
        self.indexes: list[str] = []
        self.in_payload = False
        """Inside the user's or the model's own JSON, where even keys and names are text."""
        self._open: list[tuple[str, str, bool]] = []

    @property
    def is_open(self) -> bool:
        return bool(self._open)

    @property
    def in_list(self) -> bool:
        return self.is_open and self._open[-1][0] == "["

    def is_structural(self, value: str) -> bool:
        if not self.is_open:
            return value.strip("[ ]").lower() == "done"  # An end marker in quotes.
        if self.key in ("code", "reason", "param"):  # An error's code is a word; an interpreter's is the model's text.
            return bool(re.fullmatch(r"[\w.\[\]-]{0,80}", value))
        is_a_person = self.key in ("user_id", "name") and self._open[-1][1] in (_MESSAGES, "")
        return bool(_STRUCTURAL.fullmatch(self.key)) and not (is_a_person and len(self._open) > 1)

    @property
    def is_streamed(self) -> bool:
        in_delta = self.key == "delta" or any(key == "delta" for _, key, _ in self._open)
        return in_delta or (self.key == "text" and self._open[-1][1] == "choices" if self._open else False)

    def read_mark(self, mark: str) -> None:
        if mark in "{[":
            self._open.append((mark, self.key, self.in_payload))
            # A request's `input` is a list of messages, and a call's is an object.
            is_conversation = self.key == _INPUT and (mark == "[" or self._open[-2:-1] == [("[", _INPUT, False)])
            is_property = len(self._open) > 1 and self._open[-2][1] == "properties"
            self.in_payload |= self.key in _PAYLOADS and not is_conversation and not is_property
        elif mark in "}]":
            if self._open:
                _, self.key, self.in_payload = self._open.pop()
        else:
            self._open.clear()
        if not self._open:
            self.key, self.indexes, self.in_payload = "", [], False


def _schema_strings(value: object, is_spared: bool = False) -> Iterator[str]:
    if isinstance(value, str) and is_spared:
        yield value
    elif is_array(value):
        for item in value:
            yield from _schema_strings(item, is_spared)
    elif is_object(value):
        yield from as_object(value.get("properties"))
        for key, item in value.items():
            yield from _schema_strings(item, key in _SPARED_IN_SCHEMAS)


def blot(text: str) -> str:
    """Bytes that are not UTF-8, and characters that stand for them, are faults and so remain."""
    return re.sub(r"[^\W1]|[^\x00-\x7f\ufeff\ufffd\ud800-\udfff]", lambda c: "1" if c[0].isdigit() else "x", text)


def _unescape(string: str) -> str:
    """Half a surrogate pair becomes the same half of one fixed pair, which tells it from a stray byte too."""
    if "\\" not in string:
        return string

    def read(escape: re.Match[str]) -> str:
        try:
            text = json.loads(f'"{escape[0]}"')
        except ValueError:
            return escape[0]
        return "\ud83d" if "\ud800" <= text <= "\udbff" else "\ude00" if "\udc00" <= text <= "\udfff" else text

    return re.sub(r"\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|\\u\w{4}|\\.", read, string)


def _escape(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)[1:-1].replace("\ud83d", "\\ud83d").replace("\ude00", "\\ude00")
