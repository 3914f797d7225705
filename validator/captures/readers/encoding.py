"""Undoes compression, and the encodings that Windows saves text in."""

import codecs
import zlib

from ..capture import CaptureError

_MAX_INFLATED = 2**31
_GZIP = b"\x1f\x8b"
_ZLIB = (b"x\x01", b"x\x9c", b"x\xda")
_MARKS = {
    "utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
    "utf-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
}


def as_utf8(data: bytes) -> bytes:
    encoding = next((name for name, marks in _MARKS.items() if data.startswith(marks)), _unmarked_utf16(data))
    return data.decode(encoding, errors="replace").encode() if encoding else data


def _unmarked_utf16(data: bytes) -> str | None:
    """Every format begins with ASCII, which has a zero in every other byte."""
    even, odd = data[0:8:2], data[1:8:2]
    if len(odd) == 4 and all(even) and not any(odd):
        return "utf-16-le"
    return "utf-16-be" if len(odd) == 4 and all(odd) and not any(even) else None


def inflate(data: bytes) -> bytes:
    """Data that is not compressed comes back as it is."""
    if not data.startswith((_GZIP, *_ZLIB)):
        return data
    members: list[bytes] = []
    room = _MAX_INFLATED
    while data.strip(b"\0"):
        inflater = zlib.decompressobj(wbits=32 + zlib.MAX_WBITS)
        try:
            members.append(inflater.decompress(data, max(room, 1)))
        except zlib.error as error:
            raise CaptureError(f"the gzip data is damaged: {error}") from None
        if not inflater.eof:
            raise CaptureError("the gzip data is cut short, or holds more than 2 GiB")
        data, room = inflater.unused_data, room - len(members[-1])
    return b"".join(members)
