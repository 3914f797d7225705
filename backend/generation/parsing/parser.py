"""Splits generated text into content, reasoning and tool calls, and finds stop strings.

The parser is in one state at a time, and each state has markers that lead to others. Text is held only
while it may be the start of a marker or a stop string, so the result does not depend on how it was split.
"""

from collections.abc import Iterator

from ...events import Content, Event, Reasoning
from .calls import CallReader
from .syntax import CALL, CONTENT, DONE, OPENING, REASONING, SPACE, Syntax
from .text import first_match, start_of_partial_match


class Parser:
    def __init__(self, syntax: Syntax) -> None:
        self.state = syntax.initial_state
        self.position = 0  # characters fed so far
        self.stop: str | None = None  # the stop string that was met
        self._syntax = syntax
        self._held = ""
        self._trimming = syntax.trim_start
        self._call: CallReader | None = None
        self._events: list[Event] = []
        self._controls: set[int] = set()  # the positions of the characters that control tokens spelt

    def feed_control(self, token: str) -> list[Event]:
        """Feed a control token. It is read as text that may be part of a marker, and dropped if it is not."""
        if not any(token in marker for marker in self._syntax.markers):
            if not (self._call and self._call.reads_all_controls):
                return []
        self._controls.update(range(self.position, self.position + len(token)))
        return self.feed(token)

    def feed(self, text: str) -> list[Event]:
        self.position += len(text)
        self._held += text
        while self.state != DONE and self._advance():
            pass
        return self._take_events()

    def finish(self, *, cut: bool) -> list[Event]:
        """Flush the held text at the end of the reply, unless it is certainly markup."""
        if self._call:
            self._pass_on(self._call.finish(cut=cut))
        elif not (cut and self._held_from in self._controls):
            if self.state == OPENING and not self._syntax.is_fixed:
                self.state = CONTENT
            self._release(len(self._held), may_continue=False)
        return self._take_events()

    @property
    def _held_from(self) -> int:
        return self.position - len(self._held)

    def _advance(self) -> bool:
        """Consume what can be consumed in this state, and say whether the state changed."""
        if self._call:
            return self._advance_call(self._call)
        if self._trimming:
            self._held = self._held.lstrip(self._trimming)
            self._trimming = "" if self._held else self._trimming
        markers = self._syntax.transitions.get(self.state, {})
        match = first_match(self._held, markers)
        settled = match[0] if match else start_of_partial_match(self._held, markers)
        if self.state == OPENING and settled > 0:
            self.state = CONTENT
            return True
        self._release(settled, may_continue=match is None)
        if match is None or self.state == DONE:
            return False
        if markers[match[1]] == CALL and self._syntax.open_call:
            self._call = self._syntax.open_call(self._held_from)
        else:
            self._held = self._held.removeprefix(match[1])
        self._enter(markers[match[1]])
        return True

    def _advance_call(self, call: CallReader) -> bool:
        events, rest = call.read(self._held)
        self._pass_on(events)
        self._held = rest or ""
        if rest is not None:
            self._call = None
            self._enter(DONE if call.ends_reply else OPENING if self._syntax.is_fixed else CONTENT)
        return rest is not None

    def _enter(self, state: str) -> None:
        # The white space after a marker is the template's layout, not the model's text.
        self._trimming = SPACE if state != self.state else ""
        self.state = state

    def _release(self, length: int, *, may_continue: bool) -> None:
        """Emit the first `length` held characters, which contain no marker, up to any stop string."""
        text, start = self._held[:length], self._held_from
        if self.state == CONTENT:
            if stop := first_match(text, self._syntax.stops):
                text, self.stop, self.state = text[: stop[0]], stop[1], DONE
            elif may_continue:
                text = text[: start_of_partial_match(text, self._syntax.stops)]
            self._pass_on([Content(text, start)])
        elif self.state == REASONING:
            self._events += [Reasoning(run) for run, _ in self._without_controls(text, start)]
        self._held = self._held[len(text) :]

    def _pass_on(self, events: list[Event]) -> None:
        for event in events:
            if not isinstance(event, Content) or (self._syntax.is_fixed and event.text):
                self._events.append(event)
            else:
                self._events += [Content(*run) for run in self._without_controls(event.text, event.offset)]

    def _without_controls(self, text: str, offset: int) -> Iterator[tuple[str, int]]:
        """The runs of `text` that did not come from control tokens, each with its position."""
        start = 0
        for end in range(len(text) + 1):
            if end == len(text) or offset + end in self._controls:
                if start < end:
                    yield text[start:end], offset + start
                start = end + 1

    def _take_events(self) -> list[Event]:
        events, self._events = self._events, []
        return events
