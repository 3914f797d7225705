"""The base class of the dialects' rescue editors.

An event is read in two steps. `_inspect` feeds its pieces of text to their splitters. The event then waits in a queue
until each of those characters has been decided, and `_edit` writes it. Order is kept, so a reply in which nothing is
found goes out unchanged.
"""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Protocol

from ..checks import Exchange, json_in_reasoning, scanner_for, with_the_calls
from ..markup import Caster, Scanner, Span, Splitter, joined
from ..protocol import Body, Choice, Event, Json, Part, Reply, Spot, as_text, is_object, parse
from .passage import Passage

REPAIRS = {
    "call": "tool-call-in-text",
    "marker": "reasoning-in-text",
    "end": "end-token-leaked",
    "cast": "tool-arguments-mismatch",
    "answer": "json-in-reasoning",
}
"""The rule that is credited with each kind of span or addition."""


class Reader(Protocol):
    """What an editor needs from a dialect."""

    exchange: Exchange

    def reply(self) -> Reply: ...
    def scatter(self, body: Json) -> list[Event]: ...
    def gather(self, events: Iterable[Json]) -> Json: ...


@dataclass(eq=False)
class Track:
    """One streamed text, with the pieces that the client got, since a later event may repeat it in full."""

    passage: Passage[Splitter]
    shown: list[str] = field(default_factory=list[str])
    is_edited: bool = False


class Piece(NamedTuple):
    spot: Spot
    text: str
    reasoning: str
    is_edited: bool


class Addition(NamedTuple):
    """The text and calls to add to a choice just before its finish."""

    text: str
    calls: list[Part]


class _Waiting(NamedTuple):
    event: Event
    pieces: list[tuple[Spot, Track, int]]


