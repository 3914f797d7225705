"""Checks that more than one dialect needs."""

from .answer_format import json_in_reasoning
from .arguments import Arguments
from .calls import CallIdentities, check_calls, clean_name
from .ending import Ending
from .envelope import Envelope
from .errors import find_error, read_error, tells_of_overflow
from .exchange import Exchange
from .leaks import scanner_for, with_the_calls
from .prompt import check_lost_query, tells_of_lost_query
from .reasons import REASON_KEYS, is_cut_short, meaning_of, reason_elsewhere, tells_of_failure
from .schema import check_schema, fits_schema
from .sink import PIECE_CHECKS, Cut, ObjectField, TextField, TextKind, TextSink
from .substance import check_pace, check_substance
from .text import check_text, check_unfinished
from .typed_events import made_event, read_type, require
from .usage import UsageKeys, adds_up, check_final_usage, counts_in, read_usage

__all__ = [
    "PIECE_CHECKS", "REASON_KEYS", "Arguments", "CallIdentities", "Cut", "Ending", "Envelope", "Exchange",
    "ObjectField", "TextField", "TextKind", "TextSink", "UsageKeys", "adds_up", "check_calls", "check_final_usage",
    "check_lost_query", "check_pace", "check_schema", "check_substance", "check_text", "check_unfinished", "clean_name",
    "counts_in", "find_error", "fits_schema", "is_cut_short", "json_in_reasoning", "made_event", "meaning_of",
    "read_error", "read_type", "read_usage", "reason_elsewhere", "require", "scanner_for", "tells_of_failure",
    "tells_of_lost_query", "tells_of_overflow", "with_the_calls",
]  # fmt: skip
