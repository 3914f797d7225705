"""Turns a script into a `Recital`: the model's scripted output, token by token, and the reply that it parses to."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Literal

from ..specs import Family
from ..validator.protocol import Choice, Part
from .arguments import as_json
from .pen import Pen, UnsayableError
from .pieces import halves, split_characters
from .script import Demand, Script
from .slips import SLIPS, Draft

_OWN_PEN = Pen()
_PLACEHOLDER = re.compile(r"\$\{(half_)?((?:call|reasoning)_(?:open|close))\}")
_TEN_KILOBYTES = "\n".join(f"{line} {'-' * 156}" for line in range(10, 74))
"""About 10 KB of text that takes few tokens in any vocabulary."""


@dataclass(frozen=True)
class Step:
    """One token. A `marker` is any markup outside a call, white space included, and adds nothing to the reply."""

    token: bytes
    kind: Literal["reasoning", "text", "call", "marker"]
    call: int | None = None
    """Which of the reply's calls the token is part of."""
    ends_arguments: bool = False
    """Whether this token completes the call's name and arguments, so that only closing markup may follow."""


@dataclass(frozen=True)
class Recital:
    cue: str
    """The text that triggers this output when it is in the last user message."""
    steps: tuple[Step, ...]
    end: str
    """The token after the last step, which ends the turn. Most servers count it in the usage."""
    reply: Choice
    """The reply that a server should make of the output. Its calls have no ids."""
    has_known_cuts: bool = True
    """Whether the correct reply is known for truncated output too, and not only for the complete one."""
    demand: Demand = "exact"
    spells_markers: bool = False
    """Whether its markers are not their usual single tokens, so that a server may take them for text."""

    @property
    def tokens(self) -> tuple[bytes, ...]:
        return tuple(step.token for step in self.steps)

    @property
    def with_end(self) -> tuple[bytes, ...]:
        return *self.tokens, self.end.encode()


def recital(family: Family, script: Script, pen: Pen = _OWN_PEN) -> Recital | None:
    """Write a script in a family's format.

    None if the family cannot express it, such as reasoning where it has none.
    """
    if script.families and family.name not in script.families:
        return None
    try:
        parts = script.parts if script.tokens else tuple(_filled(part, family) for part in script.parts)
        reply = Choice(parts, "tool_calls" if any(part.kind == "call" for part in parts) else "stop")
        end = (family.calls.end if parts and parts[-1].kind == "call" else None) or family.end
        if script.tokens:
            tokens = tuple(token for piece in script.tokens for token in pen.spell(piece))
            return replace(_raw(script.cue, tokens, reply, family, end), demand=script.demand)
        steps = tuple(_Writer(family, script, pen).steps(parts))
    except UnsayableError:
        return None
    spells_markers = bool(script.join) or "markers" in script.split
    return Recital(script.cue, steps, end, reply, not (script.slip or script.join), script.demand, spells_markers)


def _raw(cue: str, tokens: tuple[bytes, ...], reply: Choice, family: Family, end: str) -> Recital:
    """Build a recital from literal tokens, matching them to the expected reasoning and text to classify each."""
    if (last := tokens[-1].decode(errors="replace")) in family.ends:
        tokens, end = tokens[:-1], last
    reasoning, text = reply.reasoning.encode(), reply.text.encode()
    steps: list[Step] = []
    for token in tokens:
        if reasoning.startswith(token):
            steps.append(Step(token, "reasoning"))
            reasoning = reasoning.removeprefix(token)
        elif not reasoning and text.startswith(token):
            steps.append(Step(token, "text"))
            text = text.removeprefix(token)
        else:
            steps.append(Step(token, "marker"))
    return Recital(cue, tuple(steps), end, reply, has_known_cuts=not (reasoning or text or reply.calls))


