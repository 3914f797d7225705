"""Reads a streamed reply: frames become events, the dialect checks them, and the delivery forwards them."""

import re
from functools import partial

from ..checks import TextField
from ..delivery import Delivery, Fix, Format
from ..dialects import SECONDS_AFTER_THE_END, Dialect
from ..protocol import DONE, End, Event, Failure, as_object, is_object, parse
from ..rescue import Editor, Track
from .fast_path import FastPath, take_run
from .framing import Framing, is_blank, is_whole
from .sse import Flaw, Frame, Parser, whole_frame
from .unchecked import UncheckedStream

_SIGN_OF_MORE = re.compile(rb'"(error|content|text|arguments)": ?("[^"]|\{)')
_MOST_LANES = 16
_MOST_BEFORE_OUTPUT = 2**20  # A caller that waits for output holds all that comes before it.


class StreamReader:
    def __init__(
        self, dialect: Dialect, delivery: Delivery, editor: Editor | None, *, from_file: bool, fast_path: bool
    ) -> None:
        self._dialect = dialect
        self._has_sample = False
        self._exchange = dialect.exchange
        self._delivery = delivery
        self._editor = editor
        self._parser = Parser()
        self._framing = Framing(dialect, from_file=from_file)
        self._may_learn = fast_path and delivery.format is Format.STREAM and FastPath.is_safe_for(self._exchange)
        self._fast_paths: tuple[FastPath, ...] = ()
        self._previous: dict[int | None, bytes] = {}  # Each choice's last event, while all events only add text.
        self._misses = 0
        self._last: Event | None = None
        self._in_hand = b""  # A frame that has left the parser and not yet reached the outbox.
        self._error: Fix | None = None  # The fix that is credited with all that follows a server's error.
        self._failing: tuple[Failure, list[Event]] | None = None  # That error, until its follow-up event comes.
        self._cut_inside_output = False

    @property
    def events(self) -> int:
        return self._framing.count

    @property
    def backlog(self) -> int:
        return self._parser.backlog

    @property
    def patience(self) -> float | None:
        return SECONDS_AFTER_THE_END if self._is_over else self._dialect.patience

    @property
    def ready_fast_paths(self) -> tuple[FastPath, ...]:
        """The fast paths that may take the next read directly. The caller must then call `skip` with their count."""
        return self._fast_paths if self._parser.is_between_frames and not self.backlog else ()

    @property
    def _is_over(self) -> bool:
        return self._dialect.ended or self._error is not None

    def feed(self, data: bytes) -> None:
        parser, limits = self._parser, self._exchange.policy.limits
        parser.receive(data)
        while True:
            if self._fast_paths and parser.backlog <= limits.event:
                if outputs := parser.skip(partial(take_run, self._fast_paths)):
                    self.skip(len(outputs))
                    self._delivery.write(b"".join(outputs))
            frame = parser.next_frame()
            if frame is None:
                limits.enforce("event", parser.backlog)
                return
            self._in_hand = frame.raw
            limits.enforce("event", len(frame.raw))
            limits.enforce_values(frame.raw)
            self._read_frame(frame)
            self._in_hand, self._last = b"", None
            limits.enforce("held", len(self._exchange.outbox))
            if not parser.backlog:
                return

    def skip(self, events: int) -> None:
        """Account for events that the fast path has taken."""
        self._framing.skip(events)
        self._misses = 0
        for path in self._fast_paths:
            path.report(self.events - events + 1)

    def close(self, end: End, how: str) -> None:
        self._parser.close()
        self.feed(b"")
        exchange, dialect = self._exchange, self._dialect
        last = Event(self.events or None, b"")
        mended = False
        if self._error is not None:
            self._end_with_error()
            if end is not self._delivery.end:
                self._error.record()
        elif self._framing.lost_an_event:
            pass
        elif dialect.ended:
            mended = end is not End.CLEAN and exchange.flag("connection-not-closed", last, end.value).record()
        elif self._cut_inside_output:
            exchange.flag("stream-truncated", last, how=f"{how} inside an event").fail()
        else:
            mended = dialect.close(last, how)
            self._framing.payloads.close(last)
        self._pass_on()
        self._delivery.finish(End.CLEAN if mended else end)

    def give_up(self) -> UncheckedStream:
        """Stop checking, and hand the held events and unread bytes to an `UncheckedStream`."""
        self._end_with_error()
        if self._last is not None:
            self._last.changed = False
        held = list(self._exchange.outbox.take(held_too=True))
        in_doubt = self._last.raw if self._last in held and self._last else b""
        rest = UncheckedStream(self._dialect, self._delivery, b"".join(event.as_frame() for event in held), in_doubt)
        rest.feed(self._in_hand + self._parser.take_backlog())
        return rest

    def _read_frame(self, frame: Frame) -> None:
        exchange = self._exchange
        if frame.flaw is Flaw.UNFINISHED and not is_whole(frame) and not self._is_over:
            self._cut_inside_output = bool(_SIGN_OF_MORE.search(frame.raw))
            is_reported = not self._framing.lost_an_event
            if not (exchange.strict or (exchange.will_repair("stream-truncated") and is_reported) or exchange.failure):
                exchange.outbox.append(Event(None, frame.raw))
            return
        if self._is_over and frame.data is not None and frame.data.strip() != DONE:
            self._read_latecomer(frame)
            return
        exchange.fired.clear()
        for event in self._framing.events(frame):
            exchange.outbox.append(event)
            self._in_hand = b""
            if not exchange.has_output and not self._is_over:
                self._watch_for_output(event)
            text, paths = None, self._fast_paths
            if event.data is not None:
                self._last, self._fast_paths = event, ()
                text = self._read_event(event)
            if exchange.failure is not None:
                self._fast_paths, text = (), None
                if exchange.strict or self._dialect.ended or not is_object(event.data):
                    event.drop()
            if self._editor and event.has_assumed_index:
                text = None  # The editor parses a skimmed event afresh, and would take it for another part's.
            is_alone = len(exchange.outbox) == 1
            self._pass_on()
            if event.data is not None:
                self._learn(event, text if is_alone and event.is_sent else None, paths)
        if self._dialect.ended and self._delivery.format is Format.GATHERED:
            self._delivery.finish(End.CLEAN)

    def _watch_for_output(self, event: Event) -> None:
        """Note whether the event is the reply's first output, and count keep-alives. Call it before any repair."""
        exchange = self._exchange
        if event.data is None:
            is_keep_alive = event.unparsed is None or "keepalive-as-data" in exchange.fired
            exchange.keep_alives += is_keep_alive and not event.raw.isspace()
            exchange.has_output = not is_keep_alive or "stray-line" in exchange.fired
        else:
            if not self._has_sample:
                self._has_sample = True
                exchange.keep_sample(event.raw)
            exchange.keep_alives += as_object(event.data).get("type") in ("ping", "keepalive")
            exchange.has_output = not is_blank(self._dialect, event)
        exchange.blank_size += 0 if exchange.has_output else len(event.raw)
        exchange.has_output |= exchange.blank_size > _MOST_BEFORE_OUTPUT

    def _learn(self, event: Event, text: TextField | None, paths: tuple[FastPath, ...]) -> None:
        """Try to build a fast path from this event. That costs as much as reading it, so back off after many misses."""
        if text is None or not self._may_learn:
            self._previous.clear()
            return
        previous = self._previous.get(text.lane)
        if text.lane is None or None in self._previous:
            self._previous.clear()
        else:
            self._fast_paths = tuple(path for path in paths if path.lane != text.lane)
        self._previous[text.lane] = event.raw
        if previous and len(self._fast_paths) < _MOST_LANES:
            self._misses += 1
            is_due = self._misses < 8 or self._misses % 32 == 0
            if is_due and (path := FastPath.learn(previous, event, text, self._exchange)):
                path.edit = self._editor and partial(_edit_frame, self._editor, self._editor.latest)
                self._fast_paths += (path,)

    def _read_event(self, event: Event) -> TextField | None:
        exchange, dialect = self._exchange, self._dialect
        if self._error is not None:
            self._error.record()
            if self._failing:
                event.drop()
                self._end_with_error()
        elif event.data == DONE:
            self._framing.payloads.close(event)
            if self._framing.lost_an_event:
                dialect.ended = True  # What the lost event held would be reported as missing.
            else:
                dialect.read_done(event)
        elif dialect.ended:
            exchange.flag("data-after-done", event).drop()
        elif self._framing.lost_an_event and exchange.failure is not None:
            pass
        elif failure := dialect.errors.find(event):
            self._read_error(event, failure)
        else:
            return dialect.read_event(event)
        return None

    def _read_error(self, event: Event, failure: Failure) -> None:
        exchange, dialect = self._exchange, self._dialect
        exchange.server_failure = failure
        fault = dialect.errors.check(event, failure, streamed=True)
        self._error = fix = exchange.flag("reply-failed", event, message=failure.message) if fault is None else fault
        if exchange.failure is not None:
            return
        if not fix:
            self._delivery.flush(held_too=True)
            return
        if not dialect.salvage(event, fix):
            event.drop()
        if dialect.errors.stay_in_stream and self._delivery.format is Format.STREAM:
            self._delivery.commit_head()
        is_readable = not event.changed and "event-wrapped" not in exchange.fired
        is_fit = is_readable and dialect.errors.is_fit(event, failure)
        self._failing = failure, [_copy(event)] if is_fit else []
        if not dialect.errors.awaits_sequel(event):
            self._end_with_error()

    def _end_with_error(self, *sequel: Event) -> None:
        if self._failing:
            (failure, sent), self._failing = self._failing, None
            self._delivery.fail(failure, self._error, [*sent, *sequel])

    def _read_latecomer(self, frame: Frame) -> None:
        """Handle an event after the stream's end or error. It is only reported, unless it is the error's follow-up."""
        self._framing.skip(1)
        event = Event(self.events, frame.raw, frame.name)
        event.data = parse(frame.data or b"")
        failure = self._dialect.errors.find(event)
        is_sequel = self._dialect.errors.is_sequel(as_object(event.data))
        if self._failing and is_sequel and frame.flaw is None:
            self._end_with_error(event)
            return
        self._end_with_error()
        self._exchange.outbox.append(event)
        self._in_hand = b""
        if self._error is None:
            case = "error" if failure else "default"
            self._exchange.flag("data-after-done", event, case, message=failure and failure.message).drop()
        elif failure or is_sequel or not (fix := self._exchange.flag("data-after-error", event)):
            self._error.record()
        else:
            fix.drop()
        if self._exchange.failure is not None:
            event.drop()
        self._pass_on()

    def _pass_on(self) -> None:
        if self._exchange.failure is None:
            self._delivery.flush()
        else:
            self._delivery.fail(self._exchange.failure)


def _edit_frame(editor: Editor, part: Track | None, text: str, raw: bytes) -> bytes:
    """What the client gets for an event that took the fast path. It is parsed only if the editor must see it."""
    if editor.skim(part, text):
        return raw
    frame = whole_frame(raw)
    event = Event(None, raw, frame.name)
    event.data, event.other_lines = parse(frame.data or b""), frame.other_lines
    return b"".join([edited.as_frame() for edited in editor.read(event)])


def _copy(event: Event) -> Event:
    """A copy of the event's original bytes and data, to send without the outbox."""
    copy = Event(None, event.raw)
    copy.data, copy.is_unfinished = event.data, event.is_unfinished
    return copy
