"""Decompresses a Content-Encoding, in pieces of bounded size."""

import zlib
from collections.abc import Iterator
from io import BytesIO

READABLE = ("", "identity", "gzip", "x-gzip", "deflate")

_PIECE = 2**18
_BLOCK = 2**14  # zlib copies all the input that it has not used, for each piece and each member.
_GZIP_OR_ZLIB = 47


class Inflater:
    """An incremental decompressor for gzip and deflate. Raises zlib.error on damaged input."""

    def __init__(self, coding: str) -> None:
        self.is_identity = coding in ("", "identity")
        self._may_be_raw = coding == "deflate"
        self._stream = zlib.decompressobj(_GZIP_OR_ZLIB)

    @property
    def is_complete(self) -> bool:
        return self._stream.eof

    def read_all(self, data: bytes, limit: int) -> bytes | None:
        """Decompress all of `data`. None if the result has more than `limit` bytes."""
        whole = BytesIO()  # It hands its bytes over without a copy.
        for piece in self.feed(data):
            if whole.tell() + len(piece) > limit:
                return None
            whole.write(piece)
        return whole.getvalue()

    def feed(self, data: bytes) -> Iterator[bytes]:
        if self.is_identity:
            yield data
            return
        if self._may_be_raw and data:  # "deflate" should have a zlib header, but often has none.
            self._may_be_raw = False
            if data[0] & 0x0F != 8:
                self._stream = zlib.decompressobj(-zlib.MAX_WBITS)
        for at in range(0, len(data), _BLOCK):
            yield from self._inflate(data[at : at + _BLOCK])

    def _inflate(self, data: bytes) -> Iterator[bytes]:
        while True:
            # Some servers compress each event as a member of its own, and a file may be padded with zeros.
            if self._stream.eof:
                if not (data := data.lstrip(b"\0")):
                    return
                self._stream = zlib.decompressobj(_GZIP_OR_ZLIB)
            piece = self._stream.decompress(data, _PIECE)
            data = self._stream.unused_data if self._stream.eof else self._stream.unconsumed_tail
            if piece:
                yield piece
            if not data and len(piece) < _PIECE:
                return


def inflate(data: bytes, coding: str, limit: int) -> bytes | None:
    """Decompress all of `data`. None if it cannot be read, or the result has more than `limit` bytes."""
    try:
        return Inflater(coding).read_all(data, limit) if coding in READABLE else None
    except zlib.error:
        return None
