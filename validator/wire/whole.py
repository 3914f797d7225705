"""Reads a complete response without checking it, for code that only shows, compares or edits it."""

import re
from collections.abc import Iterator
from itertools import chain, islice

from ..dialects import DIALECTS
from ..protocol import DONE, Json, is_object, objects_in, parse
from .framing import unglue
from .sse import BOM, frames_of

_SSE_LINE = re.compile(rb"^[ \t]*((?i:data)|event|id|retry|error)?:", re.M)


def is_stream(body: bytes) -> bool:
    """Whether a response is a stream, by its bytes, since its headers may be wrong."""
    body = body.removeprefix(BOM).lstrip()
    if not body.startswith(b"{"):
        return not body.startswith((b"[", b"<")) and bool(_SSE_LINE.search(body[:4096]))
    first, _, rest = body.partition(b"\n")
    return rest.lstrip().startswith(b"{") and is_object(parse(first))


def payloads_of(body: bytes) -> Iterator[bytes]:
    """The data of each event in a stream, in the order of their numbers, or else the whole body."""
    if not is_stream(body):
        return iter([body.removeprefix(BOM)])
    return (data for frame in frames_of(body) if frame.data is not None for data in unglue(frame.data))


def objects_of(body: bytes) -> list[Json]:
    return objects_in([parse(data) for data in payloads_of(body) if data.strip() != DONE])


def dialect_of_bytes(body: bytes) -> str | None:
    """The dialect of the first event, or of the body, that is clearly in one."""
    events = (frame.data for frame in islice(frames_of(body[:1_000_000]), 200) if frame.data)
    for data in filter(is_object, map(parse, chain(events, [body]))):
        if name := next((name for name, spec in DIALECTS.items() if spec.recognises(data)), None):
            return name
    return None
