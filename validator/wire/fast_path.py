"""The fast path. Most events differ from the one before only in their text.

After two such events, the second one's bytes become a pattern with holes, and so do the bytes that the client got
for it. A later event that fits needs no parsing beyond its holes. Its text goes to the same sink as on the full path,
its findings are counted again, and it goes out as it came or as the second pattern, filled in.

No rule is skipped by accident. Every byte outside the holes has been judged twice by the full path, so a check that
tells a first time from a repeat has had its say. And unless each running rule is either a piece check or declares in
the catalogue what the fast path may do about it, there is no fast path.
"""

import re
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import msgspec

from ..checks import PIECE_CHECKS, Exchange, TextField
from ..protocol import UNREADABLE, Event, encode
from ..rules import Finding, OnFastPath, Rule, rules

_PADDING_KEYS = ("obfuscation", "p")  # Random strings that hide a token's length. No rule reads them.
_DRIFTING_KEYS = {"id-changed": "id", "created-changed": "created"}

_STRING = rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"'
_PLAIN = rb"[ !#-\[\]-~]"  # A character that is written the same way by every encoder.
_PADDING = rb'"%s*+"' % _PLAIN
_NUMBER = rb"(?:0|[1-9]\d{0,10})(?=[,} ])"
_SPACES = " "  # In place of a key: the hole for the spaces with which Anthropic pads an event's end.
_LAST_SPACES = re.compile(rb"[^\r\n]*?(?<! )( ++)\}?\r?\n\r?\n")
_VALUES = {"id": rb'"%s++"' % _PLAIN, "created": _NUMBER, _SPACES: b" *+", **dict.fromkeys(_PADDING_KEYS, _PADDING)}
_MAX_EVENT = 2**14
_ESCAPED_LETTER = re.compile(rb"\\u00[567]")

_read_string = msgspec.json.Decoder(str).decode


class _Pattern(NamedTuple):
    """An event's bytes, cut at its holes. There is one more `fixed` piece than there are `keys`."""

    fixed: tuple[bytes, ...]
    keys: tuple[str, ...]
    values: tuple[bytes, ...]


class FastPath:
    """In a match, the groups are the fixed pieces and the holes in turn."""

    __slots__ = (
        "_count",
        "_counter_at",
        "_findings",
        "_fixed",
        "_mended",
        "_pins",
        "_take",
        "_text_at",
        "edit",
        "on_skipped",
        "shape",
    )

    def __init__(self, text: TextField, sent: _Pattern) -> None:
        values = tuple(_value_of(key, text.key) for key in sent.keys)
        self.on_skipped = text.on_skipped
        self.edit: Callable[[str, bytes], bytes] | None = None
        """Given an event's text and bytes, says what the client gets in their place."""
        self.shape = _shape(tuple(map(len, sent.fixed)), values)
        self._fixed = sent.fixed
        self._take = text.sink.take
        self._text_at = _group(sent, text.key)
        self._counter_at = _group(sent, text.counter) if text.counter else 0
        self._count = int(sent.values[sent.keys.index(text.counter)]) if text.counter else 0
        self._pins: list[tuple[int, bytes]] = []
        self._findings: Sequence[Finding] = ()
        self._mended: tuple[list[bytes], list[tuple[int, int]]] | None = None

    @staticmethod
    def is_safe_for(exchange: Exchange) -> bool:
        return not any(
            rule.applies_to(exchange.dialect) and exchange.policy.level_of(rule.id) for rule in _undeclared()
        )

    @classmethod
    def learn(cls, previous: bytes, event: Event, text: TextField, exchange: Exchange) -> "FastPath | None":
        """`event` has just gone out after `previous`, and `exchange.fired` has the rules that it broke."""
        fired = exchange.fired
        if event.replacement is not None or any(rules()[rule].fast_path is not OnFastPath.REPEAT for rule in fired):
            return None
        drifting = tuple(key for rule, key in _DRIFTING_KEYS.items() if rule in fired)
        sent = _cut(event.raw, text, drifting)
        if sent is None:
            return None
        path = cls(text, sent)
        if not (match := path.shape.fullmatch(previous)) or match.groups()[::2] != sent.fixed:
            return None
        path._findings = [exchange.findings[rule] for rule in fired if rule in exchange.findings]
        # An event that goes back to the first value no longer breaks the rule.
        path._pins = [(_group(sent, key), encode(event.data.get(key))) for key in drifting]
        if (shown := event.before_rescue or event.as_frame()) != event.raw:
            unmended = tuple(key for rule, key in _DRIFTING_KEYS.items() if not exchange.will_repair(rule))
            mended = _cut(shown, text, tuple(key for key in drifting if key in unmended))
            if mended is None or not set(mended.keys) <= set(sent.keys):
                return None
            pieces = [piece for fixed in mended.fixed for piece in (fixed, b"")]
            path._mended = pieces, [(_group(mended, key), _group(sent, key)) for key in mended.keys]
        return path

    def take_run(self, data: bytearray, start: int) -> tuple[int, list[bytes]]:
        """Take the events from `start` on that fit. Return where they end, and what the client gets for each."""
        outputs: list[bytes] = []
        while (match := self.shape.match(data, start)) and (output := self.take(match)) is not None:
            outputs.append(output)
            start = match.end()
        return start, outputs

    def take(self, match: re.Match[bytes]) -> bytes | None:
        """If the event that `shape` has matched fits, take it and return what the client gets."""
        groups = match.groups()
        if groups[::2] != self._fixed:
            return None
        if self._counter_at and int(groups[self._counter_at]) != self._count + 1:
            return None
        for at, first in self._pins:
            if groups[at] == first:
                return None
        try:
            text = _read_string(groups[self._text_at])
        except UNREADABLE:
            return None
        if not text or not self._take(text):
            return None
        self._count += 1
        for finding in self._findings:
            finding.count += 1
        output = match[0]
        if self._mended is not None:
            pieces, holes = self._mended
            for to, at in holes:
                pieces[to] = encode(text) if at == self._text_at else groups[at]
            output = b"".join(pieces)
        return output if self.edit is None else self.edit(text, output)


