"""Parses a request's body, within limits that bound the time and memory that it takes."""

import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from io import BytesIO
from typing import Any

import msgspec

from ...validator.protocol import UNREADABLE, decode, has_more_values, parse
from ...validator.wire import READABLE, Inflater
from .inbound import MAX_REQUEST

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAX_REQUEST_VALUES = 500_000

_MOST_CODINGS = 3
_WORTH_SHARING = 2**13
_MOST_SHARED = 2**19

_read_members = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


class TooLarge(Exception):
    """The request exceeds a limit, which the message names."""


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
    if _WORTH_SHARING < len(body) < _MOST_SHARED:  # In a longer one, finding the tools takes longer than parsing them.
        with suppress(*UNREADABLE):
            return {key: _read_member(key, raw) for key, raw in _read_members(body).items()}
    return parse(body)


def packed(body: bytes, coding: str) -> Callable[[], Any]:
    """Compress a request's body to save memory, and return a function that parses it again."""
    return partial(parse_request, body, coding) if coding else partial(parse_request, zstd.compress(body, -5), "zstd")


def _read_member(key: str, raw: msgspec.Raw) -> Any:
    return _read_tools(bytes(raw)) if key == "tools" and len(raw) > _WORTH_SHARING else decode(raw)


@lru_cache(maxsize=16)
def _read_tools(text: bytes) -> Any:
    """Parse `tools` with a cache, since an agent resends them every turn. The value is shared: do not mutate it."""
    return decode(text)


def _inflate(body: bytes, coding: str) -> bytes | None:
    """Decompress a body. None if it is too large, and empty for an unknown coding."""
    if coding in ("", "identity"):
        return body
    if coding == "zstd":
        whole = zstd.ZstdFile(BytesIO(body)).read(MAX_REQUEST + 1)
        return whole if len(whole) <= MAX_REQUEST else None
    return Inflater(coding).read_all(body, MAX_REQUEST) if coding in READABLE else b""
