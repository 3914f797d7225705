"""What the client gets: the response's head, its bytes, and how it ends.

A delivery moves through its stages in one direction, and only its own methods move it:

    PENDING --the first event, or commit_head--> OPEN --finish or fail--> ENDED

While it is PENDING nothing has gone out and the head can still change, so an early error gets a real status.
If a call may yet prove lost, events with no output leave it PENDING. A client may ask again after an empty reply, and
so must be able to after the error that takes its place, but SDKs retry only a status.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from enum import Enum, auto
from typing import ClassVar, Final, Protocol

from ..protocol import ABSENT, EVENT_STREAM, JSON, PERMANENT, End, Event, Failure, Head, Json, encode, is_object
from .fix import Fix
from .outbox import Outbox

LOST_CALL = "tool-calls-finish-without-call"


class Stage(Enum):
    PENDING = auto()
    OPEN = auto()
    ENDED = auto()


class Format(Enum):
    BODY = auto()
    STREAM = auto()
    GATHERED = auto()  # A body that is assembled from the server's events once they have all come.


class ErrorWriter(Protocol):
    end: ClassVar[End]

    def body(self, failure: Failure) -> Json: ...

    def events(self, failure: Failure, sent: Sequence[Event] = ()) -> list[Event]: ...


class ReplyWriter(Protocol):
    """What the delivery needs from a dialect."""

    def abandon(self, fix: Fix) -> None: ...

    def gather(self, events: Iterable[Json]) -> Json: ...

    @property
    def errors(self) -> ErrorWriter: ...


class EventEditor(Protocol):
    """A last step that may hold, change and add events."""

    has_edited: bool

    def abandon(self) -> list[Event]: ...
    def read(self, event: Event) -> list[Event]: ...

    def release(self) -> list[Event]: ...


class Delivery:
    """The response that the client gets.

    `wants_stream` is what the client asked for, which after a request edit may not be what the server was asked for.
    """

    def __init__(self, writer: ReplyWriter, outbox: Outbox, *, wants_stream: bool | None, hides_usage: bool) -> None:
        self.wants_stream: Final = wants_stream
        self.editor: EventEditor | None = None
        self._writer = writer
        self._outbox = outbox
        self._hides_usage = hides_usage
        self._stage = Stage.PENDING
        self._format = Format.BODY
        self._head = Head(200)
        self._end: End | None = None
        self._discards = False
        self._has_effects: Callable[[], bool] = lambda: False
        self._may_lose_a_call: Callable[[], bool] = lambda: False
        self._has_events = False
        self._gathered: list[Json] = []
        self._output: list[bytes] = []
        self._inside_frame = False

    @property
    def stage(self) -> Stage:
        return self._stage

    @property
    def format(self) -> Format:
        return self._format

    @property
    def head(self) -> Head | None:
        return None if self._stage is Stage.PENDING else self._head

    @property
    def end(self) -> End | None:
        return self._end

    def start(
        self, status: int, has_effects: Callable[[], bool], may_lose_a_call: Callable[[], bool], *, discards: bool
    ) -> None:
        """Begin with the upstream's status. With `discards`, the client gets the server's bytes, so none are kept."""
        self._discards, self._has_effects, self._may_lose_a_call = discards, has_effects, may_lose_a_call
        self.set_head(status)

    def set_head(self, status: int | None = None, content_type: str | None = None) -> bool:
        """Change the status or the content type. Return False if the head is already committed."""
        if self._stage is Stage.PENDING:
            self._head = Head(status or self._head.status, content_type or self._head.content_type)
        return self._stage is Stage.PENDING

    def retype(self, content_type: str, fix: Fix) -> None:
        if fix and self.set_head(content_type=content_type):
            fix.record()

    def set_format(self, format: Format) -> None:
        self._format = format

    def commit_head(self) -> None:
        if self._stage is Stage.PENDING:
            self._stage = Stage.OPEN

    def commit_to_stream(self) -> None:
        if self._head.status < 400:
            self.set_head(content_type=EVENT_STREAM)
            self._format = Format.STREAM
            self.commit_head()

    def write(self, data: bytes) -> None:
        if self._stage is not Stage.ENDED and not self._discards:
            self._output.append(data)

    def take(self) -> bytes:
        if self._stage is Stage.PENDING:
            return b""
        output = b"".join(self._output)
        self._output.clear()
        return output

    def flush(self, *, held_too: bool = False) -> None:
        """Write the events that are free to go."""
        for event in self._outbox.take(held_too=held_too):
            if self._hides_usage:
                _hide_usage(event)
            if event.is_dropped or self._stage is Stage.ENDED:
                continue
            self._commit_if_due()  # Also for an event that the editor keeps, since the fast path may take the next.
            for edited in self.editor.read(event) if self.editor else (event,):
                self.send(edited)
        for edited in self.editor.release() if self.editor and held_too else ():
            self.send(edited)

    def send(self, event: Event) -> None:
        if self._format is Format.GATHERED:
            self._gather(event)
            return
        self._has_events |= event.data is not None
        self._commit_if_due()
        if not self._discards:
            self._write_frame(event)

    def finish(self, end: End) -> None:
        self.flush(held_too=True)
        if self._format is Format.GATHERED and self._stage is not Stage.ENDED:
            if not self._gathered:
                self.fail(Failure.of_rule("body-empty", "the stream has no event to gather into a body"))
                return
            self.write(encode(self._writer.gather(self._gathered)))
            end = End.CLEAN
        self.close(end)

    def fail(self, failure: Failure, fix: Fix | None = None, sent: Sequence[Event] = ()) -> None:
        """End the response with an error. Changes are credited to `fix`. `sent` is the server's valid error events."""
        fix = Fix(self._outbox, None, None, on=True) if fix is None else fix
        self._may_lose_a_call = lambda: failure.code == LOST_CALL
        self._commit_if_due()
        self._writer.abandon(fix)
        self.flush(held_too=True)
        if self._stage is Stage.ENDED:
            return
        if self._head.status < 400 and failure.is_retried and self._has_effects():
            # SDKs retry on this status, which would repeat side effects. The server's own status causes no retry.
            if self.wants_stream:
                self.commit_to_stream()
            elif failure.code != "stream-truncated":
                failure = replace(failure, status=PERMANENT)
        is_stream = self._stage is Stage.OPEN and self._format is Format.STREAM
        if self.set_head(self._head.status if self._head.status >= 400 else failure.status, JSON):
            self._output.clear()
        errors = self._writer.errors
        events = errors.events(failure, sent) if is_stream else []
        for event in events:
            for edited in self.editor.read(event) if self.editor else (event,):
                self._write_frame(edited)
        if not is_stream:
            self.write(encode(errors.body(failure)))
        if not is_stream or events != list(sent):
            fix.record()
        self.close(errors.end if is_stream else End.CLEAN if self._head.status >= 400 else End.CUT)

    def drop_editor(self) -> bool:
        """Go on without the editor. Return whether it had changed the stream."""
        editor, self.editor = self.editor, None
        for event in editor.abandon() if editor and not editor.has_edited else ():
            self.send(event)
        return bool(editor and editor.has_edited)

    def close(self, end: End) -> None:
        """End with what has been written so far."""
        self._stage, self._end = Stage.ENDED, self._end or end

    def _commit_if_due(self) -> None:
        if self._stage is Stage.PENDING and self._has_events and not self._may_lose_a_call():
            self.commit_head()

    def _write_frame(self, event: Event) -> None:
        # A file may end without its last blank line. That passes as it is, until a repair adds to it.
        if self._inside_frame and event.changed and not event.raw:
            self.write(b"\n\n")
        self._inside_frame = event.is_unfinished and not event.changed
        self.write(event.as_frame())

    def _gather(self, event: Event) -> None:
        if is_object(event.data):
            self._gathered.append(event.data)
        elif event.data is None and self._stage is Stage.OPEN:
            self.write(b"\n")  # A keep-alive, in the one form that JSON allows.


def _hide_usage(event: Event) -> None:
    """Undo what `include_usage` does to a stream."""
    if is_object(event.data) and "usage" in event.data:
        if event.data["usage"] and not event.data.get("choices"):
            event.drop()
        event.edit(event.data, "usage", ABSENT)
