"""A puppet's tokens: every byte, the pieces of its scripts, its family's markers and the cues."""

import json
from collections.abc import Iterable
from typing import Any

import tokenizers

from ...specs import Family
from ..pieces import WORD_PATTERN
from ..recitals import Recital

MERGE = ("Ġ", "Ġ")  # Loaders refuse a BPE vocabulary with no merge at all.
FENCE = ("```", "json")  # Some grammars hold JSON inside a code fence.
# A prompt that lists tools is twice as long, and slower, if these are spelt byte by byte.
_TOOL_WORDS = (
    b"Tools type function parameters object properties string required enum additionalProperties false".split()
)

# Byte-level BPE spells each byte as one printable letter.
_PRINTABLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
_LETTERS = {byte: chr(byte) for byte in _PRINTABLE} | {
    byte: chr(256 + n) for n, byte in enumerate(byte for byte in range(256) if byte not in _PRINTABLE)
}


class Vocabulary:
    def __init__(self, family: Family, recitals: Iterable[Recital], cues: Iterable[str]) -> None:
        self.special = family.special
        self.cues = tuple(cues)
        self.added = (*family.special, *family.markers, *self.cues)
        self._added = {token.encode(): token for token in self.added}
        tokens = [*(token for said in recitals for token in said.tokens), *_TOOL_WORDS]
        pieces = [self._spelt(token) for token in tokens if token not in self._added]
        self._plain = list(dict.fromkeys([*_LETTERS.values(), "".join(MERGE), *FENCE, *pieces]))
        self.ids = {token: n for n, token in enumerate([*self._plain, *self.added])}
        library: Any = tokenizers
        self._tokenizer = library.Tokenizer.from_str(json.dumps(self.description()))

    def encode(self, prompt: str) -> list[int]:
        return self._tokenizer.encode(prompt).ids

    def ids_of(self, said: Recital) -> list[int]:
        """With the token that ends the turn."""
        return [*(self.ids[self._spelt(token)] for token in said.tokens), self.ids[said.end]]

    def description(self) -> dict[str, Any]:
        """The contents of tokenizer.json."""
        byte_level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False, "use_regex": False}
        split = {"type": "Split", "pattern": {"Regex": WORD_PATTERN}, "behavior": "Isolated", "invert": False}
        literal = {"single_word": False, "lstrip": False, "rstrip": False, "normalized": False}
        return {
            "version": "1.0",
            "added_tokens": [
                {"id": self.ids[token], "content": token, **literal, "special": token in self.special}
                for token in self.added
            ],
            "normalizer": None,
            "pre_tokenizer": {"type": "Sequence", "pretokenizers": [split, byte_level]},
            "post_processor": byte_level,
            "decoder": byte_level,
            "model": {
                "type": "BPE",
                "ignore_merges": True,
                "vocab": {token: self.ids[token] for token in self._plain},
                "merges": [" ".join(MERGE)],
            },
        }

    def _spelt(self, token: bytes) -> str:
        return self._added.get(token) or "".join(_LETTERS[byte] for byte in token)
