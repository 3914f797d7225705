"""Counts the values in a JSON text without parsing it. Parsed, a value of two bytes can take a hundred."""

import json

_BLOCK = 2**18
_NO_MARKS = bytes(set(range(256)) - set(b",{["))


def has_more_values(text: bytes | bytearray, limit: int) -> bool:
    """Whether `text` has more than `limit` commas and opening brackets outside its strings."""
    if len(text) <= limit or sum(_marks(text[at : at + _BLOCK]) for at in range(0, len(text), _BLOCK)) <= limit:
        return False
    if not json.detect_encoding(bytes(text[:4])).startswith("utf-8"):
        return True  # In UTF-16, the byte of a quote may be half of another character.
    count, in_string, escape = 0, 0, b""
    for at in range(0, len(text), _BLOCK):
        block = (escape + text[at : at + _BLOCK]).replace(b"\\\\", b"").replace(b'\\"', b"")
        escape = b"\\" if block.endswith(b"\\") else b""
        parts = block.split(b'"')
        count += _marks(b"".join(parts[in_string::2]))
        in_string = (in_string + len(parts) - 1) % 2
        if count > limit:
            return True
    return False


def _marks(text: bytes | bytearray) -> int:
    return len(text.translate(None, _NO_MARKS))
