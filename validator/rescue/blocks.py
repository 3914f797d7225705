"""The base editor for Responses and Messages, whose output is numbered blocks with opening and closing events.

A text block may turn out to hold only reasoning and calls. So its opening events are parked until some of its text is
kept, extracted reasoning goes into a new block before it, and a block with nothing left is never opened.
"""

from abc import abstractmethod
from collections.abc import Iterator
from typing import ClassVar

from ..checks import made_event
from ..markup import Scanner
from ..protocol import Event, Json, Part, as_object, is_count
from .editor import Addition, Editor, Piece, Reader, Track, put
from .passage import Passage


class BlockEditor(Editor):
    index_key: ClassVar[str]

    def __init__(self, dialect: Reader) -> None:
        super().__init__(dialect)
        self._answer: Passage[Scanner] | None = None
        self._additions: dict[Event, Addition] = {}
        self._places: dict[int, int] = {}
        """Maps each of the server's block indexes to the index that the client sees."""
        self._count = 0
        self._parked: list[Event] = []
        self._has_lost_text = False
        """Something has been extracted from the parked block."""
        self._thought: list[str] = []

    @abstractmethod
    def _thought_events(self, index: int, text: str) -> tuple[list[Json], Json, list[Json]]:
        """The events for a reasoning block: those that open it, the delta with `text`, and those that close it."""

    @abstractmethod
    def _whole_events(self, index: int, output: Part) -> list[Json]: ...

    @property
    def _lets_pass(self) -> bool:
        return not self.has_edited and not self._parked

    def _let_go(self) -> Iterator[Event]:
        return self._unpark()

    def _text_part(self) -> Track:
        self._answer = self._answer or self._new_answer()
        return Track(self._answer)

    def _stop_lifting(self) -> None:
        """Stop extracting. Text has bypassed the scanner, which can then no longer tell what is being quoted."""
        answer = self._text_part().passage
        answer.decide(answer.splitter.give_up())

    def _end_reply(self, event: Event, *, cut_short: bool) -> None:
        self._answer = self._answer or self._new_answer()
        self._additions[event] = self._finish(self._answer, 0, event, cut_short=cut_short)

    def _write_piece(self, event: Event, piece: Piece) -> Iterator[Event]:
        self._has_lost_text |= piece.is_edited
        if piece.reasoning:
            opening, delta, _ = self._thought_events(self._count - bool(self._thought), piece.reasoning)
            yield from self._add([delta] if self._thought else [*opening, delta], is_new=not self._thought)
            self._thought.append(piece.reasoning)
        put(*piece.spot, piece.text)
        if piece.text:
            yield from self._pass(event)

    def _park(self, event: Event) -> None:
        self._has_lost_text &= bool(self._parked)
        self._parked.append(event)

    def _close_text(self, event: Event) -> Iterator[Event]:
        """Handle the event that closes a text block. Drop the whole block if all its text was extracted."""
        if self._parked and self._has_lost_text:
            others = [parked for parked in self._parked if self._index_of(parked) is None]
            self._parked = []
            yield from map(self._renumber, others)
        else:
            yield from self._pass(event)

    def _pass(self, event: Event) -> Iterator[Event]:
        yield from self._unpark()
        yield self._renumber(event)

    def _pass_aside(self, event: Event) -> Iterator[Event]:
        """Forward an event that belongs to no block, such as a ping."""
        if self._parked and not self._has_lost_text:
            self._parked.append(event)
        else:
            yield self._renumber(event)

    def _write_additions(self, finish: Event) -> Iterator[Event]:
        addition = self._additions.pop(finish)
        yield from self._unpark()
        for output in [Part("text", addition.text)] if addition.text else addition.calls:
            yield from self._add(self._whole_events(self._count, output), is_new=True)

    def _unpark(self) -> Iterator[Event]:
        if self._thought:
            text, self._thought = "".join(self._thought), []
            yield from self._add(self._thought_events(self._count - 1, text)[2], is_new=False)
        parked, self._parked = self._parked, []
        yield from map(self._renumber, parked)

    def _add(self, events: list[Json], *, is_new: bool) -> Iterator[Event]:
        self._count += is_new
        return map(self._stamp, map(made_event, events))

    def _index_of(self, event: Event) -> int | None:
        index = as_object(event.data).get(self.index_key)
        return index if is_count(index) else None

    def _renumber(self, event: Event) -> Event:
        if (index := self._index_of(event)) is not None:
            if index not in self._places:
                self._places[index], self._count = self._count, self._count + 1
            if self.has_edited:
                put(event, event.data, self.index_key, self._places[index])
        return self._stamp(event)

    def _stamp(self, event: Event) -> Event:
        """A hook for a last change to each outgoing event."""
        return event