def _filled(part: Part, family: Family) -> Part:
    """Replace placeholders such as ${call_open} with the family's markers."""

    def marker(match: re.Match[str]) -> str:
        calls, reasoning = family.calls, family.reasoning
        markup = {
            "call_open": calls.open + calls.call.partition("$")[0],
            "call_close": calls.call.partition("$arguments")[2] + calls.close,
            "reasoning_open": reasoning.open if reasoning else "",
            "reasoning_close": reasoning.close if reasoning else "",
        }[match[2]]
        if not (found := family.split_at_markers(markup)[1::2]):
            raise UnsayableError
        return found[0][: len(found[0]) * 2 // 3] if match[1] else found[0]

    def escaped(text: str) -> str:
        return as_json(text)[1:-1] if part.kind == "call" else text

    def fill(text: str) -> str:
        text = text.replace("${ten_kilobytes}", escaped(_TEN_KILOBYTES))
        return _PLACEHOLDER.sub(lambda match: escaped(marker(match)), text)

    pieces = (fill(piece.decode(errors="surrogateescape")).encode(errors="surrogateescape") for piece in part.pieces)
    return replace(part, text=fill(part.text), pieces=tuple(pieces))


@dataclass(frozen=True)
class _Writer:
    family: Family
    script: Script
    pen: Pen

    def steps(self, parts: tuple[Part, ...]) -> Iterator[Step]:
        steps = self._slipped(parts) if self.script.slip else list(self._whole_steps(parts))
        for step in self._joined(steps) if self.script.join else steps:
            *first, last = (token for piece in self._split(step.token) for token in self.pen.spell(piece))
            yield from (replace(step, token=token, ends_arguments=False) for token in first)
            yield replace(step, token=last)

    def _slipped(self, parts: tuple[Part, ...]) -> list[Step]:
        """The tokens with the script's slip applied.

        All count as markup, since the server decides how to parse them.
        """
        raw = {"reasoning": "", "text": "", "call": ""}
        for kind, steps in self._stretches(parts):
            raw["call" if raw["call"] else kind] += b"".join(step.token for step in steps).decode()
        last_call = next((part for part in reversed(parts) if part.kind == "call"), Part("call", ""))
        draft = Draft(raw["reasoning"], raw["text"], raw["call"], self.family, last_call)
        if (slipped := SLIPS[self.script.slip or ""](draft).raw) == draft.raw:
            raise UnsayableError
        return list(self._markup(slipped))

    def _joined(self, steps: list[Step]) -> list[Step]:
        """Merge tokens as the script's `join` asks. Only a vocabulary that was built for the scripts has the result."""
        markers = {token.encode() for token in self.family.tokens}
        is_markup = [self.script.join == "all" or step.kind == "marker" or step.token in markers for step in steps]
        tokens: list[bytes] = []
        for at, step in enumerate(steps):
            tokens.append((tokens.pop() if at and (is_markup[at - 1] or is_markup[at]) else b"") + step.token)
        is_special = any(step.token.decode(errors="replace") in self.family.special for step in steps)
        if is_special or len(tokens) == len(steps) or any(self.pen.spell(token) != [token] for token in tokens):
            raise UnsayableError
        return [Step(token, "marker") for token in tokens]

    def _whole_steps(self, parts: tuple[Part, ...]) -> Iterator[Step]:
        return (step for _, steps in self._stretches(parts) for step in steps)

    def _stretches(self, parts: tuple[Part, ...]) -> Iterator[tuple[str, Iterator[Step]]]:
        """The reasoning, and each run of text or of calls, with its markup."""
        thought = parts[0] if parts and parts[0].kind == "reasoning" else None
        yield "reasoning", self._reasoning(thought)
        runs = [list(run) for _, run in groupby(parts[1:] if thought else parts, lambda part: part.kind)]
        if not self.family.calls.parallel and sum(part.kind == "call" for part in parts) > 1:
            raise UnsayableError
        if self.family.text.always and runs and runs[0][0].kind == "call":
            runs.insert(0, [Part("text", "")])
        calls_so_far = 0
        for run in runs:
            if run[0].kind == "call":
                yield "call", self._calls(run, calls_so_far)
                calls_so_far += len(run)
            else:
                yield "text", self._text(run, after_calls=calls_so_far > 0, before_calls=run is not runs[-1])

    def _tokens(self, part: Part) -> list[bytes]:
        return list(part.pieces) or self.pen.split(part.text)

    def _reasoning(self, thought: Part | None) -> Iterator[Step]:
        form = self.family.reasoning
        if form is None and thought:
            raise UnsayableError
        if form is None or not (thought or form.always or form.opened_by_prompt):
            return
        tokens = self._tokens(thought) if thought else []
        if not tokens and form.empty is not None:
            yield from self._markup(form.empty)
            return
        yield from self._markup("" if form.opened_by_prompt else form.open)
        yield from (Step(token, "reasoning") for token in tokens)
        yield from self._markup(form.close)

    def _text(self, run: list[Part], *, after_calls: bool, before_calls: bool) -> Iterator[Step]:
        form, calls = self.family.text, self.family.calls
        if (before_calls and not calls.text_before) or (after_calls and not calls.text_after):
            raise UnsayableError
        opening = form.open_after_calls if after_calls else form.open_before_calls if before_calls else form.open
        yield from self._markup(opening)
        yield from (Step(token, "text") for part in run for token in self._tokens(part))
        yield from self._markup(form.close_before_calls if before_calls else form.close)

    def _calls(self, calls: list[Part], first: int) -> Iterator[Step]:
        form, written = self.family.calls, self.pen.calls(calls, first, self.script, self.family)
        for index, (call, (body, tail)) in enumerate(zip(calls, written, strict=True), first):
            yield from self._markup(form.open if index == first else form.separator)
            missing = len(body.encode())
            for token in self._call_tokens(call, body, tail):
                yield Step(token, "call", index, ends_arguments=0 < missing <= len(token))
                missing -= len(token)
        yield from self._markup(form.close)

    def _call_tokens(self, call: Part, body: str, tail: str) -> list[bytes]:
        """Tokenize a call. A marker quoted in an argument is plain text, but the delimiters of a value are markup."""
        split_at_markers = self.family.split_at_markers
        quoted, tokens, plain = set(split_at_markers(call.arguments)[1::2]), list[bytes](), ""
        head, name, arguments = body.partition(call.name)
        for text, as_text in ((head + name, set[str]()), (arguments, quoted), (tail, set[str]())):
            for place, piece in enumerate(split_at_markers(text)):
                if place % 2 and piece not in as_text:
                    tokens += [*self.pen.split(plain), piece.encode()]
                    plain = ""
                else:
                    plain += piece
        return tokens + self.pen.split(plain)

    def _markup(self, text: str) -> Iterator[Step]:
        return (Step(token, "marker") for token in markup_tokens(text, self.family, self.pen))

    def _split(self, token: bytes) -> list[bytes]:
        text, wanted = token.decode(errors="replace"), self.script.split
        if text in self.family.special and "markers" in wanted:  # Spelt out, it is text and no longer markup.
            raise UnsayableError
        if text in self.family.tokens:
            return halves(token) if "markers" in wanted else [token]
        return split_characters(token) if "characters" in wanted else [token]


def markup_tokens(text: str, family: Family, pen: Pen = _OWN_PEN) -> list[bytes]:
    """Tokenize markup, with each marker as one token."""
    pieces = enumerate(family.split_at_markers(text))
    return [token for place, piece in pieces for token in ([piece.encode()] if place % 2 else pen.split(piece))]
