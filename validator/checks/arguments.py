"""Checks and repairs a tool call's arguments as they stream.

Pieces are meant to be concatenated. Some servers instead send all the text so far in each piece, resend the whole at
the end, or send `{}` first. A guess would corrupt good calls (`{"a":` can rightly be followed by `{"a":`), so an
ambiguous piece is held until one of its readings can no longer be JSON.

A decision reads the whole text, so one for each piece would take quadratic time. Each character that arrives therefore
adds a little to a reading budget. Once that is spent, only a turning point (see `_Doubt.turns_at`) is decided at once.
Other pieces can at most show that the text is beyond repair, and learning that later changes no output.
"""

from copy import copy

from ..delivery import Fix, Hold
from ..protocol import Brackets, Shape, Spot, parse, shape_of, split_value
from .exchange import Exchange
from .sink import TextSink

_FREE_READING = 2**16
_READS_PER_CHARACTER = 16
_OVERDRAFT = 4  # Turning points may spend this multiple of the budget. Past that, pieces pass unchanged.


class Arguments(TextSink):
    """The text sink for one call's arguments. A `free_form` tool's input is not JSON, so it is never ambiguous."""

    def __init__(self, exchange: Exchange, *, free_form: bool = False) -> None:
        super().__init__(exchange, "arguments")
        self.fix: Fix | None = None
        """The latest repair of the pieces."""
        self._length = 0
        self._has_begun = False
        self._is_cumulative = False
        self._is_beyond_repair = free_form
        self._brackets = Brackets()
        self._scanned = 0
        self._reviewed = 0
        self._has_read = 0
        self._doubt: _Doubt | None = None
        self._emptied: list[Hold] = []
        self._held_is_complete: bool | None = None

    @property
    def is_in_doubt(self) -> bool:
        return bool(self._held)

    @property
    def is_empty(self) -> bool:
        return not self._has_begun and not self._held

    @property
    def is_complete(self) -> bool:
        if (is_closed := self._is_closed()) or not self._held:
            return is_closed
        if self._held_is_complete is None:
            self._held_is_complete = shape_of(self.text) is Shape.COMPLETE
        return self._held_is_complete

    @property
    def value(self) -> object:
        """The text so far, parsed, or None if it is not JSON."""
        is_inside_a_second_value = self._doubt and not self._doubt.is_closed and self._is_closed()
        return None if is_inside_a_second_value else parse(self.text)

    def take(self, piece: str) -> bool:
        if self._is_doubtful(piece) or not TextSink.take(self, piece):
            return False
        self._length += len(piece)
        self._has_begun = self._has_begun or bool(piece.strip())
        return True

    def add_whole(self, spot: Spot) -> None:
        self._is_beyond_repair = True
        self.add(spot)

    def supply(self, text: str) -> None:
        """Append text that is known to be unambiguous."""
        self._keep(self.held + text)

    def let_go(self, *, cut_short: bool = False) -> None:
        if self._held and not cut_short:
            self._decide(final=True)
        super().let_go()

    def _review(self, piece: str) -> None:
        self._reviewed += len(piece)
        if len(self._held) == 1 and not self._is_doubtful(piece):
            self._keep(piece)
        elif len(self._held) == 1 or self._is_turning_point(piece) or self._has_read < self._may_read:
            self._decide(final=False)

    def _is_turning_point(self, piece: str) -> bool:
        if self._doubt is None:
            self._is_closed()
            self._doubt = _Doubt(copy(self._brackets), self._held[0][0].value)
        return self._doubt.turns_at(piece)

    def _keep(self, text: str) -> None:
        for hold in self._emptied:
            hold.release()
        self._emptied.clear()
        self._doubt = None
        super()._keep(text)
        self._length += len(text)
        self._has_begun = self._has_begun or bool(text.strip())

    @property
    def _may_read(self) -> int:
        return _FREE_READING + _READS_PER_CHARACTER * (self._length + self._reviewed)

    @property
    def _settled(self) -> str:
        return "".join(self._pieces)

    @property
    def _may_be_closed(self) -> bool:
        return self._pieces[-1].rstrip()[-1:] in ("}", "]", "")

    def _is_doubtful(self, piece: str) -> bool:
        if self._is_beyond_repair:
            return False
        if self._is_cumulative:
            return True
        if not self._has_begun:
            value, rest = split_value(piece) if "}" in piece else ("", "")
            return _is_placeholder(value) or (bool(value) and rest.lstrip().startswith("{"))
        if len(piece) >= self._length and piece.startswith(self._settled):
            return True
        return "{" in piece and self._may_be_closed and piece.lstrip().startswith("{") and self._is_closed()

    def _decide(self, *, final: bool) -> None:
        settled, pieces = self._settled, [spot.value for spot, _ in self._held]
        first, rest = split_value(self.text)
        self._has_read += len(first) + len(rest)
        self._held_is_complete = None
        if self._has_read > _OVERDRAFT * self._may_read:
            self._give_up()
        elif first and rest.strip():
            self._decide_surplus(first, rest, final=final)
        elif _is_placeholder(first) and not self._has_begun:
            if final:
                self._keep(self.held)
        elif not all(map(str.startswith, pieces, [settled, *pieces])):
            self._is_cumulative = False
            self._keep(self.held)
        elif self._is_cumulative or _only_one_reads(joined=self.text, last=pieces[-1], final=final):
            self._is_cumulative = True
            self._rewrite("tool-arguments-cumulative", pieces[-1][len(settled) :])

    def _decide_surplus(self, first: str, rest: str, *, final: bool) -> None:
        """Decide what to do when more text follows a complete JSON value."""
        unsent = first[self._length :]
        if _is_placeholder(first) and not self._has_begun and rest.lstrip().startswith("{"):
            self._rewrite("tool-arguments-placeholder", rest)
        elif len(first) < self._length:
            self._give_up()
        elif self._is_cumulative and rest == first:
            self._rewrite("tool-arguments-cumulative", unsent)
        elif parse(rest) == parse(first) or (final and first.lstrip().startswith(rest.strip())):
            self._rewrite("tool-arguments-resent", unsent)
        elif len(rest) > 4 * len(first) + 256 or rest.lstrip()[0] != "{" or shape_of(rest) is not Shape.CUT:
            self._give_up()

    def _give_up(self) -> None:
        self._is_beyond_repair, self._is_cumulative = True, False
        self._keep(self.held)

    def _rewrite(self, rule_id: str, text: str) -> None:
        """Make the held pieces add up to `text`."""
        *earlier, last = (spot for spot, _ in self._held)
        self.fix = fix = self.exchange.flag(rule_id, last.event, piece=last.value)
        for spot in earlier:
            fix.set_at(spot, "")
        fix.set_at(last, text)
        if rule_id == "tool-arguments-placeholder" and self._is_doubtful(text):
            self._emptied += (hold for _, hold in self._held[:-1])
            del self._held[:-1]
            self._doubt = None
            self._decide(final=False)
        else:
            self._keep(text)

    def _is_closed(self) -> bool:
        """Whether the text that is no longer held has closed its first bracket. Scans lazily."""
        if self._scanned < len(self._pieces):
            self._brackets.feed("".join(self._pieces[self._scanned :]))
            self._scanned = len(self._pieces)
        return self._brackets.closed


class _Doubt:
    """Tracks the held, ambiguous pieces, reading each once. `brackets` must have read everything before `first`."""

    def __init__(self, brackets: Brackets, first: str) -> None:
        brackets.feed(first)
        self._brackets = brackets
        self._previous = first
        self._may_be_cumulative = True

    @property
    def is_closed(self) -> bool:
        return self._brackets.closed

    def turns_at(self, piece: str) -> bool:
        """Whether `piece` could settle the doubt: it ends or follows a value, or extends or breaks a cumulative run."""
        was_closed = self._brackets.closed
        self._brackets.feed(piece)
        is_news = self._may_be_cumulative and piece != self._previous
        self._may_be_cumulative &= piece.startswith(self._previous)
        self._previous = piece
        return is_news or ((was_closed or self._brackets.closed) and not piece.isspace())


def _is_placeholder(value: str) -> bool:
    return "".join(value.split()) == "{}"


def _only_one_reads(*, joined: str, last: str, final: bool) -> bool:
    as_joined, as_cumulative = shape_of(joined), shape_of(last)
    if final:
        return as_cumulative is Shape.COMPLETE and as_joined is not Shape.COMPLETE
    return as_joined is Shape.BROKEN and as_cumulative is not Shape.BROKEN
