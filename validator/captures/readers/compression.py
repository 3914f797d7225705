"""Decompresses a file or a recorded body, which has no header to say that it is compressed."""

import zlib
from itertools import accumulate

from ...wire import Inflater, inflate
from ..capture import CaptureError

_MAX_INFLATED = 2**31
_MAGIC = (b"\x1f\x8b", b"x\x01", b"x\x9c", b"x\xda")  # gzip's, then zlib's.


def decompress(data: bytes) -> bytes:
    """Decompress gzip or zlib data. Any other data is returned unchanged."""
    if not data.startswith(_MAGIC):
        return data
    inflater = Inflater("gzip")
    try:
        # Measuring first takes no memory, so a file that is too large is refused before it has used any.
        is_too_large = any(size > _MAX_INFLATED for size in accumulate(map(len, inflater.feed(data))))
    except zlib.error as error:
        raise CaptureError(f"the gzip data is damaged: {error}") from None
    if is_too_large:
        raise CaptureError(f"the gzip data holds more than {_MAX_INFLATED / 2**30:g} GiB: unpack it and split it")
    if not inflater.is_complete:
        raise CaptureError("the gzip data is cut short")
    return inflate(data, "gzip", _MAX_INFLATED) or b""
