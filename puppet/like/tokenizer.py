"""A real model's tokenizer, which splits a puppet's scripts as it would split that model's own words."""

import json
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import tokenizers

from ...validator.protocol import Json
from ..errors import PuppetError
from ..pen import UnsayableError
from ..pieces import BYTE_LETTERS
from .conversion import adds_a_space, is_byte_level, tokens_of

_FROM_LETTERS = {ord(letter): byte for byte, letter in BYTE_LETTERS.items()}
_LONGEST_TOKEN = 64


class Tokenizer:
    """Wraps a tokenizer of the `tokenizers` library. `description` is the contents of tokenizer.json."""

    def __init__(self, description: Json) -> None:
        self.text = json.dumps(description, ensure_ascii=False)
        try:
            self._library = _load(self.text)
        except Exception as error:  # The library raises nothing more specific.
            raise PuppetError(f"its tokenizer cannot be loaded: {error}") from None
        added: list[Json] = description.get("added_tokens") or []
        self.is_special: dict[str, bool] = {one["content"]: one["special"] for one in added}
        """For each added token, whether it is left out of decoded text."""
        self.moves_spaces = adds_a_space(description) or any(one.get("lstrip") or one.get("rstrip") for one in added)
        """Whether tokenizing may add or remove white space beside an added token."""
        decode = _from_letters if is_byte_level(description) else _from_piece
        self.tokens = [one.encode() if one in self.is_special else decode(one) for one in tokens_of(description)]

    def encode(self, text: str) -> list[int]:
        return self._library.encode(text, add_special_tokens=False).ids

    def split(self, text: str) -> list[bytes]:
        """Tokenize plain text, using no added tokens and without SentencePiece's leading space."""
        tokens = [self.tokens[n] for n in self.encode(text)]
        if b"".join(tokens) != text.encode():
            return list(self.spell(text.encode()))
        return [piece for token in tokens for piece in self.spell(token)]

    def spell(self, data: bytes) -> Iterator[bytes]:
        """Split bytes greedily into the longest ordinary tokens. Raises UnsayableError."""
        at = 0
        while at < len(data):
            starts = (data[at : at + size] for size in range(min(len(data) - at, _LONGEST_TOKEN), 0, -1))
            if (token := next((start for start in starts if start in self._plain), None)) is None:
                raise UnsayableError
            yield token
            at += len(token)

    def rare_words(self, avoiding: str) -> Iterator[int]:
        """The ids of words that are always one token, the rarest first. Words found in `avoiding` are left out."""
        for n in reversed(range(len(self.tokens))):
            if re.fullmatch(rb" [A-Za-z]{3,}", token := self.tokens[n]) and token[1:].decode() not in avoiding:
                if self.encode("." + 2 * token.decode())[-2:] == [n, n]:
                    yield n

    @cached_property
    def _plain(self) -> set[bytes]:
        return set(self.tokens).difference(token.encode() for token in self.is_special if token.strip())


def _load(text: str) -> Any:
    library: Any = tokenizers
    tokenizer = library.Tokenizer.from_str(text)
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def _from_letters(token: str) -> bytes:
    spelt = token.translate(_FROM_LETTERS)
    return spelt.encode("latin-1" if max(spelt, default="") <= "\xff" else "utf-8")


def _from_piece(token: str) -> bytes:
    is_byte = len(token) == 6 and re.fullmatch(r"<0x[0-9A-F]{2}>", token)
    return bytes.fromhex(token[3:5]) if is_byte else token.replace("▁", " ").encode()
