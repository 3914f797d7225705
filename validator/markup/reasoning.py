"""Detects whether a text begins with reasoning."""

import re
from typing import NamedTuple

from ..protocol import ParsedRequest
from .cursor import Cursor, Ending, RanOut
from .formats import formats
from .markers import any_of, marker_at
from .quoting import Context

_PATIENCE = 1000  # Characters to hold back when only the user's setting says that the text is reasoning.


class Opening(NamedTuple):
    """The start of reasoning: its opening marker if any, its position, and the markers that can close it."""

    marker: str
    at: int
    closers: tuple[str, ...]


def marked_opening(cursor: Cursor, start: int, request: ParsedRequest) -> Opening | None:
    """Find an opening marker at `start`. One that the request mentions is ignored: that client parses it itself."""
    for form in formats().reasoning:
        if form.marked and marker_at(cursor, start, (form.open,)):
            return None if request.quotes(form.open) else Opening(form.open, cursor.at, form.close)
    return None


def unmarked_opening(cursor: Cursor, start: int, request: ParsedRequest, *, is_stated: bool | None) -> Opening | None:
    """Detect reasoning whose opening marker was in the prompt, or was stripped by the server.

    `is_stated` is True if the user has said that the prompt opens reasoning, and None if the server has sent reasoning
    itself. Unless it is True, the text is held until its closing marker, which is the only evidence.
    """
    text, is_open, known = cursor.text, cursor.ending is Ending.OPEN, formats()
    is_seen = is_stated is False and bare_closer(request.first_answer, request)
    is_expected = is_stated or is_seen or marker_at(cursor, start, known.late_closers)
    opening = Opening("", start, known.late_closers) if is_expected else None
    for form in known.reasoning:
        if not form.marked and marker_at(cursor, start, (form.open,)):
            if cursor.at == len(text) and is_open:
                raise RanOut
            if text[cursor.at : cursor.at + 1].isupper():
                opening, is_stated = Opening(form.open, cursor.at, form.close), False
    if opening is None:
        return None
    closer = any_of(opening.closers).search(text, opening.at)
    if closer and not (is_open and closer.end() == len(text)):
        return opening if is_stated or not _is_only_named(closer, start, request) else None
    if is_open and not (is_stated and len(text) - start >= _PATIENCE):
        raise RanOut
    return opening if is_stated and cursor.ending is not Ending.NATURAL else None


def bare_closer(text: str, request: ParsedRequest) -> str | None:
    """The marker with which a text seems to end reasoning that it never opened."""
    closer = any_of(formats().late_closers).search(text)
    return closer[0] if closer and not _is_only_named(closer, 0, request) else None


def _is_only_named(closer: re.Match[str], start: int, request: ParsedRequest) -> bool:
    before, context = closer.string[start : closer.start()], Context()
    context.add(before)
    after = closer.string[closer.end() : closer.end() + 1]
    is_in_a_sentence = before.endswith((" ", '"', "'", "(")) and after not in ("", "\n")
    has_opener = any(form.marked and form.open in before for form in formats().reasoning)
    return is_in_a_sentence or has_opener or context.is_in_code or request.quotes(closer[0])
