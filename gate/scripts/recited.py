"""Compares a reply with a puppet's scripted output (a `Recital`), under a token limit."""

from collections.abc import Iterator
from itertools import groupby, takewhile

from ...puppet import Recital
from ...validator.protocol import Choice
from .comparison import Mismatch, compare, compare_key_order, is_subsequence
from .losses import describe, losses
from .written import Span, Written


def compare_recital(
    recital: Recital, limit: int, got: Choice, *, is_parsed: bool = True, shows_reasoning: bool = True
) -> list[Mismatch]:
    """Compare a reply with the scripted output, as strictly as the script demands.

    Without `is_parsed`, the route has no parser, so the text may begin and end with the family's markup. Without
    `shows_reasoning`, the server was free to leave the reasoning out.
    """
    found = [one for one in _exactly(recital, limit, got, is_parsed) if shows_reasoning or one.part != "reasoning"]
    if recital.demand == "exact" or all(one.part == "finish" for one in found):
        return found
    # A server that hides reasoning may also hide whatever it mistook for reasoning.
    is_judged = recital.demand == "no-loss" and (shows_reasoning or not recital.spells_markers)
    lost = losses(recital.reply, got, is_marked=not recital.spells_markers, shows_reasoning=shows_reasoning)
    differs = Mismatch("reading-differs", "reply", describe(recital.reply), describe(got))
    return [*(one for one in found if one.part == "finish"), *((list(lost) if is_judged else []) or [differs])]


def _exactly(recital: Recital, limit: int, got: Choice, is_parsed: bool) -> list[Mismatch]:
    length = len(recital.steps)
    # Where only the end token meets the limit, servers differ on whether the reply is whole.
    is_cut = limit < length or (limit <= length + 1 and got.finish not in ("stop", "tool_calls"))
    if not recital.has_known_cuts:
        if is_cut:
            return compare(Written((), is_cut=True), Choice(finish=got.finish))
        return compare(Written.of(recital.reply), got)
    written = written_up_to(recital, limit if is_cut else None)
    if is_parsed:
        return [*compare(written, got), *compare_key_order(written, got)]
    return min((compare(written, reading) for reading in _without_markup(written, got)), key=len)


def compare_usage(recital: Recital, limit: int, spent: int, choices: int = 1) -> list[Mismatch]:
    """Compare the reported output tokens with the script's length. The end token may be counted or not."""
    length = len(recital.steps)
    least, most = (limit, limit) if limit < length else (length, length + 1)
    nearest = min(max(spent, least * choices), most * choices)
    return [] if spent == nearest else [Mismatch("output-changed", "usage", nearest, spent)]


def written_up_to(recital: Recital, limit: int | None) -> Written:
    """What the puppet has written when `limit` cuts it off, or with None when it ends by itself."""
    said = recital.steps[:limit]
    spans = tuple(
        Span("markup" if kind == "marker" else kind, b"".join(s.token for s in run).decode(errors="ignore"), call)
        for (kind, call), run in groupby(said, lambda step: (step.kind, step.call))
    )
    begun = len({span.call for span in spans} - {None})
    goes_on = any(step.kind in ("marker", "call") for step in recital.steps[len(said) :][:1])
    return Written(spans, recital.reply.calls[:begun], is_cut=limit is not None, ends_inside_markup=goes_on)


def _without_markup(written: Written, got: Choice) -> Iterator[Choice]:
    """Yield the reply with each possible prefix and suffix of markup removed, the longest first.

    Any of the markup may be missing already, since special tokens are not decoded.
    """
    opening = "".join(span.text for span in takewhile(_is_markup, written.spans))
    closing = "".join(span.text[::-1] for span in takewhile(_is_markup, reversed(written.spans)))
    for text in _without_start(got.text, opening):
        yield from (got.with_text(rest[::-1]) for rest in _without_start(text[::-1], closing))


def _without_start(text: str, markup: str) -> Iterator[str]:
    sizes = range(min(len(markup), len(text)), -1, -1)
    return (text[size:] for size in sizes if is_subsequence(text[:size], markup))


def _is_markup(span: Span) -> bool:
    return span.part == "markup"
