"""Reads and writes the WebSocket frames that a server sends (RFC 6455, section 5)."""

import struct
from collections.abc import Callable

_FINAL, _RESERVED, _CONTROL, _MASKED = 0x80, 0x70, 0x08, 0x80
_CLOSE = 0x8
_PROTOCOL_ERROR, _TOO_BIG = 1002, 1009
_LENGTH_SIZES = {126: 2, 127: 8}


class MessageEditor:
    """Holds each of a server's messages until it is whole, and passes it on edited, as one frame.

    `edit` takes a payload and whether it is that of a close frame, and must keep its length. A message that cannot be
    read, or has more than `limit` bytes, is replaced by a close frame, and `has_failed` is set.
    """

    def __init__(self, edit: Callable[[bytes, bool], bytes], limit: int) -> None:
        self.has_failed = False
        self._edit = edit
        self._limit = limit
        self._unread = bytearray()
        self._message = bytearray()
        self._opcode = 0

    def feed(self, data: bytes) -> bytes:
        self._unread += data
        passed = bytearray()
        while not self.has_failed and (frame := self._read_frame()) is not None:
            passed += frame
        return bytes(passed)

    def _read_frame(self) -> bytes | None:
        """What to send for the next frame, or None if it has not all arrived."""
        unread = self._unread
        if len(unread) < 2:
            return None
        flags, length = unread[:2]
        opcode = flags & 0xF
        is_out_of_order = not opcode & _CONTROL and bool(opcode) == bool(self._opcode)
        if flags & _RESERVED or length & _MASKED or is_out_of_order or (opcode & _CONTROL and not flags & _FINAL):
            return self._fail(_PROTOCOL_ERROR, "the server sent a frame that the proxy cannot read")
        start = 2 + _LENGTH_SIZES.get(length, 0)
        if len(unread) < start:
            return None
        length = int.from_bytes(unread[2:start]) if start > 2 else length
        if len(self._message) + length > self._limit:
            return self._fail(_TOO_BIG, f"the message is too large to hold (--limit body={self._limit})")
        if len(unread) < start + length:
            return None
        payload = bytes(unread[start : start + length])
        del unread[: start + length]
        if not opcode & _CONTROL:  # A control frame may come between the fragments of a message.
            self._opcode = self._opcode or opcode
            self._message += payload
            if not flags & _FINAL:
                return b""
            opcode, payload = self._opcode, bytes(self._message)
            self._opcode, self._message = 0, bytearray()
        return _frame(opcode, self._edit(payload, opcode == _CLOSE))

    def _fail(self, code: int, reason: str) -> bytes:
        self.has_failed = True
        return _frame(_CLOSE, code.to_bytes(2) + f"wirelint: {reason}".encode())


def _frame(opcode: int, payload: bytes) -> bytes:
    flags, length = _FINAL | opcode, len(payload)
    if length < 126:
        return bytes([flags, length]) + payload
    head = struct.pack("!BBH", flags, 126, length) if length < 2**16 else struct.pack("!BBQ", flags, 127, length)
    return head + payload
