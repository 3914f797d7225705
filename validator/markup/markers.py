"""Finds fixed markers in a text that may end in the middle of one."""

import re
from functools import cache

from ...specs import families
from .calls import CALL_KEYS
from .cursor import Cursor, Ending, RanOut
from .formats import formats
from .nested import ITEM
from .patterns import Pattern

_SIGN = re.compile(r"[<\[\]{(◁｜]")  # noqa: RUF001
_WHOLE_TOKEN = re.compile(r"[<\[\]◁].*[>\]▷=]")


def may_hold_markup(text: str) -> bool:
    """Whether `text` could contain markup. A cheap filter that rejects most texts."""
    return bool(_SIGN.search(text)) or text.lstrip().startswith(tuple(form.open for form in formats().reasoning))


@cache
def call_openers() -> tuple[str, ...]:
    """The markers that can open a call in the middle of a text."""
    known = formats()
    openers = [*(form.head.opener for form in known.calls), *(section.open.opener for section in known.sections)]
    return tuple(dict.fromkeys(opener for opener in openers if opener.startswith(("<", "[", "]"))))


@cache
def _all_openers() -> tuple[tuple[str, ...], frozenset[str], int]:
    known = formats()
    framing = (pattern.opener for pattern in known.framing)
    openers = (*call_openers(), *framing, *known.ends)
    starts = frozenset(opener[:length] for opener in openers for length in range(1, len(opener)))
    return openers, starts, max(map(len, openers))


def may_be_a_marker(text: str, at: int) -> bool:
    openers, starts, longest = _all_openers()
    return text.startswith(openers, at) or text[at : at + longest] in starts


def marker_at(cursor: Cursor, at: int, markers: tuple[str, ...]) -> str | None:
    """Return which of `markers` occurs at `at`, and move the cursor past it."""
    for marker in markers:
        ahead = cursor.text[at : at + len(marker)]
        if ahead == marker:
            cursor.at = at + len(marker)
            return marker
        if cursor.ending is Ending.OPEN and marker.startswith(ahead):
            raise RanOut
    return None


def pattern_at(cursor: Cursor, at: int, patterns: tuple[Pattern, ...]) -> Pattern | None:
    """As `marker_at`, for patterns."""
    for pattern in patterns:
        cursor.at = at
        try:
            if pattern.accept(cursor) is not None:
                return pattern
        except RanOut:
            if cursor.ending is Ending.OPEN:
                raise
    return None


@cache
def any_of(markers: tuple[str, ...]) -> re.Pattern[str]:
    """A regex for any of `markers`, except after a backtick, where a marker is only being mentioned."""
    return re.compile("|".join(f"{re.escape(marker)}(?<!`{re.escape(marker)})" for marker in markers))


def begun_length(text: str, markers: tuple[str, ...]) -> int:
    """How much of the end of `text` could be the start of a marker."""
    tail = text[-max(map(len, markers)) :]
    return next((len(tail) - at for at in range(len(tail)) if any(m.startswith(tail[at:]) for m in markers)), 0)


@cache
def all_markers() -> tuple[str, ...]:
    """Every token of markup that is not also an ordinary word."""
    return tuple(token for token in formats().tokens if token.startswith(("<", "[", "]", "◁")))


@cache
def markup_words() -> frozenset[str]:
    return CALL_KEYS.union([ITEM], *(re.findall(r"\w+", token) for token in formats().tokens))


@cache
def sure_ends() -> tuple[str, ...]:
    """The end tokens that have no other meaning, and so count anywhere in a text. Not `</s>`, which is also HTML."""
    known = formats()
    others = "".join(end for form in known.reasoning for end in form.close)
    patterns = (*known.framing, *(section.open for section in known.sections))
    others += "".join(literal for pattern in patterns for literal in pattern.literals)
    return tuple(end for end in known.ends if end not in others and not end.startswith("</"))


@cache
def stray_markers() -> tuple[re.Pattern[str], re.Pattern[str]]:
    """Two regexes for markers that should never be in a text: those that open a call or reasoning, and the rest.

    They cover the families' own tokens, and the delimiters of other models' calls and reasoning.
    """
    known = formats()
    of_sections = (literal for section in known.sections for pattern in section for literal in pattern.literals)
    of_reasoning = (token for form in known.reasoning for token in (form.open, *form.close))
    of_families = (token for family in families().values() for token in family.tokens)
    whole = filter(_WHOLE_TOKEN.fullmatch, {*of_sections, *of_reasoning, *call_openers()})
    tokens = {*whole, *of_families}.difference(known.ends)
    calls, thoughts = tokens.intersection(call_openers()), tokens.intersection(form.open for form in known.reasoning)
    # A parser that holds back the start of a marker may hand it over at the end.
    halves = (rf"{re.escape(opener[:-1])}\s*\Z" for opener in sorted(calls) if opener.endswith(">"))
    opening = [*map(re.escape, sorted(calls)), *halves, *(rf"\A\s*{re.escape(opener)}" for opener in sorted(thoughts))]
    return re.compile("|".join(opening)), re.compile("|".join(map(re.escape, sorted(tokens - calls - thoughts))))