@cache
def _undeclared() -> list[Rule]:
    in_the_sink = {rule_id for registered in PIECE_CHECKS for rule_id in registered.rules}
    undeclared = (rule for rule in rules().values() if rule.fast_path is None and not rule.needs_a_test)
    return [rule for rule in undeclared if rule.id not in in_the_sink]


def _cut(raw: bytes, text: TextField, drifting: tuple[str, ...]) -> _Pattern | None:
    # An escaped key could hide a second copy of a hole's key from the count below.
    if len(raw) > _MAX_EVENT or not raw.endswith(b"\n") or _ESCAPED_LETTER.search(raw):
        return None
    needed = (text.key, *drifting, *filter(None, [text.counter]))
    fixed: list[bytes] = []
    keys: list[str] = []
    values: list[bytes] = []
    position = 0
    for hole in _holes(needed).finditer(raw):
        group = hole.lastindex or 0
        key = hole[group - 1]
        if raw.count(b'"%s"' % key) != 1 or raw.rfind(b"\n", 0, hole.start()) > raw.find(b"data:"):
            return None
        fixed.append(raw[position : hole.start(group)])
        keys.append(key.decode())
        values.append(hole[group])
        position = hole.end(group)
    if spaces := _LAST_SPACES.fullmatch(raw, position):
        fixed.append(raw[position : spaces.start(1)])
        keys.append(_SPACES)
        values.append(spaces[1])
        position = spaces.end(1)
    return _Pattern((*fixed, raw[position:]), tuple(keys), tuple(values)) if set(needed) <= set(keys) else None


def _group(pattern: _Pattern, key: str) -> int:
    return 2 * pattern.keys.index(key) + 1


def _value_of(key: str, text_key: str) -> bytes:
    return _STRING if key == text_key else _VALUES.get(key, _NUMBER)


@cache
def _holes(keys: tuple[str, ...]) -> re.Pattern[bytes]:
    """The first of `keys` is the text's."""
    options = (b'"(%s)": ?(%s)' % (key.encode(), _value_of(key, keys[0])) for key in (*keys, *_PADDING_KEYS))
    return re.compile(b"|".join(options))


@lru_cache(maxsize=1024)
def _shape(lengths: tuple[int, ...], values: tuple[bytes, ...]) -> re.Pattern[bytes]:
    """Compiling is slow, so this knows only the fixed pieces' lengths, which one server's streams all share."""
    holes = b"".join(b"(.{%d})(%s)" % pair for pair in zip(lengths, values, strict=False))
    return re.compile(b"%s(.{%d})" % (holes, lengths[-1]), re.DOTALL)
