"""From SSE frames to events, with the rules on how events are framed."""

import re
from collections.abc import Iterator

from ..dialects import Dialect
from ..findings import rules
from ..protocol import ABSENT, DONE, UNREADABLE, Event, as_object, decode, is_array, is_object, parse, split_value
from .payload import PayloadReader
from .sse import Flaw, Frame, FrameKind

_KEEP_ALIVE = re.compile(rb'(:.*|null|\{\s*\}|["\[]?(ping|pong|keep[-_ ]?alive|heartbeat)["\]]?)?', re.I | re.S)
_NEARLY_DONE = re.compile(rb'"?\[? ?done ?\]?"?', re.I)
_KNOWN_LINES = (b":", b"id:", b"retry:")
_GLUED = re.compile(rb"\}\s*(data:|\{|\[DONE\])")


class Framing:
    """Turns SSE frames into events. An event's `data` is DONE, an object for the dialect, any error, or None."""

    def __init__(self, dialect: Dialect, *, from_file: bool) -> None:
        self.count = 0
        self.lost_an_event = False
        self.payloads = PayloadReader(dialect.exchange)
        self._dialect = dialect
        self._flag = dialect.exchange.flag
        self._from_file = from_file
        self._has_event_id = False
        self._after_comment = False

    def events(self, frame: Frame) -> Iterator[Event]:
        after_comment, self._after_comment = self._after_comment, frame.kind is FrameKind.COMMENT
        if frame.data is None:
            yield self._without_data(frame, after_comment)
            return
        try:
            value, first, glued = decode(frame.data), frame.data, list[bytes]()
        except UNREADABLE:
            value, (first, *glued) = None, unglue(frame.data)
        event = self._numbered(frame.raw, frame.name)
        event.other_lines = frame.other_lines
        self._check_lines(event, frame)
        self._check_flaw(event, frame.flaw)
        fix = self._flag("separator-missing", event, "glued") if glued else None
        if fix is not None:
            fix.reframe()
        yield self._with_data(event, first, value)
        for data in glued:
            # With the repair off, these bytes have gone out as part of the first event.
            event = self._numbered(b"data: %s\n\n" % data, None)
            if not fix:
                event.drop()
            yield self._with_data(event, data)

    def skip(self, events: int) -> None:
        """Count events that bypassed this class, as those on the fast path do."""
        self.count += events
        self._after_comment = False

    def _numbered(self, raw: bytes, name: str | None) -> Event:
        self.count += 1
        return Event(self.count, raw, name)

    def _without_data(self, frame: Frame, after_comment: bool) -> Event:
        event = Event(self.count + 1, frame.raw)
        self._check_lines(event, frame)
        if frame.kind is FrameKind.BOM:
            self._flag("byte-order-mark", event).drop()
        elif self._dialect.ended:
            pass
        elif frame.kind is FrameKind.BLANK and self._has_event_id:
            self._flag("event-without-data", event, "after-id").drop()
        elif frame.kind is FrameKind.BLANK and after_comment:
            self._flag("comment-as-frame", event).drop()
        elif frame.kind is FrameKind.EVENT and (frame.name or self._has_event_id or b"retry:" in frame.raw):
            self._flag("event-without-data", event).replace(_as_comment(frame.raw))
        return event

    def _check_lines(self, event: Event, frame: Frame) -> None:
        for line in frame.other_lines:
            if line.startswith(b"id:"):
                self._has_event_id = bool(line[3:].strip()) and (self._has_event_id or frame.data is not None)
            elif line.strip() and not line.startswith(_KNOWN_LINES):
                self._flag("stray-line", event, line=line.decode(errors="replace"))

    def _check_flaw(self, event: Event, flaw: Flaw | None) -> None:
        if flaw is Flaw.UNPREFIXED:
            self._flag("data-prefix-missing", event).reframe()
        elif flaw is Flaw.MISSPELT:
            self._flag("data-prefix-missing", event, "misspelt").reframe()
        elif flaw is Flaw.UNSEPARATED:
            event.is_unfinished = True
            self._flag("separator-missing", event).reframe()
        elif flaw is Flaw.UNFINISHED:
            event.is_unfinished = True
            if not self._from_file:  # Editors and shells drop the blank line at the end of a file.
                self._flag("separator-missing", event, "last").reframe()

    def _with_data(self, event: Event, data: bytes, known: object = None) -> Event:
        """Parse and check `data`, and store it in the event. `known` is its value, if it is already parsed."""
        data = data.strip()
        if data.startswith(b"data:"):
            self._flag("event-wrapped", event, wrapper='a second "data:"').reframe()
            data = data.removeprefix(b"data:").lstrip()
        if data == DONE:
            event.data = DONE
        elif (
            not is_object(known)
            and _NEARLY_DONE.fullmatch(data)
            and self._dialect.spec.name in rules()["done-misspelt"].dialects
        ):
            self._flag("done-misspelt", event, text=data.decode()).reframe()
            event.data = DONE
        elif event.name == "error":
            event.data = parse(data) or data.decode(errors="replace") or "The server sent an empty error."
        elif _KEEP_ALIVE.fullmatch(data) and not self._is_told_by_its_name(event, data):
            self._flag("keepalive-as-data", event).replace(_as_comment(data))
        elif (value := self.payloads.read(event, data, known)) is ABSENT:
            self.lost_an_event = True
        else:
            event.data = value
            if not self._is_understood(event) and not self._unwrap(event):
                self._set_aside(event, data)
        if event.data is None:
            event.unparsed = data
        return event

    def _is_told_by_its_name(self, event: Event, data: bytes) -> bool:
        """Whether `data` is `{}` under a real event name, such as `message_stop`, and so is not a keep-alive."""
        return data == b"{}" and event.name != "ping" and self._dialect.spec.is_event({"type": event.name})

    def _is_understood(self, event: Event) -> bool:
        return (is_object(event.data) and self._dialect.owns(event)) or bool(self._dialect.errors.find(event))

    def _unwrap(self, event: Event) -> bool:
        """Unwrap an event from a string, a list or a `data` key, to keep its output. Return whether that worked."""
        outer = event.data
        if isinstance(outer, str):
            wrapper, inner = "a JSON string", parse(outer.strip().removeprefix("data:"))
        elif is_array(outer):
            wrapper, inner = "a list", outer[0] if len(outer) == 1 else None
        else:
            wrapper, inner = 'an object, under "data"', as_object(outer).get("data")
        if not (is_object(inner) and (self._dialect.spec.recognises(inner) or inner.get("error"))):
            return False
        event.data = inner
        self._flag("event-wrapped", event, wrapper=wrapper).reframe()
        return True

    def _set_aside(self, event: Event, data: bytes) -> None:
        label = event.name or as_object(event.data).get("type")
        is_keep_alive = isinstance(label, str) and _KEEP_ALIVE.fullmatch(label.encode(errors="replace"))
        fix = self._flag("keepalive-as-data" if is_keep_alive else "foreign-event", event)
        fix.replace(_as_comment(data))
        event.data = None


