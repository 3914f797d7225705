"""Readers for the text of one tool call, from just after its opening marker."""

import json
from collections.abc import Collection
from typing import Any, Protocol, cast

from .events import Arguments, CallStart, Content, Event
from .markup import CONTENT, DONE, OPENING, CallParser, Markup


class CallReader(Protocol):
    next_state: str
    reads_control_tokens: bool

    def read(self, text: str) -> tuple[list[Event], str | None]:
        """Take more text. Once the call has ended, also return the text that follows it."""
        ...

    def finish(self, *, cut: bool) -> list[Event]:
        """The reply ended inside the call."""
        ...


def call_head(name: str) -> str:
    return f'\n{{"name": "{name}", "arguments": '


def call_tail(markup: Markup) -> str:
    return f"}}\n{markup.call_end}"


class JsonCall:
    """A call that the grammar holds to `call_head`, a JSON object and `call_tail`. Its arguments stream."""

    next_state = OPENING
    reads_control_tokens = False

    def __init__(self, markup: Markup, names: Collection[str]) -> None:
        self._candidates = {call_head(name): name for name in names}
        self._head = ""
        self._announced = False
        self._tail_left = len(call_tail(markup))
        self._arguments = _ObjectScanner()

    def read(self, text: str) -> tuple[list[Event], str | None]:
        events: list[Event] = []
        text = self._skip_head(text)
        # The name is settled once no other tool's head fits, so a reply cut there still shows its call.
        if len(self._candidates) == 1 and not self._announced:
            self._announced = True
            events.append(CallStart(*self._candidates.values()))
        if length := self._arguments.scan(text):
            events.append(Arguments(text[:length]))
        rest = text[length:]
        if len(rest) >= self._tail_left:
            return events, rest[self._tail_left :]
        self._tail_left -= len(rest)
        return events, None

    def _skip_head(self, text: str) -> str:
        if self._head in self._candidates:
            return text
        seen = self._head + text
        self._candidates = {head: name for head, name in self._candidates.items() if head.startswith(seen[: len(head)])}
        if not self._candidates:
            raise ValueError("a tool call escaped its grammar")
        length = max(map(len, self._candidates))
        self._head = seen[:length]
        return seen[length:]

    def finish(self, *, cut: bool) -> list[Event]:
        if not cut and not self._arguments.closed:
            raise ValueError("the model ended its reply inside a tool call")
        return []


class _ObjectScanner:
    """Finds where a JSON object ends."""

    def __init__(self) -> None:
        self.closed = False
        self._depth = 0
        self._in_string = False
        self._escaped = False

    def scan(self, text: str) -> int:
        """How much of this text belongs to the object."""
        for index, character in enumerate(text):
            if self.closed:
                return index
            if self._escaped:
                self._escaped = False
            elif self._in_string:
                self._escaped = character == "\\"
                self._in_string = character != '"'
            elif character == '"':
                self._in_string = True
            elif character in "{}":
                self._depth += 1 if character == "{" else -1
                self.closed = self._depth == 0
        return len(text)


class NativeCall:
    """Calls in a model's own format, which mlx-lm can parse only when whole.

    What is cut, does not parse or names no offered tool is no call, and is handed on as content.
    """

    reads_control_tokens = True

    def __init__(self, parse: CallParser, end: str, tools: list[dict[str, Any]], *, several: bool, offset: int) -> None:
        self.next_state = CONTENT
        self._parse = parse
        self._end = end
        self._tools = tools
        self._several = several
        self._offset = offset
        self._text = ""

    def read(self, text: str) -> tuple[list[Event], str | None]:
        self._text += text
        if not self._end or self._end not in self._text:
            return [], None
        self._text, _, rest = self._text.partition(self._end)
        return self.finish(cut=False), rest

    def finish(self, *, cut: bool) -> list[Event]:
        # Some parsers accept half a call, and would pass its arguments off as complete.
        calls = [] if cut else self._calls()
        if not calls:
            return [Content(self._text, self._offset)]
        if not self._several:
            calls, self.next_state = calls[:1], DONE
        return [event for name, arguments in calls for event in (CallStart(name), Arguments(arguments))]

    def _calls(self) -> list[tuple[str, str]]:
        try:
            parsed = self._parse(self._text, self._tools)
            calls = cast(list[dict[str, Any]], parsed if isinstance(parsed, list) else [parsed])
            found = [
                (call["name"], json.dumps(call["arguments"], ensure_ascii=False, allow_nan=False)) for call in calls
            ]
        except Exception:  # each parser has its own ways to refuse
            return []
        offered = [tool["function"]["name"] for tool in self._tools]
        return found if all(name in offered and arguments[0] == "{" for name, arguments in found) else []
