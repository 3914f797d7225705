"""Parses a request's body, within limits that bound the time and memory that it takes."""

import sys
import zlib
from io import BytesIO
from typing import Any

from ...validator.protocol import parse
from ...validator.wire import READABLE, Inflater, has_more_values
from .inbound import MAX_REQUEST

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAX_REQUEST_VALUES = 500_000

_MOST_CODINGS = 3


class TooLarge(Exception):
    """The message names the limit."""


def parse_request(body: bytes | None, coding: str = "") -> Any:
    """The body's value, or None if it cannot be read. `body` is None if it was too large to hold. Raises TooLarge."""
    try:
        for name in reversed(coding.split(",", _MOST_CODINGS - 1)):
            body = body and _inflate(body, name.strip())
    except (zlib.error, zstd.ZstdError, EOFError):
        return None
    if body is None:
        raise TooLarge(f"the request is larger than {MAX_REQUEST // 2**20} MiB")
    if has_more_values(body, MAX_REQUEST_VALUES):
        raise TooLarge(f"the request has more than {MAX_REQUEST_VALUES:,} JSON values")
    return parse(body)


def _inflate(body: bytes, coding: str) -> bytes | None:
    """None if it is too large, and empty in a coding that is not known."""
    if coding in ("", "identity"):
        return body
    if coding == "zstd":
        whole = zstd.ZstdFile(BytesIO(body)).read(MAX_REQUEST + 1)
        return whole if len(whole) <= MAX_REQUEST else None
    return Inflater(coding).read_all(body, MAX_REQUEST) if coding in READABLE else b""