def is_blank(dialect: Dialect, event: Event) -> bool:
    """Whether an event certainly has no output. An unrecognised event counts as output unless it is an error."""
    if is_object(event.data) and dialect.spec.recognises(event.data):
        return dialect.spec.is_blank(event.data)
    if event.data == DONE or dialect.errors.find(event):
        return True
    return is_object(event.data) and dialect.spec.is_blank(event.data)


def is_whole(frame: Frame) -> bool:
    """Whether a frame at the end of the input lacks only its blank line."""
    data = (frame.data or b"").strip()
    return data == DONE or frame.name == "error" or is_object(parse(unglue(data)[0].decode(errors="replace")))


def unglue(data: bytes) -> list[bytes]:
    """Split the data of several events that were written on one line."""
    if not _GLUED.search(data):
        return [data]
    parts: list[bytes] = []
    rest = data.decode(errors="surrogateescape")
    while rest.lstrip().startswith("{") and len(parts) < 1000:
        value, after = split_value(rest)
        if not value:
            break
        parts.append(value.encode(errors="surrogateescape"))
        rest = after.strip().removeprefix("data:").lstrip()
    return [*parts, rest.encode(errors="surrogateescape")] if rest.strip() else parts


def _as_comment(text: bytes) -> bytes:
    """Write `text` as a comment with no blank line after it, the only keep-alive that no client takes for an event."""
    words = text.decode(errors="replace").lstrip(": ").split()
    return f": {' '.join(words) or 'keep-alive'}\n".encode()
