"""Masks the text in a capture, so that it can be shared and still shows the same faults.

The bytes are masked where they stand, without being parsed as a whole, so broken JSON and framing stay broken in
the same way. Every letter becomes `x` and every digit `1`, in keys and numbers too, except what `Position` knows
for the protocol's own. Lengths, spacing and punctuation remain.

The pieces of one streamed text are masked together, since a word or an escape may span events. Words that the
rules look for are spared: those of the tools' schemas, stop strings, template markers and JSON's own literals. A text
with markup in it also keeps the tools' names and the words of markup.
"""

import json
import re
import string
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from ..markup import SHAPES, all_markers, formats, markup_words, may_hold_markup, stray_markers
from ..protocol import as_object, as_text, is_array, is_object, objects_in
from .position import Position
from .vocabulary import SCHEMAS

_SPARED_IN_SCHEMAS = ("enum", "const", "required")
_SYNTAX = frozenset({"true", "false", "null", "NaN", "Infinity"})
_FRAMING = _SYNTAX | {"data", "event", "id", "retry", "error", "done", "ping", "pong", "keep", "alive", "keepalive"}
_ERROR_WORDS = frozenset({"context", "length", "size", "window", "prompt", "too", "long", "many", "tokens", "exceeds"})
_ERROR_KEYS = ("message", "detail", "error")
_JSON_TEXT_KEYS = ("arguments", "partial_json", "delta", "content", "text")
_MOST_STOPS = 64
_LONGEST_WORD = 64
_TOKEN = re.compile(
    r'"(?P<string>(?:[^"\\\n]++|\\.)*+)(?P<closed>"(?P<colon>[ \t]*+:)?)?'
    r"|(?P<line>^event:[ \w.-]{0,80}\r?$)|(?P<number>-?\d[\d.eE+-]*)|(?P<word>\w+)|(?P<mark>[{}\[\]]|\n\r?\n|^data:)",
    re.MULTILINE,
)
_PART = re.compile(r"(?P<escape>\\u[0-9a-fA-F]{0,4}|\\.)|(?P<exponent>\b\d++[eE](?=[-+]?\d++\b))|\w+", re.DOTALL)
_BASE64 = re.compile(r"(?:data:[\w/+.;=-]{0,100},)?[A-Za-z0-9+/=_-]{1024,}+")
_FOREIGN = re.compile(r"[^\x00-\x7f\ufeff\ufffd\ud800-\udfff]")
_BLOTS = str.maketrans(dict.fromkeys(string.ascii_letters + "_", "x") | dict.fromkeys(string.digits, "1"))
_ONES = str.maketrans(dict.fromkeys(string.digits, "1"))


@dataclass
class _Piece:
    """A string that is still to be masked, and its index among the output's parts."""

    at: int
    key: str
    text: str


