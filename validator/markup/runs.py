"""A run of calls with nothing between them, and whether the model is making them or only showing them."""

import re
from dataclasses import dataclass, field

from .calls import CallReader, Group
from .cursor import Cursor, Ending, Mismatch, RanOut
from .formats import formats
from .markers import call_openers
from .offer import Offer
from .quoting import Context

_SENTENCE_GOES_ON = re.compile(r"""[.,:)"'`”]| +[a-z]""")


@dataclass
class Run:
    start: int
    end: int
    """How far the markup reaches, whole or not."""
    groups: list[tuple[Group, int]] = field(default_factory=list[tuple[Group, int]])
    """Each with its end."""
    is_broken: bool = False
    """It stops inside the arguments of a marked call, so what follows may be the rest of them."""

    @property
    def is_marked(self) -> bool:
        return all(group.is_marked for group, _ in self.groups)


def read_run(cursor: Cursor, start: int, offer: Offer, *, unmarked: bool, fenced: bool) -> Run:
    reader, text, run = CallReader(cursor, offer), cursor.text, Run(start, start)
    while True:
        cursor.at, cursor.has_read_a_value, has_marker = run.end, False, False
        try:
            if run.groups and unmarked and not cursor.accept(";"):
                cursor.accept(",")
            has_marker = text.startswith(call_openers(), cursor.skip_space())
            group = reader.group(unmarked=unmarked, fenced=fenced and unmarked)
        except (RanOut, Mismatch) as stop:
            if isinstance(stop, RanOut) and cursor.ending is Ending.OPEN:
                raise
            if cursor.has_read_a_value:
                run.end, run.is_broken = len(text) if isinstance(stop, RanOut) else cursor.at, has_marker
            return run
        run.end += len(text[run.end : cursor.at].rstrip())
        run.groups.append((group, run.end))
        unmarked = not group.is_marked


def is_shown(run: Run, cursor: Cursor, context: Context, offer: Offer) -> bool:
    """Whether the calls are there for a person to read. Without a marker, they must also end the reply."""
    text, end = cursor.text, run.groups[-1][1]
    if not run.is_marked:
        cursor.at = end
        rest, idle = text[cursor.skip_space() :].rstrip(), ("", ";", *formats().ends)
        if cursor.ending is Ending.OPEN and any(token.startswith(rest) for token in idle):
            raise RanOut
        if cursor.ending is not Ending.NATURAL or rest not in idle:
            return True
    return (
        bool(_SENTENCE_GOES_ON.match(text, end))
        or context.introduces_an_example(is_marked=run.is_marked)
        or offer.request.quotes(text[run.start : run.groups[0][1]])
    )
