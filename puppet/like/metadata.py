"""Reads the metadata at the start of a GGUF file. The `gguf` package takes half a minute for a large vocabulary."""

import struct
from pathlib import Path
from typing import Any, BinaryIO

from ..errors import PuppetError

_NUMBERS = dict(enumerate("BbHhIif?")) | {10: "Q", 11: "q", 12: "d"}
_STRING, _ARRAY = 8, 9
_MOST_BYTES = 2**26


def read_metadata(path: Path) -> dict[str, Any]:
    """Read a GGUF file's metadata, and none of its tensors. Raises PuppetError or OSError."""
    with path.open("rb") as file:
        if file.read(8) not in (b"GGUF\2\0\0\0", b"GGUF\3\0\0\0"):
            raise PuppetError(f"{path} is not a GGUF file; name a model's folder, its GGUF file or its id on the Hub")
        try:
            _, count = _numbers(file, "Q", 2)
            return {_value(file, _STRING): _value(file, *_numbers(file, "I")) for _ in range(count)}
        except (struct.error, KeyError, RecursionError):
            raise PuppetError(f"{path} is cut short or damaged") from None


def _value(file: BinaryIO, kind: int) -> Any:
    if kind == _STRING:
        return _numbers(file, "s", *_numbers(file, "Q"))[0].decode(errors="surrogateescape")
    if kind != _ARRAY:
        return _numbers(file, _NUMBERS[kind])[0]
    [kind], [count] = _numbers(file, "I"), _numbers(file, "Q")
    return (
        list(_numbers(file, _NUMBERS[kind], count)) if kind in _NUMBERS else [_value(file, kind) for _ in range(count)]
    )


def _numbers(file: BinaryIO, code: str, count: int = 1) -> tuple[Any, ...]:
    form = f"<{count}{code}"
    return struct.unpack(form, file.read(min(struct.calcsize(form), _MOST_BYTES)))
