"""The four protocols. Each has a `Spec`, for the rest of the project, and a `Dialect` that checks one reply."""

from .base import SECONDS_AFTER_THE_END, Dialect
from .bridge import Bridge, Untranslatable, Writer
from .chat import BLOCK_KEYS, REASONING_KEYS, ChunkReader, assistant_turn, is_token
from .registry import (
    DIALECTS,
    INPUT_KEYS,
    MAIN,
    dialect_named,
    dialect_of_route,
    error_body,
    reason_not_to_check,
    spec_of,
    summarise_event,
)
from .spec import PlainTools, Spec
from .writing import Draft

__all__ = [
    "BLOCK_KEYS", "DIALECTS", "INPUT_KEYS", "MAIN", "REASONING_KEYS", "SECONDS_AFTER_THE_END", "Bridge", "ChunkReader",
    "Dialect", "Draft", "PlainTools", "Spec", "Untranslatable", "Writer", "assistant_turn", "dialect_named",
    "dialect_of_route", "error_body", "is_token", "reason_not_to_check", "spec_of", "summarise_event",
]  # fmt: skip
