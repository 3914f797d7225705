"""From an event's or a body's bytes to its JSON value."""

import json
import re
from typing import Any

from ..checks import Exchange
from ..protocol import ABSENT, UNREADABLE, Event, decode, encode

_UNLIKELY_TOKEN = -9999.0  # The log probability that OpenAI gives where it would be minus infinity.

_CHARACTER_START = re.compile(rb'(?:[\xc2-\xf4]|[\xe0-\xf4][\x80-\xbf]|[\xf0-\xf4][\x80-\xbf]{2})(?=")')
_CHARACTER_REST = re.compile(rb'(?<=")[\x80-\xbf]')


class PayloadReader:
    def __init__(self, exchange: Exchange) -> None:
        self._exchange = exchange
        self._half_character = b""

    def read(self, event: Event, text: bytes, known: Any = None) -> Any:
        """Parse `text`, unless its value is already `known`. If it is not JSON, flag that and return ABSENT."""
        try:
            value = known or decode(text)
        except UNREADABLE:
            try:
                unicode = text.decode()
            except UnicodeDecodeError as error:
                unicode = self._rejoin_character(event, text, error)
            value = ABSENT if unicode is None else self._read_leniently(event, unicode)
        self._exchange.policy.limits.enforce_nesting(text, value)
        return value

    def close(self, last: Event | None) -> None:
        if self._half_character:
            self._exchange.flag("utf8-invalid", last, bytes=self._half_character.hex(" ")).fail()
            self._half_character = b""

    def _rejoin_character(self, event: Event, text: bytes, error: UnicodeDecodeError) -> str | None:
        """Where a token ends inside a character, carry its first bytes over to the event that has the rest."""
        whole, carried = text, self._half_character
        if carried:
            whole, found = _CHARACTER_REST.subn(lambda rest: carried + rest[0], whole, count=1)
            carried = b"" if found else carried
        if not carried and not event.is_body and (start := _CHARACTER_START.search(whole)):
            before, after = whole[: start.start()], whole[start.end() :]
            if not _is_utf8(start[0]):
                whole, carried = before + after, start[0]
        if not _is_utf8(whole):
            self._exchange.flag("utf8-invalid", event, bytes=text[error.start : error.end].hex(" ")).fail()
            return None
        self._half_character = carried
        fix = self._exchange.flag("character-split", event)
        fix.reframe()
        event.unparsed = None if fix else text
        return whole.decode()

    def _read_leniently(self, event: Event, text: str) -> Any:
        liberties: list[str] = []

        def read_constant(name: str) -> float | None:
            liberties.append(name)
            return _UNLIKELY_TOKEN if name == "-Infinity" else None

        try:
            try:
                value = json.loads(text, parse_constant=read_constant)
            except json.JSONDecodeError:
                value = json.loads(text, parse_constant=read_constant, strict=False)
                liberties.append("a control character that is not escaped")
        except ValueError as error:
            reason = (
                f"{error.msg} at {error.pos}" if isinstance(error, json.JSONDecodeError) else "a number is too long"
            )
            self._exchange.flag("json-invalid", event, reason=reason, text=text).fail()
            return ABSENT
        if liberties:
            self._exchange.flag("json-nonstandard", event, liberty=liberties[0]).reframe()
        if re.search(r"\\u[dD][89a-fA-F]", text) and _has_lone_surrogate(value):
            self._exchange.flag("surrogate-unpaired", event)
        return value


def _is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True


def _has_lone_surrogate(value: object) -> bool:
    try:
        decode(encode(value))
    except UNREADABLE:
        return True
    return False
