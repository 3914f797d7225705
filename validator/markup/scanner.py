"""Divides a model's text into answer, reasoning and calls, as it arrives.

The scanner is in one of three states, and starts BETWEEN:

    BETWEEN --reasoning opens--> REASONING --its closing marker--> BETWEEN
    BETWEEN --anything else----> ANSWER    --a call or framing---> BETWEEN

Text that could be markup is held, and read again when more has come. What becomes of a character depends on the text
around it, and not on how that was cut into pieces. A call is held until the text ends, since prose after it shows
that the model was only showing it.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace

from ..protocol import Part
from .cursor import Cursor, Ending, RanOut
from .elements import may_open_element
from .formats import candidates, formats
from .markers import any_of, begun_length, call_openers, marker_at, may_be_a_marker, pattern_at
from .offer import Offer
from .quoting import Context
from .reasoning import marked_opening, unmarked_opening
from .runs import Run, ends_the_turn, read_run
from .shown import is_shown
from .spans import Kind, Span, joined

_TRIGGER = re.compile(r"[<\[\]{]")
_SHORT = 256  # Longer text is read again only each time it has grown by an eighth, which keeps the time linear.
_MOST_TRIES = 5000  # Each takes as long as reading a few events, and a model in a loop can write one marker for ever.


class Scanner:
    """Splits a model's text into spans of answer, reasoning, calls and markers.

    It holds back at most `limit` characters. Without a limit nobody is waiting, so it decides nothing before the end.
    `opens_reasoning` is the user's setting for whether the prompt opens reasoning, or None if the server has sent
    reasoning itself. With `is_loose` it also extracts calls that may only be examples.
    """

    def __init__(
        self,
        offer: Offer,
        *,
        finds_calls: bool = True,
        finds_reasoning: bool = True,
        finds_end: bool = False,
        opens_reasoning: bool | None = False,
        is_loose: bool = False,
        limit: int | None = None,
    ) -> None:
        self.calls: list[Part] = []
        self.held_back: tuple[str, str] | None = None
        """The name of the first call that was left in the text because it may only be an example, and the reason."""
        self.marker = ""
        """The first marker of reasoning or framing."""
        self.header = ""
        """The header of the model's turn, if the text begins with it."""
        self.was_opened_by_prompt = False
        self.has_answer = False
        self.end = ""
        """The end token that is the last thing in the text."""
        self.left = ""
        """The marker of the first call that stays in the text although it is not being quoted."""
        self.offer = offer
        self._finds_calls = finds_calls
        self._finds_reasoning = finds_reasoning
        self._finds_end = finds_end
        self._opens_reasoning = opens_reasoning
        self._is_loose = is_loose
        self._is_paused = False
        self._sent: set[object] = set()
        self._limit = limit
        self._state: Callable[[Cursor], None] = self._between
        self._context = Context()
        self._held: list[str] = []
        self._size = self._next_reading = self._taken = self._tries = 0
        self._spans: list[Span] = []
        self._latest_markup: Kind | None = None
        self._is_idle = False
        self._closers: tuple[str, ...] = ()
        self._thought: list[Span] = []

    @property
    def reasoning(self) -> str:
        return joined(self._thought, "reasoning")

    @property
    def unclosed(self) -> str:
        """The raw text of reasoning that has not been closed. Empty if there is none."""
        return "".join(span.source for span in self._thought) if self._closers else ""

    def passes(self, piece: str) -> bool:
        if not self._is_idle or (_TRIGGER.search(piece) and self._is_alert):
            return False
        self._context.add(piece)
        return True

    def feed(self, piece: str) -> list[Span]:
        self._held.append(piece)
        self._size += len(piece)
        if self._limit is None or self._size < self._next_reading:
            return []
        spans = self._scan(Ending.OPEN)
        return spans + self.give_up() if self._size > self._limit else spans

    def pause(self) -> list[Span]:
        """Decide the held text, since other output has begun. A complete call stays held: the server may send it."""
        self._is_paused = True
        return self._scan(Ending.NATURAL)

    def flush(self, *, cut_short: bool = False, sent: Iterable[Part] = ()) -> list[Span]:
        """Decide all the remaining text at the end of the reply. `sent` holds the server's own structured calls."""
        self._is_paused, self._sent = False, {self.offer.likeness(call.name, call.arguments) for call in sent}
        return self._scan(Ending.CUT if cut_short and not self._sent else Ending.NATURAL)

    @property
    def new_calls(self) -> list[Part]:
        """The calls found in the text that the server has not also sent as structured calls."""
        if self._sent and self.offer.is_for_one_call:
            return []
        return [call for call in self.calls if not self._is_sent(call)]

    def give_up(self) -> list[Span]:
        held = "".join(self._held)
        spans = [Span("reasoning" if self._closers else "text", held)] if held else []
        self._held, self._size, self._next_reading, self._closers = [], 0, 0, ()
        self._finds_calls = self._finds_reasoning = self._finds_end = False
        self._latest_markup = None
        self._state, self._is_idle = self._answer, True
        return spans

    @property
    def _is_alert(self) -> bool:
        """Whether anything in the middle of an answer could be markup."""
        return self._finds_calls or self._finds_end or self._latest_markup is not None

    def _scan(self, ending: Ending) -> list[Span]:
        cursor = Cursor("".join(self._held), 0, ending)
        self._spans, self._taken = [], 0
        try:
            while self._taken < len(cursor.text):
                cursor.at = self._taken
                self._state(cursor)
        except RanOut:
            assert ending is Ending.OPEN or self._is_paused
        rest = cursor.text[self._taken :]
        self._held, self._size = [rest] if rest else [], len(rest)
        self._next_reading = min(len(rest) * 9 // 8, (self._limit or 0) + 1) if len(rest) > _SHORT else 0
        self._is_idle = not rest and self._state == self._answer
        return self._spans

    def _take(self, cursor: Cursor, kind: Kind, end: int) -> None:
        """Emit the text up to `end` as a span of this kind."""
        if end <= self._taken:
            return
        span, self._taken = Span(kind, cursor.text[self._taken : end]), end
        self._spans.append(span)
        if self._closers:
            self._thought.append(span)
        if kind == "text":
            self._context.add(span.source)
            self.has_answer |= not span.source.isspace()
        elif kind != "reasoning":
            self._latest_markup = kind

    def _between(self, cursor: Cursor) -> None:
        start, latest = cursor.skip_space(), self._latest_markup
        if start == len(cursor.text):
            _wait_for_more(cursor)
            self._take(cursor, latest or "text", start)
        elif not any(step(cursor, start) for step in (self._skip_header, self._skip_framing, self._open_reasoning)):
            if latest and (not self.has_answer or self._context.last.isspace()):
                self._take(cursor, latest, _start_of_line(cursor.text, self._taken, start))
            if not self._read_calls(cursor, start, is_first=not self.has_answer):
                self._take(cursor, "text", start)
                self._state = self._answer

    def _answer(self, cursor: Cursor) -> None:
        text, context = cursor.text, self._context
        for trigger in _TRIGGER.finditer(text, cursor.at) if self._is_alert else ():
            start = trigger.start()
            is_marker = may_be_a_marker(text, start)
            if not is_marker and (trigger[0] == "]" or text[start - 1 : start] not in ("", "\n")):
                continue
            if not is_marker and trigger[0] == "<" and not may_open_element(text, start, self.offer):
                continue
            self._take(cursor, "text", start)
            if context.is_quoting or not (is_marker or context.last == "\n"):
                continue
            if not context.last.isspace() and self._skip_end(cursor, start):
                return
            if self._latest_markup and context.last != " " and self._skip_framing(cursor, start):
                self._state = self._between
                return
            if self._read_calls(cursor, start, is_first=False):
                return
        self._take(cursor, "text", len(text))

    def _reasoning(self, cursor: Cursor) -> None:
        text = cursor.text
        if not self._thought or self._thought[-1].kind == "marker":
            self._take(cursor, "marker", cursor.skip_space())
        if closer := any_of(self._closers).search(text, self._taken):
            self._take(cursor, "reasoning", self._taken + len(text[self._taken : closer.start()].rstrip()))
            self._take(cursor, "marker", closer.end())
            self._closers, self._state = (), self._between
            return
        certain = text[self._taken :]
        if cursor.ending is Ending.OPEN:
            certain = certain[: len(certain) - begun_length(certain, self._closers)].rstrip().removesuffix("`")
        self._take(cursor, "reasoning", self._taken + len(certain))
        _wait_for_more(cursor)

    def _open_reasoning(self, cursor: Cursor, start: int) -> bool:
        if not self._finds_reasoning or self.has_answer:
            return False
        request, is_whole = self.offer.request, self._limit is None
        opening = marked_opening(cursor, start, request)
        if opening and is_whole and cursor.ending is Ending.NATURAL:
            is_closed = any_of(opening.closers).search(cursor.text, opening.at)
            if not is_closed and not scan_reasoning(cursor.text[opening.at :], self.offer).calls:
                self.marker = self.marker or opening.marker
                return False
        if opening is None and not self._latest_markup:
            opening = unmarked_opening(cursor, start, request, is_stated=self._opens_reasoning)
        if opening is None:
            return False
        self.marker = self.marker or opening.marker
        self.was_opened_by_prompt |= not opening.marker
        self._closers, self._state = opening.closers, self._reasoning
        self._take(cursor, "marker", opening.at)
        return True

    def _skip_header(self, cursor: Cursor, start: int) -> bool:
        if not self._finds_reasoning or self.has_answer or self._latest_markup:
            return False
        header = pattern_at(cursor, start, candidates(cursor.text, start).headers)
        if header is None or self.offer.request.quotes(header.opener):
            return False
        end = start + len(cursor.text[start : cursor.at].rstrip())
        if cursor.skip_space() == len(cursor.text):
            _wait_for_more(cursor)
        self.header = self.header or cursor.text[start:end]
        self._take(cursor, "marker", _start_of_line(cursor.text, end, cursor.at))
        self._latest_markup = None  # The reply begins here.
        return True

    def _skip_end(self, cursor: Cursor, start: int) -> bool:
        """Consume an end token, but only if it is the last thing in the text."""
        kind = "end" if self._finds_end else self._latest_markup
        token = kind and marker_at(cursor, start, formats().ends)
        if not (kind and token) or cursor.skip_space() < len(cursor.text) or self.offer.request.quotes(token):
            return False
        _wait_for_more(cursor)
        self.end = token
        self._take(cursor, kind, len(cursor.text))
        return True

    def _skip_framing(self, cursor: Cursor, start: int) -> bool:
        text, known, latest = cursor.text, formats(), self._latest_markup
        if latest and self._skip_end(cursor, start):
            return True
        if latest == "call" and self._state == self._between and marker_at(cursor, start, known.section_closers):
            self._take(cursor, latest, cursor.at)
        if (
            self._finds_reasoning
            and self._taken <= start
            and pattern_at(cursor, start, candidates(text, start).framing)
        ):
            self.marker = self.marker or text[start : cursor.at]
            self._take(cursor, "marker", cursor.at)
        return self._taken > start

    def _read_calls(self, cursor: Cursor, start: int, *, is_first: bool) -> bool:
        """Try to read calls at `start`. Return whether any text was consumed, as calls or as plain text."""
        if not self._finds_calls:
            return False
        offer, text = self.offer, cursor.text
        # Look for an unmarked call in the middle of a text only in loose mode, or if no client is waiting.
        begins_a_line = bool(offer) and (is_first or self._context.last == "\n")
        unmarked = begins_a_line and (is_first or self._is_loose or self._limit is None)
        run = read_run(cursor, start, offer, unmarked=unmarked, fenced=is_first, elements=begins_a_line)
        groups = self._admitted(run)
        reason = self._reason_against(run, groups, cursor, is_first=is_first) if run.groups else None
        if reason and groups:
            self.held_back = self.held_back or (groups[0][0][0].name, reason)
        if reason is None or (self._is_loose and reason not in ("format", "quoted")):
            for calls, end in groups:
                self.calls += calls
                self._take(cursor, "call", end)
                self._state = self._between
            stays = text[self._taken : run.end].lstrip()
            self.left = self.left or next(filter(stays.startswith, call_openers()), "")
        elif run.is_tagged:
            self._finds_calls = self._is_loose  # Prose will stand between this call and any other.
        self._finds_calls &= not run.is_broken
        self._tries += 1
        self._finds_calls &= self._tries < _MOST_TRIES
        if run.end > max(start, self._taken):
            self._take(cursor, "text", run.end)
            self._state = self._answer
        return self._taken > start

    def _admitted(self, run: Run) -> list[tuple[list[Part], int]]:
        """The run's groups of calls with their ends, up to the first that the request does not allow."""
        admitted, count = list[tuple[list[Part], int]](), len(self.calls)
        for group, end in run.groups:
            calls = list(filter(None, (self.offer.admit(*call, is_marked=group.is_marked) for call in group.calls)))
            count += len(calls)
            if len(calls) < len(group.calls) or (self.offer.is_for_one_call and count > 1):
                break
            admitted.append((calls, end))
        return admitted

    def _reason_against(
        self, run: Run, groups: list[tuple[list[Part], int]], cursor: Cursor, *, is_first: bool
    ) -> str | None:
        """Why these calls may only be examples, as a case of the rule `tool-call-shown`, or None. Raises RanOut."""
        offer, calls = self.offer, [call for some, _ in groups for call in some]
        if offer.request.json_format is not None:
            return "format"
        is_last = ends_the_turn(run, cursor)
        if is_last and self._is_paused:
            raise RanOut
        if (is_last or self._is_loose) and not all(map(self._is_sent, calls)):
            starts = [run.start, *(end for _, end in groups)]
            written = (
                (call, cursor.text[at:end]) for (some, end), at in zip(groups, starts, strict=False) for call in some
            )
            if any(is_shown(call, text, offer, is_marked=run.is_marked) for call, text in written):
                return "quoted"
            is_lost_by_parsers = run.is_marked and (is_first or run.is_lenient)
            if (offer.parser_works or self._sent) and not is_lost_by_parsers:
                return "parser"
        return "default" if not is_last else None if run.is_tagged or is_first else "unmarked"

    def _is_sent(self, call: Part) -> bool:
        return bool(self._sent) and self.offer.likeness(call.name, call.arguments) in self._sent


def scan_reasoning(reasoning: str, offer: Offer) -> Scanner:
    """Find the calls at the end of reasoning, which even a server with a working parser loses."""
    scanner = Scanner(replace(offer, parser_works=False), finds_reasoning=False, limit=len(reasoning))
    if offer and any_of(call_openers()).search(reasoning):
        scanner.feed(reasoning)
        scanner.flush()
    return scanner


def _start_of_line(text: str, after: int, at: int) -> int:
    """The start of the line that `at` is on, so that an answer keeps its first line's indentation."""
    return text.rfind("\n", after, at) + 1 or at


def _wait_for_more(cursor: Cursor) -> None:
    if cursor.ending is Ending.OPEN:
        raise RanOut
