"""Finds fixed markers in a text that may end in the middle of one."""

import re
from collections.abc import Callable
from functools import cache
from itertools import groupby

from .calls import CALL_KEYS
from .cursor import Cursor, Ending, RanOut
from .formats import formats

_SIGN = re.compile(r"[<\[{(]")


def may_hold_markup(text: str) -> bool:
    """A quick test that most texts fail."""
    return bool(_SIGN.search(text)) or text.lstrip().startswith(tuple(form.open for form in formats().reasoning))


@cache
def call_openers() -> tuple[str, ...]:
    """What a marked call can begin with in the middle of a text."""
    known = formats()
    openers = [*(form.head.opener for form in known.calls), *(section.open.opener for section in known.sections)]
    return tuple(dict.fromkeys(opener for opener in openers if opener.startswith(("<", "["))))


@cache
def _all_openers() -> tuple[tuple[str, ...], frozenset[str], int]:
    known = formats()
    framing = (pattern.opener for pattern in known.framing)
    openers = (*call_openers(), *framing, *known.ends, *known.reasoning_closers, *known.results)
    starts = frozenset(opener[:length] for opener in openers for length in range(1, len(opener)))
    return openers, starts, max(map(len, openers))


def may_be_a_marker(text: str, at: int) -> bool:
    openers, starts, longest = _all_openers()
    return text.startswith(openers, at) or text[at : at + longest] in starts


def marker_at(cursor: Cursor, at: int, markers: tuple[str, ...]) -> str | None:
    """Which of `markers` stands at `at`. The cursor is left behind it."""
    for marker in markers:
        ahead = cursor.text[at : at + len(marker)]
        if ahead == marker:
            cursor.at = at + len(marker)
            return marker
        if cursor.ending is Ending.OPEN and marker.startswith(ahead):
            raise RanOut
    return None


@cache
def any_of(markers: tuple[str, ...]) -> re.Pattern[str]:
    """One that follows a backtick is only being named."""
    return re.compile("|".join(f"{re.escape(marker)}(?<!`{re.escape(marker)})" for marker in markers))


def begun_length(text: str, markers: tuple[str, ...]) -> int:
    """How much of the end of `text` could be the start of a marker."""
    tail = text[-max(map(len, markers)) :]
    return next((len(tail) - at for at in range(len(tail)) if any(m.startswith(tail[at:]) for m in markers)), 0)


@cache
def all_markers() -> tuple[str, ...]:
    """Every token of markup that is not also an ordinary word."""
    return tuple(token for token in formats().tokens if token.startswith(("<", "[", "◁")))


def holds_any(markers: tuple[str, ...]) -> Callable[[str], bool]:
    """A test for long texts. It looks for each first character by itself, which is far faster than one pattern."""
    groups = groupby(sorted(markers), key=lambda marker: marker[0])
    searches = [(first, re.compile("|".join(map(re.escape, group))).search) for first, group in groups]
    return lambda text: any(first in text and search(text) for first, search in searches)


@cache
def markup_words() -> frozenset[str]:
    return CALL_KEYS.union(*(re.findall(r"\w+", token) for token in formats().tokens))
