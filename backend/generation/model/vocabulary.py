"""Token ids as bytes. The reply's text, its log probabilities and its grammar all read this one table."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from llguidance import LLTokenizer, TokenizerWrapper


@dataclass(frozen=True)
class Vocabulary:
    pieces: Sequence[bytes]
    end_tokens: frozenset[int]
    control_tokens: frozenset[int]  # never shown as text

    def piece(self, token: int) -> bytes:
        """A token's bytes. Empty beyond the tokenizer's last token, since models pad their output layer."""
        return self.pieces[token] if token < len(self.pieces) else b""

    def controls_in(self, markers: Collection[str]) -> frozenset[int]:
        """The control tokens that these markers are written with."""
        spelt = [marker.encode() for marker in markers]
        controls = self.control_tokens - self.end_tokens
        return frozenset(token for token in controls if any(self.pieces[token] in marker for marker in spelt))

    def for_grammars(self, markers: Collection[str], encode: Callable[[str], list[int]]) -> LLTokenizer:
        """An llguidance tokenizer in which markers are ordinary text, so that a grammar sees what the parser sees."""
        hidden = self.control_tokens - self.controls_in(markers)
        return LLTokenizer(TokenizerWrapper(_Speller(self, hidden, encode)), eos_token=sorted(self.end_tokens))


class _Speller:
    """The tokenizer interface that llguidance needs: the token table, and an encoder that spells text exactly."""

    def __init__(self, vocabulary: Vocabulary, hidden: frozenset[int], encode: Callable[[str], list[int]]) -> None:
        self.tokens = vocabulary.pieces
        self.special_token_ids = sorted(hidden)
        self.eos_token_id = min(vocabulary.end_tokens)
        self.bos_token_id = None
        self._piece = vocabulary.piece
        self._hidden = hidden
        self._encode = encode

    def __call__(self, text: bytes) -> list[int]:
        tokens = self._encode(text.decode())
        if self._hidden.isdisjoint(tokens) and b"".join(map(self._piece, tokens)) == text:
            return tokens
        # The tokenizer added a leading space, normalised the text or read a control token in it.
        return self._longest_pieces(text)

    def _longest_pieces(self, text: bytes) -> list[int]:
        tokens: list[int] = []
        while text:
            piece = next(text[:end] for end in range(min(len(text), 64), 0, -1) if text[:end] in self._ids)
            tokens.append(self._ids[piece])
            text = text[len(piece) :]
        return tokens

    @cached_property
    def _ids(self) -> dict[bytes, int]:
        return {piece: token for token, piece in enumerate(self.tokens) if token not in self._hidden}
