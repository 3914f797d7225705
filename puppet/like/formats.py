"""Learns from a chat template how its model writes reasoning, text and calls.

A finished turn, minus the prompt that asked for it, is what the model wrote. The markup around reasoning and text is
learnt once, from placeholders. Calls have too many notations for that, so the template itself renders each one.
"""

import json
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from ...specs import CallFormat, Family, ReasoningFormat, TextFormat
from ...validator.protocol import Part, texts_in
from ..arguments import holds_null
from ..errors import PuppetError
from ..pen import UnsayableError
from ..pieces import TAG, shared_start
from ..script import Script
from ..template import ChatTemplate
from .samples import CALL, NEXT, OTHER_CALL, TEXT, THOUGHT, VALUE, Samples, closer_of
from .tokenizer import Tokenizer

NO_CALLS = CallFormat("", parallel=False, text_before=False, text_after=False)


class FormatUnknown(PuppetError):
    """The template does not show what its model writes."""


@dataclass
class LearntFormat:
    """A model's output format, as learnt from its chat template. `ends` are the model's end tokens.

    Raises FormatUnknown if not even a turn of plain text can be learnt.
    """

    template: ChatTemplate
    tokenizer: Tokenizer
    ends: Collection[str]
    gaps: list[str] = field(default_factory=list[str])
    """What could not be learnt, and why."""

    def __post_init__(self) -> None:
        self._samples = samples = Samples(self.template)
        plain, prompts = samples.turn(TEXT), [samples.prompt(thinking) for thinking in (True, False, None)]
        # Some templates switch thinking off with words after the user's, which are not the model's to write.
        prompts = [prompt for prompt in prompts if shared_start(prompt, prompts[0])] or prompts
        if TEXT not in plain:
            raise FormatUnknown(samples.refusal or "the template does not write the assistant's message")
        texts = [*self.template.sources.values(), plain, samples.turn(TEXT, [CALL], THOUGHT, goes_on=True), *self.ends]
        self._added = [
            token for token in self.tokenizer.is_special if token.strip() and any(token in one for one in texts)
        ]
        self._role = self._header(plain, prompts)
        self._empty = ""
        """The markup that a turn without reasoning has in its place."""
        self._before_calls = ""
        reasoning = self._reasoning(plain, prompts)
        opening = plain[len(self._role) : plain.index(TEXT)].removeprefix(self._empty)
        self._expect_known(prompts, reasoning, opening)
        closing, end = self._ending(
            plain.partition(TEXT)[2], samples.turn(TEXT, goes_on=True).partition(TEXT)[2], self.ends
        )
        calls, text = NO_CALLS, TextFormat(opening, closing)
        try:
            calls, text = self._calls(text, reasoning, end)
        except FormatUnknown as error:
            self.gaps.append(f"calls: {error}")
        special = tuple(token for token in self._added if self.tokenizer.is_special[token])
        markers = tuple(token for token in self._added if token not in special)
        self.family = Family("", "", end, special, markers, calls, {}, text=text, reasoning=reasoning)

    def write_calls(self, calls: Sequence[Part], script: Script) -> list[tuple[str, str]]:
        """Like `Pen.calls`, but rendered by the template. Raises UnsayableError."""
        if self.family.calls is NO_CALLS:
            raise UnsayableError
        end, tail = self.family.calls.end or self.family.end, self.family.calls.call.rpartition("$arguments")[2]
        runs = [self._samples.turn("", calls[: n + 1], tools=script.tools) for n in range(len(calls))]
        runs = [run.removeprefix(self._before_calls).partition(end)[0] for run in runs]
        whole = runs[-1]
        for call in calls:
            values = list(texts_in(json.loads(call.arguments)))
            is_ambiguous = any(self._delimiter in value and value in whole for value in values)
            words = re.findall("[A-Za-z0-9]{2,}", " ".join([call.name, *values]))
            # A template may leave null out, or print it as Python does, which shows nothing of what the model writes.
            is_ambiguous |= holds_null(json.loads(call.arguments)) and "null" not in whole
            if is_ambiguous or not all(word in whole for word in words):
                raise UnsayableError
        cuts = [0, *(len(shared_start(run, whole)) for run in runs[:-1]), len(whole)]
        written = [whole[start:stop] for start, stop in pairwise(cuts)]
        if not all(call.name in text for call, text in zip(calls, written, strict=True)):
            raise UnsayableError
        closings = [_shared_end(text, tail.replace("$$", "$")) for text in written]
        return [(text.removesuffix(closing), closing) for text, closing in zip(written, closings, strict=True)]

    def _header(self, plain: str, prompts: list[str]) -> str:
        """The markup between the user's message and the model's first token, whether it thinks or not."""
        thoughtful = self._thoughtful()
        role = shared_start(plain.partition(TEXT)[0], *prompts, *([thoughtful] if thoughtful else []))
        # Where every turn opens its reasoning, the opening is shared too.
        if (spelt := re.search(rf"(?:{TAG})(\w+(?:{TAG}))$", role)) and spelt[1] in thoughtful.partition(THOUGHT)[2]:
            return role[: spelt.start()]  # A word between two tokens, as in Kimi K3, which the closing repeats.
        last = re.search(rf"({TAG})\s*$", role)
        return role[: last.start()] if last and closer_of(last[1]) in "".join([thoughtful, plain, *prompts]) else role

    def _thoughtful(self) -> str:
        """A sample turn with reasoning, or "" if the template writes none. Some write it only before a call."""
        turns = (self._samples.turn(TEXT, thought=THOUGHT), self._samples.turn("", [CALL], THOUGHT))
        return next((turn for turn in turns if THOUGHT in turn), "")

    def _reasoning(self, plain: str, prompts: list[str]) -> ReasoningFormat | None:
        role, before = self._role, plain[len(self._role) : plain.index(TEXT)]
        if thoughtful := self._thoughtful():
            opening, _, rest = thoughtful[len(role) :].partition(THOUGHT)
            bare = (plain if TEXT in rest else self._samples.turn("", [CALL]))[len(role) :]
            answer = bare[_end_of_block(bare, rest) :]
            closing = rest.removesuffix(answer) if rest.endswith(answer) else rest[: _end_of_block(rest, rest)]
            if closing.strip() and not opening.strip():
                raise FormatUnknown("its reasoning has no opening marker, so plain text may be taken for reasoning")
        else:
            opening, closing = self._markers_in([one[len(role) :] for one in prompts], before)
        if not (opening.strip() and closing.strip()):
            self.gaps.append("reasoning: the template neither writes any nor opens it in the prompt")
            return None
        self._empty = before[: _end_of_block(before, closing)]
        has_both = opening.strip() in self._empty
        return ReasoningFormat(opening, closing, empty=self._empty if has_both else None, always=has_both)

    def _markers_in(self, starts: list[str], before_text: str) -> tuple[str, str]:
        """Find the reasoning's opening and closing markers where the template writes no reasoning in the history.

        Many such templates still open it in the prompt, or write an empty block.
        """
        source = "".join(self.template.sources.values())
        for start in starts:
            if block := re.match(rf"\s*((?:{TAG})\w*\n?)(\n?)\s*((?:{TAG})\s*)", start):
                return block[1], block[2] + block[3]
        for start in (*starts, *before_text.split("</")[:-1]):
            if (tag := re.fullmatch(rf"\s*({TAG})\n?", start)) and closer_of(tag[1]) in source:
                return tag[0], closer_of(tag[1])
        return "", ""

    def _expect_known(self, prompts: list[str], reasoning: ReasoningFormat | None, opening: str) -> None:
        """Raise FormatUnknown if a prompt prefills the model's turn with markup whose meaning is unknown."""
        known = "".join(((reasoning.open + reasoning.close) if reasoning else "", self._empty, opening))
        for rest in (prompt[len(self._role) :] for prompt in prompts):
            if not all(piece in known for piece in re.findall(rf"{TAG}|\w+", rest)):
                raise FormatUnknown(f"its prompt ends in {rest[-80:]!r}, and no finished turn begins so")

    def _ending(self, rest: str, going_on: str, ends: Collection[str]) -> tuple[str, str]:
        """The markup before the token that ends a turn, and that token. Some formats end with the next role's token."""
        following = going_on.partition(NEXT)[0]
        shared = shared_start(rest, following).rstrip()
        last = [token for token in self._added if self.tokenizer.is_special[token] and shared.endswith(token)]
        # Phi's template ends each turn with a token of its own, and only the whole text with the end token.
        is_only_last = not any(end in following for end in ends)
        for text, tokens in ((shared, last if is_only_last else ()), (rest, ends), (following, ends)):
            if found := sorted((text.index(end), end) for end in tokens if end in text):
                return self._at_first_end(text[: found[0][0]], found[0][1])
        raise FormatUnknown("the template ends a turn with none of the tokenizer's special tokens")

    def _at_first_end(self, closing: str, end: str) -> tuple[str, str]:
        """If two special tokens end every turn and appear nowhere else, take the first.

        A server may stop at it by name.
        """
        token = closing.strip()
        turns = filter(None, (self._thoughtful(), self._samples.turn("", [CALL])))
        if self.tokenizer.is_special.get(token) and {one.removeprefix(self._role).count(token) for one in turns} == {1}:
            return closing.partition(token)[0], token
        return closing, end

    def _calls(self, text: TextFormat, reasoning: ReasoningFormat | None, end: str) -> tuple[CallFormat, TextFormat]:
        samples, one = self._samples, self._samples.turn("", [CALL])
        if CALL.name not in one or VALUE not in one:
            raise FormatUnknown(samples.refusal or "the template writes none")
        if not one.startswith(self._role) or end in one[len(self._role) :].partition(VALUE)[0]:
            raise FormatUnknown("a turn with one does not go on from where the prompt ends")
        skipped = _end_of_block(one[len(self._role) :].partition(CALL.name)[0], reasoning.close) if reasoning else 0
        self._before_calls = one[: len(self._role) + skipped]
        if reasoning and skipped and not reasoning.close[-1].isspace():  # Then the line breaks are the calls' own.
            self._before_calls = self._before_calls.rstrip()
        start, _, rest = one.removeprefix(self._before_calls).partition(VALUE)
        after, call_end = self._ending(
            rest, samples.turn("", [CALL], goes_on=True).partition(VALUE)[2], {*self.ends, end}
        )
        body = start + VALUE + after
        self._delimiter = next(iter(re.findall(rf"{TAG}|\S", after)), "\0")
        head, tail = (
            part.replace("$", "$$") for part in (body.partition(CALL.name)[0], after.partition(self._delimiter)[2])
        )
        both = samples.turn(TEXT, [CALL]).removeprefix(self._role).removeprefix(self._empty).partition(call_end)[0]
        opening, said, closing = both.partition(TEXT)
        # Some templates write text beside a call as reasoning.
        has_text = (
            bool(said) and closing.endswith(body.lstrip()) and not (reasoning and reasoning.open.strip() in opening)
        )
        if has_text:
            text = TextFormat(
                text.open, text.close, opening, closing.removesuffix(body if closing.endswith(body) else body.lstrip())
            )
        is_parallel = (
            OTHER_CALL.name in samples.turn("", [CALL, OTHER_CALL]).removeprefix(self._role).partition(call_end)[0]
        )
        own_end = None if call_end == end else call_end
        return CallFormat(
            f"{head}$name$arguments{tail}", end=own_end, parallel=is_parallel, text_before=has_text, text_after=False
        ), text


def _end_of_block(text: str, closing: str) -> int:
    """Where a leading empty reasoning block ends in `text`, or 0. `closing` is the markup after reasoning."""
    closer = re.match(rf"\s*({TAG})", closing)
    found = closer and re.match(rf"(?:(?!ZQ|zq).)*?{re.escape(closer[1])}\s*", text, re.S)
    return found.end() if found else 0


def _shared_end(one: str, other: str) -> str:
    return next(one[at:] for at in range(max(0, len(one) - len(other)), len(one) + 1) if other.endswith(one[at:]))
