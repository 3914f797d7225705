"""Tracks where a token is in possibly broken JSON, and decides whether masking keeps it."""

import re
from collections.abc import Container
from enum import Enum, auto
from typing import NamedTuple

from ..dialects import INPUT_KEYS
from . import vocabulary as known

_LABEL = re.compile(r" ?[\w.:\[\]-]{0,80}(?: \w{1,12})? ?", re.ASCII)
_NUMBER_OR_DATE = re.compile(r"[\d.:TZ +-]{0,35}")
_CONVERSATION_KEYS = INPUT_KEYS - {"prompt"}
_MOST_INDEXES = 4
_LONGEST_NAME = 512


class _Zone(Enum):
    PROTOCOL = auto()
    CONVERSATION = auto()  # A name here may be a person's.
    RESULT = auto()  # Content inside content, which is a tool's. Only its types are kept.
    RIVALS = auto()  # Completions' `top_logprobs`, where the keys of each object are tokens.
    SCHEMA = auto()
    PROPERTIES = auto()
    CONSTRAINT = auto()
    PRIVATE = auto()


class _Level(NamedTuple):
    is_list: bool
    key: str
    zone: _Zone
    in_delta: bool = False
    in_content: bool = False


_TOP = _Level(False, "", _Zone.PRIVATE)


class Position:
    def __init__(self, tool_names: Container[str]) -> None:
        self.key = ""
        self._tool_names = tool_names
        self._indexes: list[str] = []
        self._level = _TOP
        self._outer: list[_Level] = []

    @property
    def is_open(self) -> bool:
        return bool(self._outer)

    @property
    def channel(self) -> tuple[str, ...] | None:
        """A key for the streamed text that a string here is a piece of. None if it is not such a piece."""
        level = self._level
        is_piece = level.in_delta or self.key == "delta" or (self.key, level.key) == ("text", "choices")
        return (self.key, *self._indexes) if is_piece and level.zone is not _Zone.PRIVATE else None

    def read_key(self, key: str) -> bool:
        """Move to `key`, and return whether masking keeps it."""
        self.key, zone = key, self._level.zone
        if zone in (_Zone.PROPERTIES, _Zone.CONSTRAINT):
            return True
        return zone is not _Zone.PRIVATE and key in (known.SCHEMA_KEYS if zone is _Zone.SCHEMA else known.KEYS)

    def read_number(self, number: str) -> bool:
        """Return whether masking keeps this number. Those in lists are token ids or bytes, and are masked."""
        level = self._level
        if level.zone not in (_Zone.PROTOCOL, _Zone.CONVERSATION):
            return self._is_constraint
        is_token_id = self.key == "id" and level.key not in ("", "tool_calls")
        if level.is_list or self.key not in known.NUMBERS or is_token_id:
            return number == "0" and not level.is_list and self.key in known.KEYS  # Zero may stand for "none".
        if self.key.endswith("index") and len(self._indexes) < _MOST_INDEXES:
            self._indexes.append(number)
        return True

    def keeps_string(self, value: str) -> bool:
        key, level = self.key, self._level
        if level.zone is _Zone.RESULT:
            return key == "type" and bool(_LABEL.fullmatch(value))
        if level.zone not in (_Zone.PROTOCOL, _Zone.CONVERSATION):
            return self._is_constraint
        if key in known.LABELS or level.key in known.LABELS_UNDER.get(key, ()):
            return bool(_LABEL.fullmatch(value))
        if key in known.IDS:
            return len(value) <= _LONGEST_NAME
        if key in known.TOOL_NAMES:
            if level.zone is _Zone.CONVERSATION:
                return value in self._tool_names
            return value in self._tool_names or (level.key in known.TOOL_HOLDERS and len(value) <= _LONGEST_NAME)
        return key in known.NUMBERS and not level.is_list and bool(_NUMBER_OR_DATE.fullmatch(value))

    def read_mark(self, mark: str) -> None:
        """Update the position for a bracket or a separator between events."""
        level = self._level
        if mark in "{[":
            self._outer.append(level)
            in_delta, in_content = level.in_delta or self.key == "delta", level.in_content or self.key == "content"
            self._level = _Level(mark == "[", self.key, self._zone_inside(mark == "["), in_delta, in_content)
        elif mark in "}]" and len(self._outer) > 1:
            self.key, self._level = level.key, self._outer.pop()
        else:
            self.key, self._level, self._outer, self._indexes = "", _TOP, [], []

    @property
    def _is_constraint(self) -> bool:
        zone = self._level.zone
        return zone is _Zone.CONSTRAINT or (zone is _Zone.SCHEMA and self.key in known.CONSTRAINTS)

    def _zone_inside(self, is_list: bool) -> _Zone:
        key, level, zone = self.key, self._level, self._level.zone
        if level is _TOP:
            return _Zone.PROTOCOL
        if zone is _Zone.RIVALS:
            return _Zone.PROTOCOL if is_list else _Zone.PRIVATE
        if level.is_list or zone in (_Zone.PRIVATE, _Zone.CONSTRAINT):
            return zone
        if zone is _Zone.PROPERTIES:
            return _Zone.SCHEMA
        if zone is _Zone.SCHEMA:
            if key in known.NAMED_SUBSCHEMAS:
                return _Zone.PROPERTIES
            return _Zone.CONSTRAINT if key in known.CONSTRAINTS else zone if key in known.SUBSCHEMAS else _Zone.PRIVATE
        if key in _CONVERSATION_KEYS and level.key == "" and is_list:
            return _Zone.CONVERSATION
        if key in known.SCHEMAS and level.key in known.SCHEMA_HOLDERS:
            return _Zone.SCHEMA
        if key == "top_logprobs" and not (is_list and self._outer[-2].is_list):
            return _Zone.RIVALS if is_list else _Zone.PRIVATE
        if key not in known.CONTAINERS:
            return _Zone.PRIVATE
        is_result = (key == "content" and (level.in_content or level.key == "content_block")) or (
            key in ("output", "data") and level.key not in ("", "response")
        )
        if is_result or (zone is _Zone.CONVERSATION and key == "content" and not is_list):
            return _Zone.RESULT
        return _Zone.PROTOCOL if key == "tools" and zone is _Zone.CONVERSATION else zone
