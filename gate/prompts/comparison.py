"""Finds what became of each part of a request in a prompt, whatever the layout around it."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

_CONTEXT = 30
_PIECE = re.compile(r"\w+|\s+|.", re.S)

Reference = Sequence[str]
"""The prompts that the template gives, the likeliest first."""


@dataclass(frozen=True)
class Difference:
    """One way in which a prompt is wrong. `expected` is an excerpt of the template's, `got` of the server's."""

    rule: str
    case: str
    part: str
    expected: str
    got: str
    clues: Sequence[str] = ()
    """Words that locate it in the two prompts. Without any, it is about all that differs."""


def missing_or_changed(
    texts: Mapping[str, str], reference: Reference, got: str, *, is_text: bool
) -> Iterator[Difference]:
    """Find the `texts` that the server's prompt lost, repeated or changed.

    A text may be missing if any reference prompt drops it. Without `is_text`, only losses are reported.
    """
    for part, text in texts.items():
        wanted, found = [_occurrences(text, one) for one in reference], _occurrences(text, got)
        if not all(wanted):
            continue
        place, clues = wanted[0][0].span(), _ends(text)
        if not found:
            is_partly_there = is_text and any(word in got for word in _ends(text))
            case = "partly" if is_partly_there else "default"
            yield Difference("prompt-lost", case, part, *snippets(reference[0], got, place), clues)
        elif is_text and len(found) > max(map(len, wanted)):
            start, stop = found[0].start(), found[-1].end()
            twice = got[start:stop] if stop - start < 4 * len(text) else f"{found[0][0]} … {found[-1][0]}"
            yield Difference("prompt-added", "default", part, wanted[0][0][0], twice, clues)
        elif is_text and (written := found[0][0]) not in (forms := {*_forms(text), *(one[0][0] for one in wanted)}):
            is_spacing = any(written.split() == form.split() for form in forms)
            case = "layout" if is_spacing else "default"
            yield Difference("prompt-changed", case, part, wanted[0][0][0], written, clues)


def out_of_order(orders: Mapping[str, Sequence[Sequence[str]]], reference: Reference, got: str) -> Iterator[Difference]:
    """Find the lists of words whose order in the server's prompt matches none of the reference prompts."""
    for part, runs in orders.items():
        for run in runs:
            words = [word for word in run if all(word in prompt for prompt in (got, *reference))]
            wanted = [sorted(words, key=prompt.index) for prompt in reference]
            if (found := sorted(words, key=got.index)) not in wanted:
                yield Difference("prompt-changed", "order", part, ", ".join(wanted[0]), ", ".join(found), words)


def snippets(expected: str, got: str, place: tuple[int, int] | None = None) -> tuple[str, str]:
    """Matching excerpts of `expected` and `got`, around `place` or else around the first difference."""
    ours, theirs = _PIECE.findall(expected), _PIECE.findall(got)
    changes = [
        (_length(ours[:start]), _length(ours[:stop]), _length(theirs[:their_start]), _length(theirs[:their_stop]))
        for kind, start, stop, their_start, their_stop in SequenceMatcher(None, ours, theirs, False).get_opcodes()
        if kind != "equal"
    ]
    near = [one for one in changes if place and one[0] <= place[1] and one[1] >= place[0]] or changes[:1]
    if not near:
        return expected[-2 * _CONTEXT :], got[-2 * _CONTEXT :]
    start, stop = near[0][0], near[-1][1]
    if place:  # One change may span far more than this place.
        start, stop = max(start, place[0] - _CONTEXT), min(stop, place[1] + _CONTEXT)
    return _around(expected, start, stop), _around(got, near[0][2], near[-1][3])


def _occurrences(text: str, prompt: str) -> list[re.Match[str]]:
    """Find `text` by its first and last words, whatever is between them.

    A single word matches in any case, since some templates write types in capitals.
    """
    first, last = map(re.escape, _ends(text))
    if first == last:
        return list(re.finditer(first, prompt, re.I))
    return list(re.finditer(rf"{first}(?:(?!{first}).){{0,{8 * len(text)}}}?{last}", prompt, re.S))


def _ends(text: str) -> tuple[str, str]:
    return text.split()[0], text.split()[-1]


def _forms(text: str) -> tuple[str, str]:
    """The text as it is, and as escaped inside a JSON string."""
    return text, json.dumps(text, ensure_ascii=False)[1:-1]


def _length(pieces: list[str]) -> int:
    return sum(map(len, pieces))


def _around(text: str, start: int, stop: int) -> str:
    start, stop = max(0, start - _CONTEXT), min(stop, start + 4 * _CONTEXT) + _CONTEXT
    return "…" * (start > 0) + text[start:stop] + "…" * (stop < len(text))
