"""A recital: a script as one family says it, token by token, with the reply that a server should make of it."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from string import Template
from typing import Literal

from ..specs import Family
from ..validator.protocol import Choice, Part
from .arguments import as_json, write_arguments
from .pieces import halves, split_characters, words
from .script import Script

_PLACEHOLDER = re.compile(r"\$\{(half_)?((?:call|reasoning)_(?:open|close))\}")


@dataclass(frozen=True)
class Step:
    """One token. A `marker` is any markup outside a call, white space included, and adds nothing to the reply."""

    token: bytes
    kind: Literal["reasoning", "text", "call", "marker"]
    call: int | None = None
    """Which of the reply's calls the token is part of."""
    ends_arguments: bool = False
    """With this token the call's name and arguments are whole, and only its closing markup may follow."""


@dataclass(frozen=True)
class Recital:
    cue: str
    """Put it in the last user message."""
    steps: tuple[Step, ...]
    end: str
    """The token after the last step, which ends the turn. Most servers count it in the usage."""
    reply: Choice
    """Its calls have no ids."""
    has_known_cuts: bool = True
    """False for raw tokens of which only the whole reply is known."""

    @property
    def tokens(self) -> tuple[bytes, ...]:
        return tuple(step.token for step in self.steps)


class _UnsayableError(Exception):
    pass


def recital(family: Family, script: Script) -> Recital | None:
    """None where the family has no way to say the script, such as reasoning in a family without any."""
    if script.families and family.name not in script.families:
        return None
    try:
        parts = script.parts if script.tokens else tuple(_filled(part, family) for part in script.parts)
        reply = Choice(parts, "tool_calls" if any(part.kind == "call" for part in parts) else "stop")
        end = (family.calls.end if parts and parts[-1].kind == "call" else None) or family.end
        if script.tokens:
            return _raw(script.cue, script.tokens, reply, family, end)
        steps = tuple(piece for step in _steps(parts, family) for piece in _split(step, script, family))
    except _UnsayableError:
        return None
    return Recital(script.cue, steps, end, reply)


def _tokens(part: Part) -> list[bytes]:
    return list(part.pieces) or words(part.text)


def _raw(cue: str, tokens: tuple[bytes, ...], reply: Choice, family: Family, end: str) -> Recital:
    """Match the tokens with the expected reasoning and text, to learn what a cut leaves."""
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
    """Put the family's markers where the script has ${call_open} and its like."""

    def marker(match: re.Match[str]) -> str:
        calls, reasoning = family.calls, family.reasoning
        markup = {
            "call_open": calls.open + calls.call.partition("$")[0],
            "call_close": calls.call.partition("$arguments")[2] + calls.close,
            "reasoning_open": reasoning.open if reasoning else "",
            "reasoning_close": reasoning.close if reasoning else "",
        }[match[2]]
        if not (found := family.split_at_markers(markup)[1::2]):
            raise _UnsayableError
        return found[0][: len(found[0]) * 2 // 3] if match[1] else found[0]

    def fill(text: str) -> str:
        return _PLACEHOLDER.sub(
            lambda match: as_json(marker(match))[1:-1] if part.kind == "call" else marker(match), text
        )

    pieces = (fill(piece.decode(errors="surrogateescape")).encode(errors="surrogateescape") for piece in part.pieces)
    return replace(part, text=fill(part.text), pieces=tuple(pieces))


def _steps(parts: tuple[Part, ...], family: Family) -> Iterator[Step]:
    thought = parts[0] if parts and parts[0].kind == "reasoning" else None
    yield from _reasoning(thought, family)
    runs = [list(run) for _, run in groupby(parts[1:] if thought else parts, lambda part: part.kind)]
    if not family.calls.parallel and sum(part.kind == "call" for part in parts) > 1:
        raise _UnsayableError
    calls_so_far = 0
    for run in runs:
        if run[0].kind == "call":
            yield from _calls(run, calls_so_far, family)
            calls_so_far += len(run)
        else:
            tokens = [token for part in run for token in _tokens(part)]
            yield from _text(tokens, family, after_calls=calls_so_far > 0, before_calls=run is not runs[-1])


def _reasoning(thought: Part | None, family: Family) -> Iterator[Step]:
    form = family.reasoning
    if form is None and thought:
        raise _UnsayableError
    if form is None or not (thought or form.always or form.opened_by_prompt):
        return
    tokens = _tokens(thought) if thought else []
    if not tokens and form.empty is not None:
        yield from _markup(form.empty, family)
        return
    yield from _markup("" if form.opened_by_prompt else form.open, family)
    yield from (Step(token, "reasoning") for token in tokens)
    yield from _markup(form.close, family)


def _text(tokens: list[bytes], family: Family, *, after_calls: bool, before_calls: bool) -> Iterator[Step]:
    if (before_calls and not family.calls.text_before) or (after_calls and not family.calls.text_after):
        raise _UnsayableError
    form = family.text
    opening = form.open_after_calls if after_calls else form.open_before_calls if before_calls else form.open
    yield from _markup(opening, family)
    yield from (Step(token, "text") for token in tokens)
    yield from _markup(form.close_before_calls if before_calls else "", family)


def _calls(calls: list[Part], first: int, family: Family) -> Iterator[Step]:
    form = family.calls
    for index, call in enumerate(calls, first):
        yield from _markup(form.open if index == first else form.separator, family)
        arguments = write_arguments(form, json.loads(call.arguments))
        if arguments is None:
            raise _UnsayableError
        head, tail = (Template(half).substitute(name=call.name, index=index) for half in form.call.split("$arguments"))
        # A marker that an argument quotes is plain text, but the quotes and tags around a value are markup.
        quoted = set(family.split_at_markers(call.arguments)[1::2])
        tokens = _call_tokens(head, arguments, tail, quoted, family)
        missing = len((head + arguments).encode())
        for token in tokens:
            yield Step(token, "call", index, ends_arguments=0 < missing <= len(token))
            missing -= len(token)
    yield from _markup(form.close, family)


def _call_tokens(head: str, arguments: str, tail: str, quoted: set[str], family: Family) -> list[bytes]:
    tokens: list[bytes] = []
    plain = ""
    for text, as_text in ((head, set[str]()), (arguments, quoted), (tail, set[str]())):
        for place, piece in enumerate(family.split_at_markers(text)):
            if place % 2 and piece not in as_text:
                tokens += [*words(plain), piece.encode()]
                plain = ""
            else:
                plain += piece
    return tokens + words(plain)


def _markup(text: str, family: Family) -> Iterator[Step]:
    for place, piece in enumerate(family.split_at_markers(text)):
        yield from (Step(token, "marker") for token in ([piece.encode()] if place % 2 else words(piece)))


def _split(step: Step, script: Script, family: Family) -> list[Step]:
    tokens = [step.token]
    text = step.token.decode(errors="replace")
    if text in family.special:
        if "markers" in script.split:  # Spelt out, a special token is text and no longer markup.
            raise _UnsayableError
    elif text in family.markers:
        if "markers" in script.split:
            tokens = halves(step.token)
    elif "characters" in script.split:
        tokens = split_characters(step.token)
    return [
        *(replace(step, token=token, ends_arguments=False) for token in tokens[:-1]),
        replace(step, token=tokens[-1]),
    ]
