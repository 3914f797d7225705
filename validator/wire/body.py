"""Reads a reply that is one JSON body, successful or not."""

import re
from dataclasses import replace

from ..checks import check_lost_query, find_error, read_error, tells_of_overflow
from ..delivery import Delivery, Format
from ..dialects import SECONDS_AFTER_THE_END, Dialect
from ..protocol import ABSENT, EVENT_STREAM, JSON, Body, End, Event, Head, is_object, parse
from ..rescue import Editor
from .first_value import FirstValue
from .framing import is_blank
from .payload import PayloadReader
from .sse import BOM, frames_of
from .unchecked import hides_a_cut_call

_TRAILING_DONE = re.compile(rb"(data: ?)?\[DONE\]\s*\Z")


class BodyReader:
    events = 0

    def __init__(
        self, dialect: Dialect, delivery: Delivery, editor: Editor | None, head: Head, *, from_file: bool
    ) -> None:
        """Start a body. `head` is the server's, and has a content type only if that is still to be checked."""
        self._from_file = from_file
        self._dialect = dialect
        self._exchange = dialect.exchange
        self._delivery = delivery
        self._editor = editor
        self._status, self._content_type = head
        self._body = bytearray()
        self._is_closed = False
        self._first_value = FirstValue(dialect.exchange.policy.limits.values)

    @property
    def patience(self) -> float | None:
        may_be_whole = self._body[-32:].rstrip().endswith((b"}", b"[DONE]"))
        return SECONDS_AFTER_THE_END if may_be_whole and self._first_value.is_whole(self._body) else None

    def feed(self, data: bytes) -> None:
        self._body += data
        self._exchange.keep_alives += data.isspace() and self._body.isspace()
        self._exchange.policy.limits.enforce("body", len(self._body))

    def give_up(self) -> None:
        """Forward the body unchecked, unless it hides a truncated call. Any other truncation shows, as broken JSON."""
        body, exchange = bytes(self._body), self._exchange
        if self._status < 400 and self._is_closed and hides_a_cut_call(body, self._dialect.spec):
            exchange.flag("stream-truncated", None, "unchecked", how="it finishes inside a call's arguments").fail()
        if exchange.failure is None:
            self._delivery.write(body)
        else:
            self._delivery.fail(exchange.failure)

    def close(self, end: End, how: str) -> None:
        self._is_closed = True
        event = Body(bytes(self._body))
        self._exchange.policy.limits.enforce_values(event.raw)
        self._exchange.keep_sample(event.raw)
        if self._status >= 400:
            self._read_refusal(event)
        elif end is End.CLEAN:
            self._read_reply(event)
        elif self.patience is None:
            self._exchange.flag("stream-truncated", event, "body", how=how).fail()
        else:
            if self._exchange.flag("connection-not-closed", event, end.value).record():
                end = End.CLEAN
            self._read_reply(event)

        has_failed = self._exchange.server_failure and (self._status >= 400 or is_blank(self._dialect, event))
        self._exchange.has_output = bool(event.raw) and not (has_failed or event.raw.isspace())
        if self._exchange.failure is not None:
            self._delivery.fail(self._exchange.failure)
        elif not event.is_dropped:
            self._delivery.write(event.as_bytes())
        self._delivery.finish(end)

    def _read_reply(self, event: Body) -> None:
        exchange, dialect = self._exchange, self._dialect
        text = self._unwrap(event)
        if not text.strip():
            event.unparsed = text
            rule = "stream-truncated" if exchange.request.stream else "body-empty"
            exchange.flag(rule, event, how="the server closed the stream").fail()
            return
        event.data = PayloadReader(exchange).read(event, text, self._first_value.of(text))
        if event.data is ABSENT:
            event.unparsed = text
        elif self._from_file and dialect.errors.find(event):  # A bare file does not show its status.
            self._read_refusal(event)
        elif failure := dialect.errors.find(event):
            exchange.server_failure = failure
            exchange.flag("error-under-200", event, message=failure.message).fail(failure)
        elif not is_object(event.data) or not dialect.owns(event):
            exchange.flag("body-not-a-reply", event, dialect=dialect.spec.name).fail()
        elif exchange.request.stream or self._delivery.wants_stream:
            self._read_as_stream(event)
        else:
            self._check_content_type(event)
            dialect.read_body(event)
            self._edit(event)

    def _edit(self, event: Body) -> None:
        if self._editor and self._exchange.failure is None:
            self._editor.rewrite(event)

    def _unwrap(self, event: Event) -> bytes:
        text = event.raw
        if text.startswith(BOM):
            self._exchange.flag("byte-order-mark", event).reframe()
            text = text.removeprefix(BOM)
        if done := _TRAILING_DONE.search(text, max(0, len(text) - 32)):
            self._exchange.flag("done-after-body", event).reframe()
            text = text[: done.start()]
        return text

    def _read_as_stream(self, event: Body) -> None:
        exchange, delivery = self._exchange, self._delivery
        fix = exchange.flag("body-instead-of-stream", event) if exchange.request.stream else exchange.anticipate(event)
        self._dialect.read_body(event)
        self._edit(event)
        if fix and delivery.wants_stream and exchange.failure is None:
            fix.drop()
            delivery.set_head(content_type=EVENT_STREAM)
            for piece in self._dialect.scatter(event.data):
                fix.insert(piece)

    def _read_refusal(self, event: Event) -> None:
        exchange, status = self._exchange, self._status
        event.data = parse(event.raw)
        in_events = (find_error(parse(frame.data)) for frame in frames_of(event.raw[:100_000]) if frame.data)
        failure = (
            self._dialect.errors.find(event) or next(filter(None, in_events), None) or read_error(event.raw, status)
        )
        exchange.server_failure = failure = replace(failure, status=status)
        exchange.is_refused = True
        if check_lost_query(exchange, event, failure):
            self._delivery.set_head(400)
        fault = self._dialect.errors.check(event, failure, streamed=False)
        if fault:
            fault.fail(failure)
        # Keep-alives have started the stream, so the error must be an event.
        elif self._delivery.format is Format.STREAM:
            exchange.outbox.fail(failure)
        if status >= 500 and tells_of_overflow(failure.message):
            fix = exchange.flag("overflow-as-server-error", event, status=status)
            if fix and self._delivery.set_head(400):
                fix.record()

    def _check_content_type(self, event: Event) -> None:
        sent = self._content_type
        if sent is not None and not re.match(r"application/([\w.-]+\+)?json\b", sent, re.I):
            self._delivery.retype(JSON, self._exchange.flag("content-type-wrong", event, sent=sent, expected=JSON))
