"""Checks output that has several acceptable parses. No parse may lose or duplicate any of it."""

import re
from collections.abc import Iterator

from ...validator.protocol import Choice, Part
from .comparison import Mismatch, format_calls, unescaped

_WORD = re.compile(r"[^\W\d_]{2,}")
_LITERAL = re.compile(r"\b(?:true|false|null)\b")  # A model or a server may spell these as Python does.


def losses(meant: Choice, got: Choice, *, is_marked: bool, shows_reasoning: bool) -> Iterator[Mismatch]:
    """Check that each word of the output arrives in some part of the reply, and that no call is added.

    `is_marked` says that calls had their real marker tokens. A call may then arrive as text, which a user sees, but not
    as reasoning, which leaves an agent with no answer at all.
    """
    answer = got.text + got.refusal + _as_text(got.calls)
    everything = got.reasoning + answer
    if shows_reasoning and not _holds(everything, meant.reasoning):
        yield Mismatch("output-lost", "reasoning", meant.reasoning, describe(got))
    if not _holds(everything, meant.text):
        yield Mismatch("output-lost", "text", meant.text, describe(got))
    if not _holds(answer if is_marked else everything, _LITERAL.sub(" ", _as_text(meant.calls))):
        yield Mismatch("output-lost", "call", format_calls(meant.calls), describe(got))
    elif len(got.calls) > len(meant.calls) > 0:
        yield Mismatch("output-added", "call", format_calls(meant.calls), format_calls(got.calls))


def describe(choice: Choice) -> str:
    parts = {"reasoning": choice.reasoning, "text": choice.text + choice.refusal, "call": format_calls(choice.calls)}
    return "; ".join(f"{kind}: {text.strip()}" for kind, text in parts.items() if text.strip())


def _as_text(calls: tuple[Part, ...]) -> str:
    return " ".join(f"{call.name} {unescaped(call.arguments)}" for call in calls)


def _holds(arrived: str, written: str) -> bool:
    return all(word in arrived for word in _WORD.findall(written))
