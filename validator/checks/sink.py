"""Text sinks, which receive every piece of a reply's text, in every dialect and on both the full and the fast path.

Each part of a reply has a sink: a choice's content, a block, a call's arguments. The full path calls `add` with the
piece's place in its event. The fast path has no event, and calls `take`. Both run the same piece checks. As soon as a
check wants to flag or hold anything, `take` refuses the piece, and it comes again by the full path.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal, NamedTuple

from ..delivery import Fix, Hold
from ..protocol import Event, Json, Spot, as_text
from .exchange import Exchange

TextKind = Literal["text", "reasoning", "refusal", "arguments"]
PieceCheck = Callable[..., None]
"""Takes a sink and a piece, after the result of its `when` if it has one."""

_RECENT = 64


class _Registered(NamedTuple):
    check: PieceCheck
    rules: tuple[str, ...]
    kinds: tuple[TextKind, ...]
    when: Callable[[Exchange], object] | None


PIECE_CHECKS: list[_Registered] = []
"""The registered piece checks, which text.py defines."""


def piece_check(
    *rules: str, kinds: tuple[TextKind, ...] = ("text",), when: Callable[[Exchange], object] | None = None
) -> Callable[[PieceCheck], PieceCheck]:
    """Register a function to run on each piece of these `kinds` of text, as the check for `rules`.

    `when` is called once for each text. The check runs if the result is true, and gets that as its first argument. It
    may be called twice for one piece, so it must keep no state.
    """

    def register(check: PieceCheck) -> PieceCheck:
        PIECE_CHECKS.append(_Registered(check, rules, kinds, when))
        return check

    return register


class _NeedsEvent(Exception):
    """A check wants to act on a piece that came without its event."""


class Cut(NamedTuple):
    """Records that a text was cut off at the string `stop`, and by which fix."""

    fix: Fix
    stop: str


class TextSink:
    def __init__(self, exchange: Exchange, kind: TextKind) -> None:
        self.exchange = exchange
        self.cut: Cut | None = None
        self._checks: list[PieceCheck] = []
        for one in (one for one in PIECE_CHECKS if kind in one.kinds):
            if one.when is None:
                self._checks.append(one.check)
            elif setting := one.when(exchange):
                self._checks.append(partial(one.check, setting))
        self._pieces: list[str] = []
        exchange.texts.append(self._pieces)
        self._held: list[tuple[Spot, Hold]] = []
        self._spot: Spot | None = None
        self._waits = False

    @property
    def text(self) -> str:
        """The text so far. Inside a check, it excludes the current piece."""
        return "".join(self._pieces) + self.held

    @property
    def held(self) -> str:
        return "".join(spot.value for spot, _ in self._held)

    def held_tail(self, length: int) -> str:
        """The last `length` characters of what is held. A check must not read all of it for each piece."""
        tail = ""
        for spot, _ in reversed(self._held):
            if len(tail) >= length:
                break
            tail = spot.value[len(tail) - length :] + tail
        return tail

    def take(self, piece: str) -> bool:
        """Accept `piece` without its event, or change nothing and return False if it needs the full path."""
        if self._held or self.cut:
            return False
        try:
            for check in self._checks:
                check(self, piece)
        except _NeedsEvent:
            return False
        if piece:
            self._pieces.append(piece)
        return True

    def add(self, spot: Spot) -> None:
        piece = as_text(spot.value)
        if not piece or self.take(piece):
            return
        if self.cut:
            self.cut.fix.set_at(spot, "")
            return
        self._spot, self._waits = spot, False
        for check in self._checks:
            check(self, piece)
        self._spot = None
        self._held.append((spot, self.exchange.outbox.hold(spot.event)))
        self._review(piece)

    def latest(self, pieces: int) -> str:
        return "".join(self._pieces[-pieces:])

    def has_had(self, piece: str, *, within: int) -> bool:
        """Whether `piece` is among the last `within` pieces, of which at most `_RECENT` are searched."""
        count = min(within, _RECENT)
        return piece in [*self._pieces[-count:], *(spot.value for spot, _ in self._held[-count:])][-count:]

    def add_whole(self, spot: Spot) -> None:
        self.add(spot)
        self.let_go()

    def let_go(self, *, cut_short: bool = False) -> None:
        """Release the held pieces, since no more will come. If `cut_short`, an unfinished text is not a fault."""
        if self._held:
            self._keep(self.held)

    def flag(self, rule_id: str, **facts: Any) -> Fix:
        """Flag the current piece. For use by piece checks."""
        return self.exchange.flag(rule_id, self._in_hand.event, **facts)

    def wait(self) -> None:
        """Hold the current piece, since the next may show it to be wrong. For use by piece checks."""
        self._waits = bool(self._in_hand)

    def cut_at(self, length: int, cut: Cut) -> None:
        """End the text `length` characters into the current piece, or before it if negative. For piece checks."""
        self.cut = cut
        length += len(self.held)
        for spot in [*(spot for spot, _ in self._held), self._in_hand]:
            piece: str = spot.value
            cut.fix.set_at(spot, piece[: max(length, 0)])
            length -= len(piece)

    @property
    def _in_hand(self) -> Spot:
        if self._spot is None:
            raise _NeedsEvent
        return self._spot

    def _review(self, piece: str) -> None:
        """Decide whether to release the held pieces, now that `piece` has joined them."""
        if not self._waits:
            self.let_go()

    def _keep(self, text: str) -> None:
        """Release the held pieces, which add up to `text`."""
        for _, hold in self._held:
            hold.release()
        self._held.clear()
        if text:
            self._pieces.append(text)


class ObjectField(NamedTuple):
    """Tells the fast path about an object that varies between events, such as usage. `schema` names its schema.

    The fast path calls `keep` with each value that the schema and `is_plain` accept, and `on_last` with the last event
    of a run.
    """

    key: str
    schema: str
    is_plain: Callable[[Json], bool]
    keep: Callable[[Json], None]
    on_last: Callable[[Event], None] | None = None


class TextField(NamedTuple):
    """Tells the fast path how to handle later events that differ from this one only in their text and `objects`.

    The same text stands under each of `keys`. If `counter` names a key, its value must rise by one in each event.
    `on_skipped` is called with the number of events that took the fast path. `lane` is the choice's index: events of
    different choices do not affect each other, so they may alternate.
    """

    keys: tuple[str, ...]
    sink: TextSink
    on_skipped: Callable[[int], None] | None = None
    counter: str | None = None
    objects: tuple[ObjectField, ...] = ()
    lane: int | None = None
    own: Json | None = None
    """Server-specific fields. No check reads them, so they may vary too."""
    on_last: Callable[[Event], None] | None = None
    """Called with the last event that took the fast path, which is not parsed."""
