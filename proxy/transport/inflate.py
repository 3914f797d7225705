"""Undoes a Content-Encoding, a bounded piece at a time."""

import zlib
from collections.abc import Iterator

READABLE = ("", "identity", "gzip", "x-gzip", "deflate")

_PIECE = 2**18
_GZIP_OR_ZLIB = 47


class Inflater:
    """Raises zlib.error on damaged input."""

    def __init__(self, coding: str) -> None:
        self.is_identity = coding in ("", "identity")
        self._may_be_raw = coding == "deflate"
        self._stream = zlib.decompressobj(_GZIP_OR_ZLIB)

    def feed(self, data: bytes) -> Iterator[bytes]:
        if self.is_identity:
            yield data
            return
        if self._may_be_raw and data:  # "deflate" should have a zlib header, but often has none.
            self._may_be_raw = False
            if data[0] & 0x0F != 8:
                self._stream = zlib.decompressobj(-zlib.MAX_WBITS)
        while True:
            if self._stream.eof and data:  # Some servers compress each event as a member of its own.
                self._stream = zlib.decompressobj(_GZIP_OR_ZLIB)
            piece = self._stream.decompress(data, _PIECE)
            data = self._stream.unused_data if self._stream.eof else self._stream.unconsumed_tail
            if piece:
                yield piece
            if not data and len(piece) < _PIECE:
                return


def inflate(data: bytes, coding: str, limit: int) -> bytes | None:
    """All of `data`, or None if it cannot be read or has more than `limit` bytes."""
    if coding not in READABLE:
        return None
    whole = bytearray()
    try:
        for piece in Inflater(coding).feed(data):
            whole += piece
            if len(whole) > limit:
                return None
    except zlib.error:
        return None
    return bytes(whole)
