"""A run of calls with nothing between them, and whether the model is making them or only showing them."""

import re
from dataclasses import dataclass, field

from .calls import CallReader, Group
from .cursor import Cursor, Ending, Mismatch, RanOut
from .examples import WORDS_AFTER, explains_an_example
from .formats import formats
from .markers import call_openers, marker_at
from .offer import Offer
from .quoting import Context

_SENTENCE_GOES_ON = re.compile(r"""[.,:)"'`”*|]| +[a-z|(→—-]""")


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
    cursor.at = end
    after = cursor.skip_space()
    if not run.is_marked:
        marker_at(cursor, after, (";", *formats().ends, *formats().section_closers))
        if cursor.skip_space() < len(text) or cursor.ending is Ending.CUT:
            return True
    words = text[after : after + WORDS_AFTER]
    if cursor.ending is Ending.OPEN and (not run.is_marked or (words[:1].isalpha() and len(words) < WORDS_AFTER)):
        raise RanOut
    return (
        bool(_SENTENCE_GOES_ON.match(text, end))
        or explains_an_example(words)
        or context.introduces_an_example(is_marked=run.is_marked)
        or offer.request.quotes(text[run.start : run.groups[0][1]])
    )
