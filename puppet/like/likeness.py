"""The profile of a puppet that is like a real model: made from that model, or read from the puppet's folder."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from pathlib import Path

import msgspec

from ...specs import ROOT, Family, families
from ...validator.protocol import Part
from ..errors import PuppetError
from ..grid import ORDERS, Grid, words_needed
from ..identity import GREETING, MANIFEST, VERSION
from ..pen import Pen, UnsayableError
from ..profile import Profile
from ..recitals import Recital, markup_tokens, recital
from ..script import Script, load_scripts
from ..template import ChatTemplate
from .formats import NO_CALLS, FormatUnknown, LearntFormat
from .source import Source, read_json, template_of
from .tokenizer import Tokenizer

_WIDTHS = (512, 256, 128)
_MOST_TOKENS = 2**19


@dataclass(frozen=True)
class Manifest:
    """The contents of puppet.json in a --like puppet's folder. `family` is set only if the user named one."""

    wirelint_puppet: int
    like: str
    family: str | None
    ends: list[str]
    width: int
    words: list[int]
    tokenizer_digest: str = ""


class _RealPen(Pen):
    """A pen that uses a real model's tokenizer. Without `learnt`, calls are written in the family's format."""

    def __init__(self, tokenizer: Tokenizer, learnt: LearntFormat | None) -> None:
        self._tokenizer, self._learnt = tokenizer, learnt

    def split(self, text: str) -> list[bytes]:
        return self._tokenizer.split(text)

    def spell(self, piece: bytes) -> list[bytes]:
        is_added = piece.decode(errors="replace") in self._tokenizer.is_special
        return [piece] if is_added else list(self._tokenizer.spell(piece))

    def calls(self, calls: Sequence[Part], first: int, script: Script, family: Family) -> list[tuple[str, str]]:
        if self._learnt:
            return self._learnt.write_calls(calls, script)
        if family.calls is NO_CALLS:
            raise UnsayableError
        return super().calls(calls, first, script, family)


@dataclass(frozen=True, eq=False, kw_only=True)
class Likeness(Profile):
    manifest: Manifest
    tokenizer: Tokenizer
    gaps: Sequence[str]
    """What could not be learnt of its format, and why."""
    knows_turns: bool

    def count(self, text: str) -> int:
        return len(self.tokenizer.encode(text))

    def as_tokenized(self, prompt: str) -> str:
        if not self.tokenizer.moves_spaces:
            return prompt
        return "".join(piece.strip() for piece in self.family.split_at_markers(prompt))

    def recite(self, script: Script, prompt_end: str | None = None) -> Recital | None:
        family = self.family if prompt_end is None else self._family_after(prompt_end)
        is_possible = self.knows_turns or script.tokens or script is GREETING
        said = recital(family, script, self.pen) if is_possible else None
        return self._if_sayable(said, (*self.manifest.ends, *family.ends))

    @property
    def nearest_family(self) -> Family | None:
        """The family that the user named, or else the one that writes a call as this model does, white space aside."""
        if self.manifest.family:
            return families()[self.manifest.family]
        call = load_scripts()["call"]

        def markup(family: Family, pen: Pen) -> bytes | None:
            said = recital(replace(family, reasoning=None), call, pen)
            return said and b"".join(b"".join(said.tokens).split())

        def opening(family: Family) -> str | None:
            return family.reasoning and family.reasoning.open.strip()

        own = self.family
        alike = [one for one in families().values() if markup(one, Pen()) == markup(own, self.pen)]
        # Harmony can put a call's recipient in two places, so only its reasoning identifies it.
        alike = alike or [one for one in families().values() if one.text.open and opening(one) == opening(own)]
        return min(alike, key=lambda one: opening(one) != opening(own), default=None)

    @property
    def arguments(self) -> list[str]:
        return ["--like", self.manifest.like, *filter(None, [self.manifest.family])]

    def _family_after(self, prompt_end: str) -> Family:
        """The format adjusted to how the server's prompt ends, which may already open or close the reasoning."""
        family, end = self.family, prompt_end.rstrip()
        if (opening := family.text.open.strip()) and end.endswith(opening):
            return replace(family, reasoning=None, text=replace(family.text, open=""))
        if (form := family.reasoning) is None:
            return family
        if end.endswith(form.open.strip()):
            closing = form.close.lstrip("\n")
            return replace(family, reasoning=replace(form, opened_by_prompt=True, empty=closing))
        # Harmony closes reasoning with the next message's header, which every prompt ends in.
        is_closed = end.endswith(form.close.strip()) and bool(re.search(r"\W$", end))
        return replace(family, reasoning=None if is_closed else replace(form, opened_by_prompt=False))


