"""A puppet's profile: its output format, chat template and vocabulary, which is all that the gate knows of it."""

from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass
from itertools import islice, product
from string import ascii_lowercase

from ..specs import Family
from .grid import Grid, words_needed
from .identity import NO_CUE, repertoire
from .pen import Pen
from .pieces import spelt, words
from .recitals import Recital, markup_tokens, recital
from .script import Script
from .template import ChatTemplate

FENCE = (b"```", b"json")  # Some grammars hold JSON inside a code fence.
FILLER = ("cat", "dog", "sun", "map", "red", "box", "sea")
"""Words for long prompts. After a space, each is one token in any English vocabulary, a family's too."""
_WIDTH = 256
# A prompt that lists tools is twice as long, and slower, if these are spelt byte by byte.
_TOOL_WORDS = b"""Tools type function name description parameters object properties string integer required enum
    additionalProperties false system user assistant arguments""".split()


class _SpellingPen(Pen):
    """A pen for an existing family puppet. It splits words outside the vocabulary as the tokenizer would."""

    def __init__(self, known: Container[bytes]) -> None:
        self._known = known

    def spell(self, piece: bytes) -> list[bytes]:
        return spelt(piece, self._known)


@dataclass(frozen=True, eq=False)
class Profile:
    family: Family
    template: ChatTemplate
    grid: Grid
    pen: Pen
    like: str | None = None
    """The real model whose tokenizer and template it has. None for a family's puppet, which knows cues."""

    @property
    def nearest_family(self) -> Family | None:
        """The family whose parsers read what it writes."""
        return self.family

    @property
    def arguments(self) -> list[str]:
        """The arguments with which `wirelint puppet` makes this puppet."""
        return [self.family.name]

    def recite(self, script: Script, prompt_end: str | None = None) -> Recital | None:
        """The puppet's output for a script, or None if it cannot say it.

        For a --like puppet that depends on `prompt_end`, the end of the server's prompt, if it is known.
        """
        return self._if_sayable(recital(self.family, script, self.pen), self.family.ends)

    def _if_sayable(self, said: Recital | None, ends: Iterable[str]) -> Recital | None:
        """Return `said`, or None if it holds an end token or an order word, which would derail the reply."""
        forbidden = {*(end.encode() for end in ends), *(self.grid.tokens[n] for n in self.grid.orders.values())}
        return said if said and forbidden.isdisjoint(said.tokens) else None

    def count(self, text: str) -> int:
        """How many tokens its tokenizer makes of the text."""
        pieces = self.family.split_at_markers(text)
        return len(pieces[1::2]) + sum(
            len(spelt(word, self.grid.ids)) for plain in pieces[::2] for word in words(plain)
        )

    def as_tokenized(self, prompt: str) -> str:
        """The prompt without the white space that a tokenizer may add or swallow."""
        return prompt


def family_profile(family: Family, scripts: Mapping[str, Script]) -> Profile:
    """Build the profile of a family's puppet.

    Its vocabulary is every byte, the pieces of the scripts, the grid's words, the family's markers and the cues.
    """
    recitals = repertoire(family, scripts)
    added = [token.encode() for token in (*family.tokens, *cues_of(recitals).values())]
    opening = markup_tokens(family.text.open, family)
    said = (token for one in recitals.values() for token in one.tokens)
    plain = [*(bytes([byte]) for byte in range(256)), b"  ", *FENCE, *said, *opening, *_TOOL_WORDS]
    plain += [f" {word}".encode() for word in FILLER]
    plain = [token for token in dict.fromkeys(plain) if token not in added]
    count, size = 0, len(plain) + len(added)
    while count < words_needed(size + count, _WIDTH):
        count = words_needed(size + count, _WIDTH)
    tokens = [*plain, *islice(_made_up_words(set(plain)), count), *added]
    grid = Grid(tokens, range(len(plain), len(plain) + count), _WIDTH, opening)
    names = {"eos_token": family.end} | ({"bos_token": family.start} if family.start else {})
    return Profile(family, ChatTemplate({"default": family.chat_template}, names), grid, _SpellingPen(grid.ids))


def cues_of(recitals: Mapping[str, Recital]) -> dict[str, str]:
    return {name: said.cue for name, said in recitals.items() if name != NO_CUE}


def _made_up_words(taken: set[bytes]) -> Iterable[bytes]:
    made_up = (f" Zq{first}{second}".encode() for first, second in product(ascii_lowercase, repeat=2))
    return (word for word in made_up if word not in taken)
