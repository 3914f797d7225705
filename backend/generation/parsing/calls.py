"""Readers for a run of tool calls, from its opening marker on."""

import json
from typing import Protocol, cast

from ...conversation import Json, Tool
from ...events import Arguments, CallStart, Content, Event
from ..model import CallFormat, CallParser
from .arguments import read_arguments
from .text import Cursor, Reading


class CallReader(Protocol):
    ends_reply: bool
    reads_all_controls: bool

    def read(self, text: str) -> tuple[list[Event], str | None]:
        """Read more text and return its events. Once the run has ended, also return the text that follows it."""
        ...

    def finish(self, *, cut: bool) -> list[Event]:
        """Return the last events when the reply ends inside the run. `cut` says that the token limit ended it."""
        ...


class StreamedCalls:
    """Reads calls whose format a grammar enforces. It emits each name at once, and then streams the arguments."""

    ends_reply = False
    reads_all_controls = False

    def __init__(self, form: CallFormat, tools: list[Tool]) -> None:
        self._form = form
        self._schemas = {tool.name: tool.parameters.content for tool in tools}
        self._cursor = Cursor()
        self._reading = self._run()

    def read(self, text: str) -> tuple[list[Event], str | None]:
        self._cursor.text += text
        events: list[Event] = []
        for event in self._reading:
            if event is None:
                return events, None
            if isinstance(event, Arguments) and events and isinstance(last := events[-1], Arguments):
                events[-1] = Arguments(last.text + event.text)
            else:
                events.append(event)
        return events, self._cursor.text

    def finish(self, *, cut: bool) -> list[Event]:
        if not cut:
            raise ValueError("the model ended its reply inside a tool call")
        return []

    def _run(self) -> Reading[None]:
        form, cursor = self._form, self._cursor
        yield from cursor.skip(form.open)
        yield from self._call()
        while form.close and not (yield from cursor.is_at(form.close)):
            yield from self._call()
        yield from cursor.skip(form.close)

    def _call(self) -> Reading[None]:
        cursor = self._cursor
        before, between, after = self._form.call_parts
        yield from cursor.skip(before)
        name = yield from cursor.take_while(lambda character: character.isalnum() or character in "_-")
        if name not in self._schemas:
            raise ValueError("a tool call escaped its grammar")
        yield CallStart(name)
        for place, markup in enumerate(between.split("$index")):
            if place:
                yield from cursor.take_while(str.isdigit)
            yield from cursor.skip(markup)
        yield from read_arguments(cursor, self._form, self._schemas[name])
        yield from cursor.skip(after)


class HeldCalls:
    """Buffers calls in a format that only mlx-lm knows, since its parsers need a complete call.

    A call that is truncated, does not parse or names no offered tool is passed on as content.
    """

    reads_all_controls = True

    def __init__(self, parse: CallParser, form: CallFormat, tools: list[Tool], *, several: bool, offset: int) -> None:
        self.ends_reply = False
        self._parse = parse
        self._form = form
        self._tools = tools
        self._several = several
        self._offset = offset + len(form.opener)
        self._text = ""

    def read(self, text: str) -> tuple[list[Event], str | None]:
        self._text += text
        if not self._form.closer or self._form.closer not in self._text:
            return [], None
        self._text, _, rest = self._text.partition(self._form.closer)
        return self.finish(cut=False), rest

    def finish(self, *, cut: bool) -> list[Event]:
        text = self._text.removeprefix(self._form.opener)
        # Some parsers accept half a call, and would pass its arguments off as complete.
        calls = [] if cut else self._calls(text)
        if not calls:
            return [Content(text, self._offset)]
        if not self._several:
            calls, self.ends_reply = calls[:1], True
        return [event for name, arguments in calls for event in (CallStart(name), Arguments(arguments))]

    def _calls(self, text: str) -> list[tuple[str, str]]:
        try:
            parsed = self._parse(text, [tool.definition for tool in self._tools])
            calls = cast(list[Json], parsed if isinstance(parsed, list) else [parsed])
            found = [
                (call["name"], json.dumps(call["arguments"], ensure_ascii=False, allow_nan=False)) for call in calls
            ]
        except Exception:  # each parser has its own ways to refuse
            return []
        offered = [tool.name for tool in self._tools]
        return found if all(name in offered and arguments[0] == "{" for name, arguments in found) else []
