"""Parses one JSON record of a file, unless that would take far more memory than its size suggests."""

from typing import Any

from ...protocol import has_more_values, parse
from ..capture import CaptureError

_MAX_VALUES = 4_000_000
_BYTES_PER_FURTHER_VALUE = 32  # A long HAR file has many values, but is not dense.


def parse_record(text: bytes, place: str) -> Any:
    """The value of `text`, or None if it is not JSON. Raises CaptureError."""
    limit, start = _MAX_VALUES + len(text) // _BYTES_PER_FURTHER_VALUE, text[: 2**16]
    parser_stops_early = start.lstrip()[:1] not in b"{[" or b"}\n{" in start
    if not parser_stops_early and has_more_values(text, limit):
        raise CaptureError(f"{place} has more than {limit:,} JSON values, which is the limit for its size")
    return parse(text)
