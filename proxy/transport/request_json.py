"""Parses a request's body, within limits that bound the time and memory that it takes."""

import zlib
from typing import Any

from ...validator.protocol import parse
from ...validator.wire import READABLE, Inflater, has_more_values
from .inbound import MAX_REQUEST

MAX_REQUEST_VALUES = 500_000


class TooLarge(Exception):
    """The message names the limit."""


def parse_request(body: bytes | None, coding: str = "") -> Any:
    """The body's value, or None if it cannot be read. `body` is None if it was too large to hold. Raises TooLarge."""
    if body is not None and coding not in ("", "identity"):
        try:
            body = Inflater(coding).read_all(body, MAX_REQUEST) if coding in READABLE else b""
        except zlib.error:
            return None
    if body is None:
        raise TooLarge(f"the request is larger than {MAX_REQUEST // 2**20} MiB")
    if has_more_values(body, MAX_REQUEST_VALUES):
        raise TooLarge(f"the request has more than {MAX_REQUEST_VALUES:,} JSON values")
    return parse(body)
