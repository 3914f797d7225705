"""Finds a known error message in pasted text, whatever its numbers and quoting, and whatever stands around it."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

_WORD = re.compile(r"<\|?[a-z_/]+\|?>|\w+|\]")
_ESCAPES = re.compile(r"\x1b\[[0-9;]*m|(?<!\\)\\++[nrt]|0x[0-9a-f]+")
_ERROR_CLASS = re.compile(r"\w*(?:Error|Behavior): ")
_NAME = re.compile(r"""['`"]([\w.]+)['`"]|\b((?:[A-Z][a-z]+|AI){2,})\b""")
_LEAST_FIT = 0.78
_MOST_PLACES = 12


def words_of(text: str) -> tuple[str, ...]:
    """Split into lower-case words, with every number as 0. "]" is a word: it ends the path in a schema error."""
    return tuple(re.sub(r"\d+", "0", word) for word in _WORD.findall(_ESCAPES.sub(" ", text).lower()))


@dataclass(frozen=True)
class Phrase:
    """A part of an error message that does not vary between users.

    A paste may omit `error_class`. It must have all the `names`, such as quoted fields, or it is a different error.
    """

    error_class: tuple[str, ...]
    words: tuple[str, ...]
    names: frozenset[str]

    @classmethod
    def of(cls, text: str) -> "Phrase":
        prefix = found[0] if (found := _ERROR_CLASS.match(text)) else ""
        text = text.removeprefix(prefix)
        names = " ".join(quoted or camel for quoted, camel in _NAME.findall(text))
        return cls(words_of(prefix), words_of(text), frozenset(words_of(names)))

    @classmethod
    def exactly(cls, text: str) -> "Phrase":
        """A phrase that matches only if every word is there."""
        return cls((), words_of(text), frozenset(words_of(text)))


@dataclass(frozen=True)
class Match:
    """How well a phrase matches a paste.

    `weight` grows with the rarity of the matched words, and `share` is their fraction of the paste.
    """

    weight: float
    share: float
    has_class: bool


class Paste:
    """A pasted text, indexed to search for `phrases`. The fewer phrases have a word, the more it weighs."""

    def __init__(self, text: str, phrases: Iterable[Phrase]) -> None:
        distinct = {phrase.error_class + phrase.words for phrase in phrases}
        self._rarity = Counter(word for words in distinct for word in set(words))
        self._phrases = len(distinct)
        self._words = words_of(text)
        self._total = self._weigh(self._words)
        self._places: dict[str, list[int]] = defaultdict(list)
        for place, word in enumerate(self._words):
            self._places[word].append(place)

    def find(self, phrase: Phrase) -> Match | None:
        """Match if the paste has most of the phrase, or the paste is itself a piece of the phrase."""
        seen = self._best_alignment(phrase.error_class + phrase.words)
        has_class = bool(phrase.error_class) and seen[:1] == list(phrase.error_class)
        if not (own := seen[has_class:]):
            return None
        fit, share = self._weigh(own) / self._weigh(phrase.words), self._weigh(seen) / self._total
        is_whole = fit >= _LEAST_FIT and phrase.names <= set(own)
        is_piece = share > 0.95 and len(own) >= 3
        if not (is_whole or is_piece):
            return None
        return Match(self._weigh(seen) * (fit if is_whole else _LEAST_FIT), share, has_class)

    def _best_alignment(self, wanted: Sequence[str]) -> list[str]:
        """The best subsequence of `wanted` that appears in order, and close together, somewhere in the paste."""
        present = [(len(self._places[word]), at) for at, word in enumerate(wanted) if word in self._places]
        slack, best = len(wanted) // 3, list[str]()
        for _, anchor in sorted(present)[:3]:
            for place in self._places[wanted[anchor]][-_MOST_PLACES:]:
                start = place - anchor
                window = self._words[max(start - slack, 0) : start + len(wanted) + slack]
                blocks = SequenceMatcher(None, wanted, window, autojunk=False).get_matching_blocks()
                seen = [word for at, _, size in blocks for word in wanted[at : at + size]]
                best = max(best, seen, key=self._weigh)
        return best

    def _weigh(self, words: Iterable[str]) -> float:
        return sum(math.log(1 + self._phrases / (self._rarity[word] or 1)) for word in words)
