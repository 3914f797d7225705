"""Chooses the token limits at which to cut a scripted output. One limit stands for all that test the same state."""

import re
from collections.abc import Iterable

from ...puppet import Recital, Step

_WORD = re.compile(rb" [A-Za-z]+")
_LETTERS = re.compile(rb" ?[A-Za-z_]+")
_HELD_BACK = re.compile(rb"[<\[\\\x80-\xff]")
"""What may begin a marker, an escape or a character of several bytes."""


def close_cuts(recital: Recital) -> list[int]:
    """Every token limit, except those in the middle of a run of plain words."""
    tokens, length = recital.tokens, len(recital.steps)
    return [
        limit
        for limit in range(1, length + 1)
        if not (1 < limit < length - 1 and all(map(_WORD.fullmatch, tokens[limit - 2 : limit + 1])))
    ]


def distinct_cuts(recital: Recital, earlier: Iterable[Recital]) -> list[int]:
    """A subset of `close_cuts`: each part's edges, one inside it, and after each kind of token not in `earlier`."""
    seen = {_kind(step) for other in earlier for step in other.steps}
    limits: dict[object, int] = {}
    for limit in close_cuts(recital):
        step = recital.steps[limit - 1]
        is_special = _is_at_an_edge(recital, limit) or _kind(step) not in seen
        limits.setdefault(limit if is_special else (step.kind, step.call), limit)
    return list(limits.values())


def _kind(step: Step) -> object:
    return step.kind, step.call, _LETTERS.sub(b"a", step.token)


def _is_at_an_edge(recital: Recital, limit: int) -> bool:
    if not 1 < limit < len(recital.steps) - 1:
        return True
    before, last, following = around = recital.steps[limit - 2 : limit + 1]
    is_inside = len({(step.kind, step.call) for step in around}) == 1
    is_held = _HELD_BACK.search(before.token + last.token)
    return bool(is_held or not is_inside or last.ends_arguments or following.ends_arguments)
