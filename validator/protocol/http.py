"""The few HTTP types and constants that checks need."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from enum import StrEnum
from typing import NamedTuple

JSON = "application/json"
EVENT_STREAM = "text/event-stream"

BODY_HEADERS = ("content-length", "content-md5", "content-digest", "repr-digest", "digest", "etag")
"""Headers that describe a body's exact bytes, and so go stale when it is edited."""

NO_ROUTE = (404, 405, 501)
"""The statuses with which servers say that they do not have a route."""


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds for which a response asks the client to wait. `headers` must match lower-case names."""
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return None


def as_status(value: object) -> int | None:
    """A status from a file, where it may have been saved as a string or a float. None if it is no whole number."""
    return int(float(str(value))) if re.fullmatch(r"[0-9]{1,3}(\.0)?", str(value)) else None


class Head(NamedTuple):
    """A response's status, and its content type if that overrides the upstream's."""

    status: int
    content_type: str | None = None


class Pace(NamedTuple):
    """When a body's first and last bytes came, in seconds since the request."""

    first_byte: float
    last_byte: float


class End(StrEnum):
    """How a response's HTTP body ended."""

    CLEAN = "clean"
    CUT = "cut"
    OPEN = "open"
    CLIENT_LEFT = "client-left"
