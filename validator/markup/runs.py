"""Reads a run of consecutive calls, and decides whether it ends the turn."""

from dataclasses import dataclass, field

from .calls import CallReader, Group
from .cursor import Cursor, Ending, Mismatch, RanOut
from .formats import candidates, formats
from .markers import call_openers, marker_at, may_be_a_marker
from .offer import Offer


@dataclass
class Run:
    start: int
    end: int
    """Where the markup ends, whether or not it is complete."""
    groups: list[tuple[Group, int]] = field(default_factory=list[tuple[Group, int]])
    """Each group of calls, with the position where it ends."""
    is_broken: bool = False
    """It stops inside the arguments of a marked call, so what follows may be the rest of them."""
    is_lenient: bool = False

    @property
    def is_marked(self) -> bool:
        return all(group.is_marked for group, _ in self.groups)

    @property
    def is_tagged(self) -> bool:
        """Whether tags set it off from prose, so that it need not be the whole reply."""
        return all(group.is_marked or group.is_element for group, _ in self.groups)


def read_run(cursor: Cursor, start: int, offer: Offer, *, unmarked: bool, fenced: bool, elements: bool) -> Run:
    reader, text, run = CallReader(cursor, offer), cursor.text, Run(start, start)
    cursor.is_lenient = False
    while True:
        cursor.at, cursor.has_read_a_value, has_marker = run.end, False, False
        try:
            if run.groups:
                _skip_filler(cursor, "," if unmarked else ";")
            has_marker = text.startswith(call_openers(), cursor.skip_space())
            group = reader.group(unmarked=unmarked, fenced=fenced and unmarked, elements=elements)
        except (RanOut, Mismatch) as stop:
            if isinstance(stop, RanOut) and cursor.ending is Ending.OPEN:
                raise
            if cursor.has_read_a_value:
                run.end, run.is_broken = len(text) if isinstance(stop, RanOut) else cursor.at, has_marker
            return run
        run.end += len(text[run.end : cursor.at].rstrip())
        run.groups.append((group, run.end))
        unmarked, run.is_lenient = not group.is_marked, cursor.is_lenient


def ends_the_turn(run: Run, cursor: Cursor) -> bool:
    """Whether no prose follows the run. A further, truncated call is not prose. Raises RanOut until that is known."""
    text, is_cut = cursor.text, cursor.ending is Ending.CUT
    cursor.at = run.groups[-1][1]
    try:
        _skip_filler(cursor, *formats().ends)
        if not cursor.peek():
            return True
    except RanOut:
        if cursor.ending is Ending.OPEN:
            raise
        return is_cut and run.is_marked
    return is_cut and run.is_marked and (run.end == len(text) or may_be_a_marker(text, cursor.at))


def _skip_filler(cursor: Cursor, *more: str) -> None:
    """Skip markup with no content, such as the framing between two messages of one turn."""
    known, start = formats(), -1
    while cursor.at > start and cursor.peek():
        start = cursor.at
        try:
            is_framing = any(pattern.accept(cursor) is not None for pattern in candidates(cursor.text, start).framing)
        except RanOut:
            if cursor.ending is not Ending.NATURAL:
                raise
            cursor.at, is_framing = start, False
        if not is_framing:
            marker_at(cursor, cursor.skip_space(), (";", *known.section_closers, *more))
