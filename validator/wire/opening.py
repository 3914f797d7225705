"""The first bytes of a response, which decide whether it is a stream or a body, whatever its headers say."""

import re

from ..dialects import Spec
from ..findings import Limits
from ..protocol import EVENT_STREAM, is_object, parse
from .sse import BOM

_SSE_FIELD = re.compile(rb"\s*(data|event|id|retry|error)?:")
_LONGEST_FIELD = len("retry:")


def is_enough_to_tell(opening: bytearray, fresh: int) -> bool:
    """Whether `opening` is long enough to tell a stream from a body. Its last `fresh` bytes are new."""
    start = opening[:4096].removeprefix(BOM).lstrip()
    if start.startswith(b"{"):
        return opening.find(b"\n", max(len(opening) - fresh, opening.find(b"{"))) >= 0
    return bool(_SSE_FIELD.match(start)) or len(start) >= _LONGEST_FIELD


def opens_a_stream(opening: bytearray, content_type: str | None, spec: Spec, limits: Limits) -> bool:
    start = bytes(opening).removeprefix(BOM).lstrip()
    if start.startswith(b"{"):
        limits.enforce_values(line := start.partition(b"\n")[0])
        first_line = parse(line)
        return is_object(first_line) and spec.is_event(first_line)
    claims_stream = EVENT_STREAM in (content_type or "").lower()
    return bool(_SSE_FIELD.match(start)) or (claims_stream and start[:1] not in b"[<")
