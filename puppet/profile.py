"""All that the gate knows of a puppet."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import islice, product
from string import ascii_lowercase

from ..specs import Family
from .grid import Grid, words_needed
from .identity import NO_CUE, repertoire
from .pen import Pen
from .pieces import count_tokens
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


@dataclass(frozen=True, eq=False)
class Profile:
    family: Family
    template: ChatTemplate
    grid: Grid
    pen: Pen = field(default_factory=Pen)
    like: str | None = None
    """The model whose tokenizer and template it has. Without one it is a family's own, and knows cues."""

    def recite(self, script: Script, prompt_end: str | None = None) -> Recital | None:
        """What it says for the script, if it can. That may depend on how the server's prompt ends, if that is known."""
        return recital(self.family, script, self.pen)

    def count(self, text: str) -> int:
        """How many tokens its tokenizer makes of the text."""
        pieces = self.family.split_at_markers(text)
        return len(pieces[1::2]) + sum(count_tokens(plain, self.grid.ids) for plain in pieces[::2])

    def as_tokenized(self, prompt: str) -> str:
        """The prompt without the white space that a tokenizer may add or swallow."""
        return prompt


def family_profile(family: Family, scripts: Mapping[str, Script]) -> Profile:
    """The vocabulary is every byte, the pieces of the scripts, the grid's words, the family's markers and the cues."""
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
    return Profile(family, ChatTemplate({"default": family.chat_template}, names), grid)


def cues_of(recitals: Mapping[str, Recital]) -> dict[str, str]:
    return {name: said.cue for name, said in recitals.items() if name != NO_CUE}


def _made_up_words(taken: set[bytes]) -> Iterable[bytes]:
    words = (f" Zq{first}{second}".encode() for first, second in product(ascii_lowercase, repeat=2))
    return (word for word in words if word not in taken)
