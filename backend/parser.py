"""Splits generated text into content, reasoning and tool calls, and finds stop strings.

The parser is in one state at a time, and each state has markers that lead to others. Text is held only
while it may be the start of a marker or a stop string, so the result does not depend on how it was split.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace

from .calls import CallReader
from .events import Content, Event, Reasoning
from .markup import CALL, CONTENT, DONE, OPENING, REASONING, Transitions


@dataclass(frozen=True)
class Syntax:
    """How to read the replies to one request. The default is plain text."""

    stops: tuple[str, ...] = ()
    transitions: Transitions = field(default_factory=dict[str, Mapping[str, str]])
    initial_state: str = CONTENT
    trim_start: bool = False
    open_call: Callable[[int], CallReader] | None = None  # is given the offset of the call's text


class Parser:
    def __init__(self, syntax: Syntax) -> None:
        self.state = syntax.initial_state
        self.position = 0  # characters fed so far
        self._syntax = syntax
        self._held = ""
        self._trimming = syntax.trim_start
        self._call: CallReader | None = None
        self._events: list[Event] = []
        self._loose_controls: dict[str, None] = {}  # fed, but they may yet turn out not to be markup

    def admit_control(self, token: str) -> bool:
        """Whether a control token may mean something here. One that cannot is never fed."""
        markers = {marker for edges in self._syntax.transitions.values() for marker in edges}
        if token in markers:
            return True
        if any(token in marker for marker in markers) or (self._call and self._call.reads_control_tokens):
            self._loose_controls[token] = None
            return True
        return False

    def feed(self, text: str) -> list[Event]:
        self.position += len(text)
        self._held += text
        while self.state != DONE and self._advance():
            pass
        return self._take_events()

    def finish(self, *, cut: bool) -> list[Event]:
        """Let go of what is held. In `OPENING` that is markup for certain, as the grammar allows no other."""
        if self._call:
            self._events += self._call.finish(cut=cut)
        else:
            self._release(len(self._held), may_continue=False)
        return self._take_events()

    def _advance(self) -> bool:
        """Consume what can be consumed in this state, and say whether the state changed."""
        if self._call:
            return self._advance_call(self._call)
        if self._trimming:
            self._held = self._held.lstrip()
            self._trimming = not self._held
        markers = self._syntax.transitions.get(self.state, {})
        match = _first_match(self._held, markers)
        settled = match[0] if match else _start_of_partial_match(self._held, markers)
        if self.state == OPENING and settled > 0:
            self.state = CONTENT
            return True
        self._release(settled, may_continue=match is None)
        if match is None or self.state == DONE:
            return False
        self._held = self._held.removeprefix(match[1])
        self._enter(markers[match[1]])
        return True

    def _advance_call(self, call: CallReader) -> bool:
        events, rest = call.read(self._held)
        self._events += events
        self._held = rest or ""
        if rest is not None:
            self._call = None
            self._enter(call.next_state)
        return rest is not None

    def _enter(self, state: str) -> None:
        # The white space after a marker is the template's layout, not the model's text.
        self._trimming = state != self.state
        self.state = state
        if state == CALL and self._syntax.open_call:
            self._call = self._syntax.open_call(self.position - len(self._held))

    def _release(self, length: int, *, may_continue: bool) -> None:
        """Emit the first `length` held characters, which hold no marker, short of any stop string."""
        text = self._held[:length]
        if self.state == CONTENT:
            if stop := _first_match(text, self._syntax.stops):
                text = text[: stop[0]]
                self.state = DONE
            elif may_continue:
                text = text[: _start_of_partial_match(text, self._syntax.stops)]
            self._events.append(Content(text, self.position - len(self._held)))
        elif self.state == REASONING:
            self._events.append(Reasoning(text))
        self._held = self._held[len(text) :]

    def _take_events(self) -> list[Event]:
        events: list[Event] = []
        for event in self._events:
            if isinstance(event, Content | Reasoning):
                for token in self._loose_controls:
                    event = replace(event, text=event.text.replace(token, ""))
                if not event.text:
                    continue
            events.append(event)
        self._events = []
        return events


def _first_match(text: str, needles: Collection[str]) -> tuple[int, str] | None:
    """The start and text of the needle that is complete first, as a reader of single characters finds it."""
    found = [(start + len(needle), start, needle) for needle in needles if (start := text.find(needle)) >= 0]
    return min(found)[1:] if found else None


def _start_of_partial_match(text: str, needles: Collection[str]) -> int:
    """Where the longest ending of `text` that begins a needle starts, or the length of `text`."""
    for start in range(len(text)):
        if any(needle.startswith(text[start:]) for needle in needles):
            return start
    return len(text)
