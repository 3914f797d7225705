"""Ways to split text: as a family's puppet does, and into tags and words."""

import re
from collections.abc import Container
from itertools import takewhile

# Llama 3's rule, which GGUF calls `llama-bpe`: a word that is in the vocabulary is one token, with no merges.
# A grammar engine forces the tokenizer's own tokens for text that it fixes, so a script has to use the same.
WORD_PATTERN = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+"
)
_WORD = re.compile(
    WORD_PATTERN.replace(r"[^\r\n\p{L}\p{N}]", r"(?:[^\r\n\w]|_)")
    .replace(r"[^\s\p{L}\p{N}]", r"(?:[^\s\w]|_)")
    .replace(r"\p{L}", r"[^\W\d_]")
    .replace(r"\p{N}", r"\d")
)

TAG = r"<[^<>\s]+>|\[[^\[\]\s]+\]"
_PIECE = re.compile(rf"{TAG}|\w+|.", re.S)
_PRINTABLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
BYTE_LETTERS = {byte: chr(byte) for byte in _PRINTABLE} | {
    byte: chr(256 + n) for n, byte in enumerate(byte for byte in range(256) if byte not in _PRINTABLE)
}
"""Byte-level BPE spells each byte as one printable letter."""


def words(text: str) -> list[bytes]:
    return [word.encode() for word in _WORD.findall(text)]


def spelt(word: bytes, known: Container[bytes]) -> list[bytes]:
    """The word as one token if it is `known`, or else byte by byte, with two spaces as one token."""
    return [word] if word in known else re.findall(rb"  |.", word, re.S)


def halves(token: bytes) -> list[bytes]:
    middle = len(token) // 2
    return [half for half in (token[:middle], token[middle:]) if half]


def split_characters(token: bytes) -> list[bytes]:
    """Split a token before the last byte of each multi-byte character."""
    return re.split(rb"(?=[\x80-\xbf](?![\x80-\xbf]))", token) if token[0] & 0xC0 != 0x80 else [token]


def shared_start(*texts: str) -> str:
    """The common prefix of the texts, in whole tags and words."""
    columns = zip(*map(_PIECE.findall, texts), strict=False)
    return "".join(pieces[0] for pieces in takewhile(lambda pieces: len(set(pieces)) == 1, columns))