def make_likeness(source: Source, family: Family | None) -> Likeness:
    """Build the profile of a puppet that imitates `source`. Raises PuppetError.

    `family` is for a format that cannot be learnt, or a model with no template.
    """
    if family and template_of(source.settings) is None:
        source.settings["chat_template"] = family.chat_template
    if (template := template_of(source.settings)) is None:
        raise PuppetError(f"{source.name} has no chat template; name a family before DIR to use that family's")
    tokenizer = Tokenizer(source.description)
    size = len(tokenizer.tokens)
    if size > _MOST_TOKENS:
        raise PuppetError(f"{source.name} has {size:,} tokens, and a puppet holds at most {_MOST_TOKENS:,}")
    found = list(islice(tokenizer.rare_words("".join(template.sources.values())), 4 * words_needed(size, _WIDTHS[0])))
    width = next((width for width in _WIDTHS if words_needed(size, width) <= len(found)), None)
    if width is None:
        needed = words_needed(size, _WIDTHS[-1])
        raise PuppetError(
            f"a puppet needs {needed} English words that are one token each, and {source.name} has {len(found)}"
        )
    orders = sorted(found, key=lambda n: _likelihood(tokenizer.tokens[n].decode().strip()))[: len(ORDERS)]
    words = list(dict.fromkeys([*orders, *found]))[: words_needed(size, width)]
    ends = list(dict.fromkeys(tokenizer.tokens[n].decode(errors="replace") for n in source.ends))
    return _likeness(Manifest(VERSION, source.name, family and family.name, ends, width, words), tokenizer, template)


def _likelihood(word: str) -> tuple[bool, ...]:
    """Rank how likely a word is in a prompt by chance, which an order must never be. camelCase names are safest."""
    return word in _words_of_the_gate(), not re.search("[a-z][A-Z]", word), word.islower()


@cache
def _words_of_the_gate() -> set[str]:
    files = (file for pattern in ("hearing.yaml", "scenarios/*.yaml", "scripts/*.yaml") for file in ROOT.glob(pattern))
    return {word for file in files for word in re.findall("[A-Za-z]+", file.read_text("utf-8"))}


def read_likeness(folder: Path) -> Likeness:
    """Load a --like puppet's profile from its folder. Raises PuppetError."""
    try:
        document = read_json(folder / MANIFEST)
        if document.get("wirelint_puppet") != VERSION:
            raise PuppetError("another version of wirelint made it")
        if (template := template_of(read_json(folder / "tokenizer_config.json"))) is None:
            raise PuppetError("tokenizer_config.json has no chat template")
        return _likeness(msgspec.convert(document, Manifest), Tokenizer(read_json(folder / "tokenizer.json")), template)
    except (PuppetError, OSError, LookupError, StopIteration, msgspec.ValidationError) as error:
        raise PuppetError(f"cannot use the puppet in {folder}: {error}; run `wirelint puppet --like` again") from None


def _likeness(manifest: Manifest, tokenizer: Tokenizer, template: ChatTemplate) -> Likeness:
    template.prompt_end()  # Fail early if the template rejects the simplest conversation.
    learnt, gaps = None, list[str]()
    if manifest.family:
        family = _with_tokens_of(tokenizer, families()[manifest.family], manifest.ends)
    else:
        try:
            learnt = LearntFormat(template, tokenizer, manifest.ends, gaps)
            family = learnt.family
        except FormatUnknown as error:
            gaps = [f"how a turn is written, so only the prompt can be tested: {error}"]
            family = _with_tokens_of(tokenizer, Family("", "", "", (), (), NO_CALLS, {}), manifest.ends)
    pen = _RealPen(tokenizer, learnt)
    opening = markup_tokens(family.text.open, family, pen)
    grid = Grid(tokenizer.tokens, manifest.words, manifest.width, opening if len(set(opening)) == len(opening) else ())
    return Likeness(
        family,
        template,
        grid,
        pen,
        manifest.like,
        manifest=manifest,
        tokenizer=tokenizer,
        gaps=gaps,
        knows_turns=bool(learnt or manifest.family),
    )


def _with_tokens_of(tokenizer: Tokenizer, family: Family, ends: list[str]) -> Family:
    """Fit a family to a real vocabulary.

    Missing markers become plain text, and the model's own end token replaces a missing one.
    """
    added = tokenizer.is_special
    if (end := family.end if family.end in added else next(iter(ends), None)) is None:
        raise PuppetError("the model names no token that ends a turn")
    tokens = [token for token in dict.fromkeys([*family.tokens, end]) if token in added]
    calls = family.calls if family.calls.end in (None, *added) else replace(family.calls, end=None)
    special, markers = (tuple(token for token in tokens if added[token] is wanted) for wanted in (True, False))
    return replace(family, end=end, special=special, markers=markers, calls=calls)