class Masker:
    def __init__(self, request: object) -> None:
        body = as_object(request)
        keys = ("tools", "functions", "response_format", "text", "output_config", "output_format")
        declared = [*map(body.get, keys), *(item.get("tools") for item in objects_in(body.get("input")))]
        found = list(_declared_strings(declared))
        self._tool_names = {text for key, text in found if key == "name"}
        self._words = _SYNTAX.union(*(re.findall(r"\w+", text) for key, text in found if key != "name"))
        self._words_of_markup = self._words.union(
            markup_words(), *(re.findall(r"\w+", name) for name in self._tool_names)
        )
        self._beginnings = {word[:end] for word in self._words for end in range(min(len(word), _LONGEST_WORD))}
        stops = [body.get("stop"), body.get("stop_sequences")]
        phrases = [as_text(stop) for value in stops for stop in (value if is_array(value) else [value])]
        phrases = sorted(filter(None, phrases[:_MOST_STOPS]), key=len, reverse=True)
        self._markers = frozenset(markers := sorted(all_markers(), key=len, reverse=True))
        strays = (pattern.pattern for pattern in stray_markers())
        self._phrases = re.compile(
            f"({'|'.join([*map(re.escape, [*phrases, *markers]), *strays, *SHAPES, *_bare_markers()])})"
        )

    def mask_text(self, text: str, key: str = "") -> str:
        """Mask a string, keeping its length. `key` is the JSON key that it stands under."""
        if _BASE64.fullmatch(text):
            return blot(text)
        parts = self._phrases.split(text)
        has_markup = not self._markers.isdisjoint(parts[1::2]) or (
            may_hold_markup(text) and any(name in text for name in self._tool_names)
        )
        words = self._words_of_markup if has_markup else self._words
        parts[::2] = [self._mask_words(part, key, words) for part in parts[::2]]
        return "".join(parts)

    def mask_wire(self, data: bytes, *, joins_pieces: bool = True) -> bytes:
        return self._mask_wire(data.decode(errors="surrogateescape"), joins_pieces).encode(errors="surrogateescape")

    def _mask_words(self, text: str, key: str, words: frozenset[str]) -> str:
        masked = blot(text)
        parts: list[str] = []
        position = 0
        is_error, may_be_json = key in _ERROR_KEYS, key in _JSON_TEXT_KEYS and "{" in text
        for part in _PART.finditer(text):
            kept = found = part[0]
            if part.lastgroup == "escape":
                kept = "\\u0078"[: len(found)] if found[1] == "u" else found if found[1] in "bfnrt" else blot(found)
            elif part.lastgroup == "exponent":
                kept = blot(found[:-1]) + "e"
            elif found not in words and not (is_error and found.lower() in _ERROR_WORDS):
                # Arguments may be cut inside a word, or start again after it.
                if not (may_be_json and found in self._beginnings and text[part.end() : part.end() + 1] in ("", "{")):
                    continue
            parts += masked[position : part.start()], kept
            position = part.end()
        return "".join([*parts, masked[position:]])

    def _mask_wire(self, wire: str, joins_pieces: bool) -> str:
        parts, channels = self._read(wire, joins_pieces)
        for pieces in channels.values():
            masked, start = self.mask_text("".join(piece.text for piece in pieces), pieces[0].key), 0
            for piece in pieces:
                parts[piece.at] = _escape(masked[start : start + len(piece.text)])
                start += len(piece.text)
        return "".join(parts)

    def _read(self, wire: str, joins_pieces: bool) -> tuple[list[str], dict[object, list[_Piece]]]:
        """Cut `wire` into parts, and group the strings that are yet to be masked by the text that they belong to."""
        parts: list[str] = []
        channels: dict[object, list[_Piece]] = defaultdict(list)
        position = Position(self._tool_names)
        end = 0
        for token in _TOKEN.finditer(wire):
            gap = wire[end : token.start()]
            parts.append(gap if gap.isascii() else blot(gap))  # Letters and digits are tokens, so this is punctuation.
            end, text = token.end(), token["string"]
            if text is None:
                parts.append(self._mask_bare(token, position))
            elif not position.is_open:
                parts += '"', self._mask_lone_string(text), token["closed"] or ""
            elif position.read_key(text) if token["colon"] else position.keeps_string(text):
                parts.append(token[0])
            else:
                channel = position.channel if joins_pieces and not token["colon"] else None
                channels[channel or len(parts)].append(_Piece(len(parts) + 1, position.key, _unescape(text)))
                parts += '"', "", token["closed"] or ""
        return [*parts, blot(wire[end:])], channels

    def _mask_lone_string(self, text: str) -> str:
        """Mask a string outside any object, which may be a quoted end marker or a doubly encoded event."""
        if text.strip("[ ]").lower() in _FRAMING:
            return text
        text = _unescape(text)
        is_event = text.startswith(('{"', 'data: {"'))
        return _escape(self._mask_wire(text, joins_pieces=False) if is_event else self.mask_text(text, "error"))

    def _mask_bare(self, token: re.Match[str], position: Position) -> str:
        found = token[0]
        if token["mark"]:
            position.read_mark(found)
        elif token["number"]:
            if not position.read_number(found) and found not in self._words:
                return found.translate(_ONES) if found.isascii() else blot(found)
        elif token["word"] and _FRAMING.isdisjoint((found, found.lower())):
            return blot(found)
        return found


def _bare_markers() -> Iterator[str]:
    """Regexes for reasoning markers whose special tokens were stripped. Only a capital shows where the text begins."""
    for form in formats().reasoning:
        if not form.marked:
            yield from (rf"\A{re.escape(form.open)}[A-Z]", *map(re.escape, form.close))


def _declared_strings(declared: object) -> Iterator[tuple[str, str]]:
    """The names of tools, and the property names and listed values of schemas, each with the key that it is under."""
    pending: list[tuple[str, object, bool]] = [("", declared, False)]
    while pending:
        key, value, in_schema = pending.pop()
        if is_array(value):
            pending += ((key, item, in_schema) for item in value)
        elif is_object(value):
            in_schema |= key in SCHEMAS
            yield from (("properties", name) for name in as_object(value.get("properties")) if in_schema)
            pending += ((name, item, in_schema) for name, item in value.items())
        elif key in _SPARED_IN_SCHEMAS if in_schema else key == "name":
            yield key, str(value)


def blot(text: str) -> str:
    """Replace letters with `x` and digits with `1`. Invalid bytes, U+FFFD and the BOM are faults, so they stay."""
    return (text if text.isascii() else _FOREIGN.sub("x", text)).translate(_BLOTS)


def _unescape(escaped: str) -> str:
    """Decode JSON escapes. A lone surrogate becomes that half of one fixed pair, so it differs from a stray byte."""
    if "\\" not in escaped:
        return escaped

    def read(escape: re.Match[str]) -> str:
        try:
            text = json.loads(f'"{escape[0]}"')
        except ValueError:
            return escape[0]
        return "\ud83d" if "\ud800" <= text <= "\udbff" else "\ude00" if "\udc00" <= text <= "\udfff" else text

    return re.sub(r"\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|\\u\w{4}|\\.", read, escaped)


def _escape(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)[1:-1].replace("\ud83d", "\\ud83d").replace("\ude00", "\\ude00")