class Editor(ABC):
    def __init__(self, dialect: Reader) -> None:
        self.has_edited = False
        self.latest: Track | None = None
        """The track that received the last event's text."""
        self._dialect = dialect
        self._exchange = dialect.exchange
        self._limit: int | None = self._exchange.policy.limits.markup
        self._most_held = 4 * self._exchange.policy.limits.held  # A call may be as long as a whole reply.
        self._queue: deque[_Waiting] = deque()
        self._ready: list[Event] = []
        self._passages: list[Passage[Splitter]] = []
        self._pieces: list[tuple[Spot, Track, int]] = []
        self._is_fed = False

    @abstractmethod
    def _inspect(self, event: Event) -> None: ...

    @abstractmethod
    def _edit(self, event: Event, pieces: list[Piece]) -> Iterable[Event]: ...

    @property
    def _lets_pass(self) -> bool:
        """Whether an event whose text stays needs no other change."""
        return True

    def _let_go(self) -> Iterable[Event]:
        """Any events that `_edit` has kept back."""
        return ()

    def expect_whole(self) -> None:
        """Defer all decisions to the end, since the client gets nothing before then."""
        self._limit = None

    def skim(self, part: Track | None, piece: str) -> bool:
        """The fast path for an event that only adds `piece` to `part`. If this returns False, `read` the event next."""
        may_pass = not self._queue and self._lets_pass
        if part is None:
            return may_pass
        if not (may_pass and part.passage.splitter.passes(piece)):
            part.passage.feed(piece)
            if not (may_pass and part.passage.skip_unchanged()):
                self._is_fed = True
                return False
        part.shown.append(piece)
        return True

    def read(self, event: Event) -> list[Event]:
        """Take one event, and return those that are now ready to send."""
        self._pieces = []
        self._queue.append(_Waiting(event, self._pieces))
        if is_object(event.data):
            self.latest = None
            self._inspect(event)
        is_over = event.data is not None and not is_object(event.data)
        return self.release() if is_over or len(self._queue) > self._most_held else self._drain()

    def release(self) -> list[Event]:
        """Return all waiting events. Undecided text stays unchanged, and so does all text that follows."""
        for passage in self._passages:
            passage.decide(passage.splitter.give_up())
        return [*self._drain(), *self._let_go()]

    def abandon(self) -> list[Event]:
        """Return the waiting events with no further edits. The editor must not be used afterwards."""
        return [*self._ready, *self._let_go(), *(event for event, _ in self._queue)]

    def rewrite(self, body: Body) -> None:
        """Edit a non-streamed body: split it into events, edit those, and reassemble them."""
        self.expect_whole()
        if not is_object(shown := parse(body.as_bytes())):
            return
        events = [edited for event in self._dialect.scatter(shown) for edited in self.read(event)] + self.release()
        if self.has_edited:
            # A stream has no place for a field that is null, so those come from the body as it was.
            body.replace_data(shown | self._dialect.gather(event.data for event in events if is_object(event.data)))

    def _new_answer(self) -> Passage[Scanner]:
        exchange, choices = self._exchange, self._dialect.reply().choices
        is_loose = exchange.will_repair("tool-call-shown")
        scanner = scanner_for(
            exchange,
            next((choice for choice in choices if choice.reasoning), Choice()),
            finds_calls=bool(exchange.request.listed_tools) and (is_loose or exchange.will_repair(REPAIRS["call"])),
            finds_reasoning=exchange.will_repair(REPAIRS["marker"]),
            finds_end=exchange.will_repair(REPAIRS["end"]),
            is_loose=is_loose,
            limit=self._limit,
        )
        self._passages.append(passage := Passage(scanner))
        return passage

    def _new_arguments(self, name: object) -> Track | None:
        """A track that casts a call's arguments, or None if there is nothing to cast."""
        tool = self._exchange.request.listed_tools.get(as_text(name))
        if tool is None or tool.kind != "function" or not self._exchange.will_repair(REPAIRS["cast"]):
            return None
        self._passages.append(passage := Passage(Caster(tool.schema, self._limit)))
        return Track(passage)

    def _feed(self, part: Track | None, spot: Spot) -> None:
        if part is not None and as_text(spot.value):
            if not self._is_fed:
                part.passage.feed(spot.value)
            self._pieces.append((spot, part, part.passage.fed))
            self.latest, self._is_fed = part, False

    def _finish(self, answer: Passage[Scanner], place: int, event: Event, *, cut_short: bool) -> Addition:
        """Finish the text of the choice at index `place`, and return what to add to that choice."""
        scanner, exchange = answer.splitter, self._exchange
        if scanner.has_answer and not scanner.calls and answer.decided == answer.fed:
            return Addition("", [])
        choice = next(iter(self._dialect.reply().choices[place:]), Choice())
        answer.decide(scanner.flush(cut_short=cut_short, sent=choice.calls))
        is_misplaced = not cut_short and REPAIRS["answer"] in exchange.findings
        if is_misplaced and exchange.will_repair(REPAIRS["answer"]) and (text := json_in_reasoning(scanner, choice)):
            self._record("answer")
            return Addition(text, [])
        may_lift = scanner.calls or exchange.will_repair(REPAIRS["call"])
        calls = with_the_calls(scanner, choice, cut_short=cut_short).new_calls if may_lift else []
        if calls:
            self._record("call")
        taken = {"", *(call.id for call in choice.calls)}  # A model that writes its own ids may repeat one.
        for number, call in enumerate(calls):
            if call.id in taken:
                calls[number] = replace(call, id=exchange.make_id(event, f"{place} {number}"))
            taken.add(call.id)
        # Reasoning that never ends was the answer after all.
        return Addition("" if cut_short or calls or choice.calls else scanner.unclosed, calls)

    def _drain(self) -> list[Event]:
        queue = self._queue
        while queue and all(part.passage.decided >= end for _, part, end in queue[0].pieces):
            event, waiting = queue[0]
            pieces = [self._piece(spot, part, part.passage.take(len(spot.value))) for spot, part, _ in waiting]
            self._ready += self._edit(event, pieces)
            queue.popleft()
        events, self._ready = self._ready, []
        return events

    def _piece(self, spot: Spot, part: Track, spans: list[Span]) -> Piece:
        kinds = {span.kind for span in spans} - {"text"}
        for kind in kinds:
            self._record("marker" if kind == "reasoning" else kind)
        part.shown.append(text := joined(spans))
        part.is_edited |= bool(kinds)
        return Piece(spot, text, joined(spans, "reasoning"), bool(kinds))

    def _record(self, kind: str) -> None:
        self.has_edited = True
        self._exchange.record_rescue(REPAIRS[kind])


def put(event: Event, holder: Json, key: str, value: Any) -> None:
    if holder.get(key) != value:
        event.before_rescue, event.unparsed = event.before_rescue or event.as_frame(), None
        event.edit(holder, key, value)


def pause(answer: Passage[Scanner] | None) -> None:
    """Decide the held text now, since other output has begun and must not wait for it."""
    if answer and answer.decided < answer.fed:
        answer.decide(answer.splitter.pause())


def end(part: Track | None) -> None:
    if part:
        part.passage.decide(part.passage.splitter.give_up())
