"""The fast path, which forwards events that differ from the one before only in their text without parsing them.

After two such events, the second one's bytes become a pattern with holes, and so do the bytes that the client got for
it. A later event that matches needs no parsing beyond its holes. Its text goes to the same sink as on the full path,
its findings are counted again, and it goes out unchanged or as the second pattern, filled in. Usage and log
probabilities are holes too. Each is parsed, and passes the same schema and the same test as on the full path. A
server-specific field that changed between the two events is also a hole: no check reads it, so it need only be JSON.

No rule is skipped by accident. The full path has checked every byte outside the holes twice, so a check that tells a
first occurrence from a repeat has already run. And the fast path is off unless each running rule either is a piece
check or declares in the catalogue what the fast path may do about it.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

import msgspec

from ..checks import PIECE_CHECKS, Exchange, TextField, fits_schema
from ..findings import Finding, LimitExceeded, OnFastPath, Rule, rules
from ..protocol import UNREADABLE, Event, Json, decode, encode, parse, split_value
from .frame_pattern import PADDING_KEYS, FramePattern, Hole, Holes

_DRIFTING = {"id-changed": ("id", Hole.NAME), "created-changed": ("created", Hole.NUMBER)}
_DEEPEST_HOLE = 3  # Log probabilities are in a choice, in a list, in the chunk.
_NO_VALUES: dict[int, Any] = {}

_read_string = msgspec.json.Decoder(str).decode


class FastPath:
    """Matches and forwards one choice's text-only events without parsing them."""

    def __init__(self, field: TextField, sent: FramePattern, exchange: Exchange) -> None:
        groups = sent.groups
        self.lane = field.lane
        self.shape = sent.shape()
        self.edit: Callable[[str, bytes], bytes] | None = None
        """An optional hook that maps an event's text and bytes to the bytes that the client gets."""
        self._field = field
        self._limits = exchange.policy.limits
        self._fixed = sent.fixed
        self._take = field.sink.take
        self._text_at, *self._copies_at = (groups[key] for key in field.keys if key in groups)
        self._objects = [(groups[one.key], fits_schema(one.schema), one) for one in field.objects]
        self._parsed_at = [groups[key] for key, kind in sent.holes if kind in (Hole.OBJECT, Hole.VALUE)]
        self._counter_at = groups[field.counter] if field.counter else 0
        self._next_number = int(sent.values[self._counter_at // 2]) + 1 if field.counter else 0
        self._taken = 0
        self._last, self._last_place = b"", 0
        self._pins: list[tuple[int, bytes]] = []
        self._findings: Sequence[Finding] = ()
        self._mended: tuple[list[bytes], list[tuple[int, int]]] | None = None

    @staticmethod
    def is_safe_for(exchange: Exchange) -> bool:
        return not any(
            rule.applies_to(exchange.dialect) and exchange.policy.level_of(rule.id) for rule in _undeclared()
        )

    @classmethod
    def learn(cls, previous: bytes, event: Event, field: TextField, exchange: Exchange) -> "FastPath | None":
        """Build a fast path from `event` and the one before it, or return None. `exchange.fired` must be `event`'s."""
        fired = exchange.fired
        if event.replacement is not None or any(rules()[rule].fast_path is not OnFastPath.REPEAT for rule in fired):
            return None
        drifting = {rule: hole for rule, hole in _DRIFTING.items() if rule in fired}
        needed: Holes = (
            *((one.key, Hole.OBJECT) for one in field.objects),
            *((key, Hole.NUMBER) for key in [field.counter] if key),
            *((key, Hole.VALUE) for key in _changed(previous, field.own or {})),
        )
        texts: Holes = tuple((key, Hole.TEXT) for key in field.keys)
        sent = FramePattern.of(event.raw, (*texts, *needed, *drifting.values()))
        if sent is None or not {*needed, *drifting.values()} <= set(sent.holes) or set(texts).isdisjoint(sent.holes):
            return None
        path = cls(field, sent, exchange)
        if not (match := path.shape.fullmatch(previous)) or match.groups()[::2] != sent.fixed:
            return None
        if any(sent.values[at // 2] != sent.values[path._text_at // 2] for at in path._copies_at):
            return None  # The copies are alike only because a repair has made them so.
        path._findings = [exchange.findings[rule] for rule in fired if rule in exchange.findings]
        # An event that goes back to the first value no longer breaks the rule.
        path._pins = [(sent.groups[key], encode(event.data.get(key))) for key, _ in drifting.values()]
        if (shown := event.before_rescue or event.as_frame()) != event.raw:
            unmended = (hole for rule, hole in drifting.items() if not exchange.will_repair(rule))
            mended = FramePattern.of(shown, (*texts, *needed, *unmended))
            sources = sent.groups | dict.fromkeys(field.keys, path._text_at)
            if mended is None or not mended.groups.keys() <= sources.keys() or set(texts).isdisjoint(mended.holes):
                return None
            pieces = [piece for fixed in mended.fixed for piece in (fixed, b"")]
            path._mended = pieces, [(at, sources[key]) for key, at in mended.groups.items()]
        return path

    def take(self, match: re.Match[bytes], place: int) -> bytes | None:
        """Process an event that `shape` has matched, and return the client's bytes. None if it needs the full path.

        `place` is how many events all fast paths have taken since the last report.
        """
        groups = match.groups()
        if groups[::2] != self._fixed:
            return None
        if self._counter_at and int(groups[self._counter_at]) != self._next_number + self._taken:
            return None
        for at, first in self._pins:
            if groups[at] == first:
                return None
        for at in self._copies_at:
            if groups[at] != groups[self._text_at]:
                return None
        try:
            text = _read_string(groups[self._text_at])
            values = self._read_objects(groups) if self._parsed_at else _NO_VALUES
        except (*UNREADABLE, LimitExceeded):
            return None
        if not text or not self._take(text):
            return None
        self._taken += 1
        self._last = output = match[0]
        self._last_place = place
        for finding in self._findings:
            finding.count += 1
        for at, _, one in self._objects:
            one.keep(values[at])
        if self._mended is not None:
            pieces, holes = self._mended
            values = values | {self._text_at: text}
            for to, at in holes:
                pieces[to] = encode(values[at]) if at in values else groups[at]
            output = b"".join(pieces)
        return output if self.edit is None else self.edit(text, output)

    def report(self, first: int) -> None:
        """Tell the dialect about the events taken since the last report. `first` is the number of that at place 0."""
        field, taken, self._taken = self._field, self._taken, 0
        if not taken:
            return
        self._next_number += taken
        if field.on_skipped:
            field.on_skipped(taken)
        for one in (field, *field.objects):
            if one.on_last:
                one.on_last(Event(first + self._last_place, self._last))

    def _read_objects(self, groups: Sequence[bytes]) -> dict[int, Any]:
        """Parse and validate the JSON in the holes. Raises ValueError if the event needs the full path."""
        values: dict[int, Any] = {}
        for at in self._parsed_at:
            values[at] = decode(groups[at])
            self._limits.enforce_nesting(groups[at], values[at], spare=_DEEPEST_HOLE)
            if b"\r" in groups[at]:
                raise ValueError
        for at, is_valid, one in self._objects:
            if not (is_valid(values[at]) and one.is_plain(values[at])):
                raise ValueError
        return values


def _changed(previous: bytes, own: Json) -> Iterator[str]:
    """The keys in `own` whose values appear to differ in the bytes of `previous`."""
    for key, value in own.items():
        if key.isascii() and key.isidentifier() and key not in PADDING_KEYS:
            found = re.search(rb'"%s": ?' % key.encode(), previous)
            if not found or parse(split_value(previous[found.end() :].decode(errors="replace"))[0]) != value:
                yield key


def take_run(paths: Sequence[FastPath], data: bytearray, start: int) -> tuple[int, list[bytes]]:
    """Process consecutive matching events from `start`. Return where they end, and the client's bytes for each."""
    outputs: list[bytes] = []
    while True:
        for path in paths:
            if (match := path.shape.match(data, start)) and (output := path.take(match, len(outputs))) is not None:
                outputs.append(output)
                start = match.end()
                break
        else:
            return start, outputs


@cache
def _undeclared() -> list[Rule]:
    in_the_sink = {rule_id for registered in PIECE_CHECKS for rule_id in registered.rules}
    undeclared = (rule for rule in rules().values() if rule.fast_path is None and not rule.needs_a_test)
    return [rule for rule in undeclared if rule.id not in in_the_sink]
