"""What the client gets: the response's head, its bytes, and how it ends."""

from typing import Protocol

from ..protocol import ABSENT, JSON, End, Event, Failure, Head, Json, encode, is_object
from .outbox import Outbox


class ReplyWriter(Protocol):
    """What the delivery needs from a dialect."""

    def abandon(self) -> bool: ...

    def error_body(self, failure: Failure) -> Json: ...

    def error_event(self, failure: Failure) -> Event: ...


class Delivery:
    """The head stays open to change until the first event goes out, so an early error gets a real status."""

    def __init__(self, dialect: ReplyWriter, outbox: Outbox, status: int) -> None:
        self.head = Head(status)
        self.head_is_sent = False
        self.as_stream = False
        self.wants_stream: bool | None = None
        """What the client asked for. After a request repair, the server was asked for something else."""
        self.hides_usage = False
        self.discards = False
        self.end: End | None = None
        self.gathered: list[Json] | None = None
        """While this is a list, events are collected in it instead of being written."""
        self._dialect = dialect
        self._outbox = outbox
        self._pending: list[bytes] = []
        self._inside_frame = False

    def take(self) -> bytes:
        if not self.head_is_sent:
            return b""
        output = b"".join(self._pending)
        self._pending.clear()
        return output

    def write(self, data: bytes) -> None:
        if self.end is None and not self.discards:
            self._pending.append(data)

    def set_content_type(self, content_type: str) -> None:
        if not self.head_is_sent:
            self.head = Head(self.head.status, content_type)

    def flush(self, *, held_too: bool = False) -> None:
        """Write the events that are free to go."""
        for event in self._outbox.take(held_too=held_too):
            if self.hides_usage:
                _hide_usage(event)
            if event.is_dropped or self.end is not None:
                continue
            if self.gathered is not None:
                self._gather(event, self.gathered)
                continue
            if event.data is not None:
                self.head_is_sent = True
            if not self.discards:
                self._write_frame(event)

    def finish(self, end: End) -> None:
        self.flush(held_too=True)
        self.head_is_sent = True
        self.end = self.end or end

    def fail(self, failure: Failure, as_sent: Event | None = None) -> None:
        """End with `failure`, or with the server's own event for it if that is fit to pass."""
        self._dialect.abandon()
        self.flush(held_too=True)
        if self.end is not None:
            return
        if not self.head_is_sent:
            self.head = Head(self.head.status if self.head.status >= 400 else failure.status, JSON)
            self._pending.clear()
            self.write(encode(self._dialect.error_body(failure)))
            self.finish(End.CLEAN)
            return
        if self.as_stream:
            self._write_frame(as_sent or self._dialect.error_event(failure))
        else:
            self.write(encode(self._dialect.error_body(failure)))
        # Many clients take a stream that closes cleanly for a whole one, whatever its last event said.
        self.finish(End.CLEAN if self.head.status >= 400 and not self.as_stream else End.CUT)

    def _write_frame(self, event: Event) -> None:
        # A file may end without its last blank line. That passes as it is, until a repair adds to it.
        if self._inside_frame and event.changed and not event.raw:
            self.write(b"\n\n")
        self._inside_frame = event.is_unfinished and not event.changed
        self.write(event.as_frame())

    def _gather(self, event: Event, gathered: list[Json]) -> None:
        if is_object(event.data):
            gathered.append(event.data)
        elif event.data is None and self.head_is_sent:
            self.write(b"\n")  # A keep-alive, in the one form that JSON allows.


def _hide_usage(event: Event) -> None:
    """Undo what `include_usage` does to a stream."""
    if is_object(event.data) and "usage" in event.data:
        if event.data["usage"] and not event.data.get("choices"):
            event.drop()
        event.edit(event.data, "usage", ABSENT)
