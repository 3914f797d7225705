"""Decompresses a file or a recorded body, which has no header to say that it is compressed."""

import zlib

from ...wire import Inflater
from ..capture import CaptureError

_MAX_INFLATED = 2**31
_MAGIC = (b"\x1f\x8b", b"x\x01", b"x\x9c", b"x\xda")  # gzip's, then zlib's.


def decompress(data: bytes) -> bytes:
    """Data that is not compressed comes back as it is."""
    if not data.startswith(_MAGIC):
        return data
    inflater = Inflater("gzip")
    try:
        whole = inflater.read_all(data, _MAX_INFLATED)
    except zlib.error as error:
        raise CaptureError(f"the gzip data is damaged: {error}") from None
    if whole is None or not inflater.is_complete:
        raise CaptureError("the gzip data is cut short, or holds more than 2 GiB")
    return whole
