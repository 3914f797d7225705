"""Checks one exchange: feed it the response's bytes, and take the bytes for the client.

Theory of operation. The first bytes decide whether the response is a stream or a body, whatever its headers
say. Either reader turns bytes into events and hands them to the dialect, which keeps the reply's state, flags
each fault, and mends the event. Events wait in the outbox while a check holds them, and the delivery writes
them out. The modes run the same checks and differ only in what the client gets:

- report: the input, untouched and at once;
- repair: the mended events;
- rescue: the same, with the repairs that take judgement too;
- strict: the events as they came, and an error in place of the first with an error-level finding.

There is no I/O and no clock here. The caller says what the time is, and when a silence has gone on too long.
"""

from collections.abc import Callable, Mapping
from functools import partial

from .checks import Exchange, check_pace, check_unfinished
from .delivery import LOST_CALL, Delivery, Format, Stage
from .dialects import Dialect, dialect_named
from .findings import Finding, Form, Mode, Policy, describe, rules
from .protocol import EVENT_STREAM, JSON, PERMANENT, End, Failure, Head, Pace, Reply
from .requests import Diagnosis, Outgoing, diagnose_exchange, has_missed_the_cache
from .wire import BodyReader, FastPath, StreamReader, UncheckedStream, cause_of, is_enough_to_tell, opens_a_stream

LONG_SILENCE = 10.0
"""Seconds of silence after which a client that leaves has probably met a stall."""

_HOW_IT_STOPPED = {
    End.CLEAN: "the server closed the stream",
    End.CUT: "the connection broke",
    End.OPEN: "the server went silent",
}
_KEEP_ALIVE = b": keep-alive\n"  # With a blank line after it, some clients would take it for an event.
_EVENTS_OF_AN_EMPTY_REPLY = 12
_OUTPUT_LOST = frozenset({"tokens-not-delivered", LOST_CALL})


class Checker:
    """Call `start`, `feed` any number of times, then `close`.

    `request` is the request's parsed body if known, or an `Outgoing` if the server gets another than the client sent.
    `now` is the Unix time, for a reply that lacks its own.
    `parser_works` says that the server has sent a call of its own for this model before, and `has_ended_bare` that
    its last reply to this very request ended with a bare end marker.
    `shortcut=False` turns the fast path off, and `delivery` makes the `Delivery`.
    """

    def __init__(
        self,
        dialect: str,
        request: object = None,
        *,
        mode: Mode = Mode.REPORT,
        policy: Policy | None = None,
        now: int = 0,
        parser_works: bool = False,
        has_ended_bare: bool = False,
        shortcut: bool = True,
        delivery: Callable[..., Delivery] = Delivery,
    ) -> None:
        kind = dialect_named(dialect)
        policy = policy or Policy.default()
        outgoing = request if isinstance(request, Outgoing) else Outgoing.of(kind.spec, request)
        self.cause: Diagnosis | None = None
        """Why the server refused, once closed. Where masking has taken its words, the caller sets this beforehand."""
        self._exchange = Exchange(dialect, outgoing.sent, policy, mode=mode, now=now)
        self._exchange.parser_works, self._exchange.has_ended_bare = parser_works, has_ended_bare
        self._exchange.is_translated = bool(outgoing.translation)
        self.clues = self._exchange.clues
        """The caller may add to these until it reads the findings."""
        self._path, self._changed_start = outgoing.path, outgoing.changed_start
        self._dialect: Dialect = kind(self._exchange)
        self._editor = self._dialect.make_editor()
        self._limits = policy.limits
        self._reports_only = mode is Mode.REPORT
        self._allows_fast_path = shortcut
        self._delivery = delivery(
            self._dialect, self._exchange.outbox, wants_stream=outgoing.asked.stream, hides_usage=outgoing.hides_usage
        )
        self._reader: StreamReader | BodyReader | None = None
        self._upstream_head: Head | None = None
        self._upstream_end: End | None = None
        self._content_type: str | None = None
        self._from_file = False
        self._opening = bytearray()
        self._size = 0
        self._gave_up = False
        self._unchecked: UncheckedStream | None = None
        self._fast_paths: tuple[FastPath, ...] = ()
        self._skimmed = 0
        if outgoing.change:
            self._exchange.flag(outgoing.change, None).record()
        for fault in (*outgoing.translation, *outgoing.faults):
            fault.report(self._exchange)

    @property
    def findings(self) -> list[Finding]:
        return self._exchange.report()

    @property
    def reply(self) -> Reply:
        return self._dialect.reply()

    @property
    def has_output(self) -> bool:
        """Until there is, the client need have seen nothing, and the request could go again."""
        return self._exchange.has_output or self._gave_up

    @property
    def early_failure(self) -> Failure | None:
        """Once closed: what went wrong, if there was no output."""
        if not _OUTPUT_LOST.isdisjoint(self._exchange.findings) and self.is_empty_so_far:
            return Failure("the reply was empty, although the model had written something", is_own=True)
        if self.has_output:
            return None
        how = _HOW_IT_STOPPED.get(self._upstream_end or End.CLEAN)
        return self._exchange.server_failure or Failure(f"{how} before any output", is_own=True)

    @property
    def is_empty_so_far(self) -> bool:
        """Whatever output there has been may be only the ending of a reply that is worth another try."""
        may_be = self.events <= _EVENTS_OF_AN_EMPTY_REPLY and self._exchange.will_repair("tokens-not-delivered")
        parts = (part for choice in self.reply.choices for part in choice.parts) if may_be else ()
        return may_be and not self._gave_up and all(part.kind == "text" and not part.text for part in parts)

    @property
    def failure(self) -> Failure | None:
        """The error with which the reply has ended, the server's or a repair's."""
        return self._exchange.failure or self._exchange.server_failure

    @property
    def keep_alives(self) -> int:
        """How many the server sent before any output."""
        return self._exchange.keep_alives

    @property
    def is_closed(self) -> bool:
        return self._upstream_end is not None

    @property
    def load(self) -> int:
        """The bytes that a check may have to go through at once: all but those of the events before any output."""
        return self._size - self._exchange.blank_size

    @property
    def events(self) -> int:
        return self._reader.events + self._skimmed if self._reader else 0

    @property
    def head(self) -> Head | None:
        """The status and content type for the client. No output comes while this is None."""
        if self._reports_only and self._upstream_head:
            return self._upstream_head
        return self._delivery.head

    @property
    def end(self) -> End | None:
        """How to end the client's response, once all of it has been handed out."""
        return self._upstream_end if self._reports_only and self._upstream_head else self._delivery.end

    @property
    def patience(self) -> float | None:
        """Once the reply looks whole: after how many seconds without an event to `close` it as OPEN."""
        return self._reader.patience if self._reader and not self._gave_up else None

    def start(self, status: int = 200, headers: Mapping[str, str] | None = None) -> None:
        """Without `headers` the bytes are a bare file, whose status cannot change. Empty ones were not kept."""
        self._upstream_head = Head(status)
        has_effects = partial(self._dialect.spec.has_effects, self._exchange.request.body)
        self._delivery.start(status, has_effects, self._exchange.may_lose_a_call, discards=self._reports_only)
        self._from_file = headers is None
        if self._from_file:
            self._delivery.commit_head()
        if headers:
            named = {name.lower(): value for name, value in headers.items()}
            self._content_type, self.clues.response = named.get("content-type", ""), f"server: {named.get('server')}\n"
        if status >= 400:
            self._exchange.form, self._exchange.refusal = Form.REFUSAL, str(status)
            self._open_reader(is_stream=False)

    def skim(self, data: bytes) -> bytes | None:
        """Like `feed`, for a read that is one event like the last. For any other it does nothing and returns None.

        Such a read changes none of `head`, `end` and `patience`, so the caller need not look at them again.
        """
        size = len(data)
        if size > self._limits.event or self._size > self._limits.stream:
            return None
        try:
            for path in self._fast_paths:
                if (match := path.shape.fullmatch(data)) and (output := path.take(match, self._skimmed)) is not None:
                    break
            else:
                return None
        except Exception as error:
            self._break_off(error)
            return None
        self._skimmed += 1
        self._size += size
        return data if self._reports_only else output

    def feed(self, data: bytes) -> bytes:
        self._count_skimmed()
        if self._unchecked:
            self._unchecked.feed(data)
        elif self._gave_up:
            self._delivery.write(data)
        else:
            try:
                self._read(data)
            except Exception as error:
                self._break_off(error)
        return data if self._reports_only else self._delivery.take()

    def release_head(self) -> bytes:
        """Stop waiting for a first event that might change the status."""
        delivery, asked_stream = self._delivery, self._exchange.request.stream
        if self._converts and not delivery.wants_stream:
            return b""  # The client expects to wait for its body, and would lose the status of an error.
        if self._reader is None and asked_stream is not None:
            delivery.set_format(Format.STREAM if delivery.wants_stream else Format.BODY)
            self._expect_content_type(EVENT_STREAM if asked_stream else JSON)
        if self._converts or (isinstance(self._reader, BodyReader) and self._will_stream):
            self._delivery.commit_to_stream()
        delivery.commit_head()
        return self.feed(b"")

    def begin_stream(self) -> bool:
        """Commit the head, even before `start`, if the client will get a stream. Return whether it will."""
        if will_stream := self._will_stream:
            self._delivery.commit_to_stream()
        return will_stream

    def keep_alive(self) -> bytes:
        """A keep-alive, if the client's stream has room for one. Even before `start`, this commits the head."""
        if self._will_stream and self._exchange.flag("keepalive-added", None).record():
            self._delivery.commit_to_stream()
            self._delivery.write(_KEEP_ALIVE)
        return self._delivery.take()

    def interrupt(self, failure: Failure) -> bytes:
        """End the reply for a reason of the caller's own. Return the error, if the reply has a place for one."""
        self._count_skimmed()
        if not (self._reports_only and self._upstream_head):
            self._delivery.fail(failure)
            return self._delivery.take()
        if self._reader is None:
            has_place = EVENT_STREAM in (self._content_type or "").lower() and not self._opening
        else:
            has_place = isinstance(self._reader, StreamReader) and not self._reader.backlog and not self._gave_up
        return b"".join(event.as_frame() for event in self._dialect.errors.events(failure)) if has_place else b""

    def close(
        self, end: End = End.CLEAN, *, silence: float = 0.0, problem: str | None = None, pace: Pace | None = None
    ) -> bytes:
        """The response is over, `silence` seconds after its last byte. `problem` says why, where that is known."""
        self._count_skimmed()
        self._upstream_end = end
        if end is End.CLIENT_LEFT and silence >= (self.patience or float("inf")):
            end = End.OPEN
        if not self._gave_up:
            try:
                self._close(end, silence, problem)
                if pace and self._dialect.ended and self._delivery.format is Format.STREAM:
                    check_pace(self._exchange, pace, self.events, lambda: self.reply.usage)
            except Exception as error:
                self._break_off(error)
        if self._unchecked:
            self._unchecked.close(end, problem or _HOW_IT_STOPPED.get(end, ""))
        self._delivery.close(end)
        return self._delivery.take()

    @property
    def _converts(self) -> bool:
        return self._delivery.wants_stream != self._exchange.request.stream

    @property
    def _will_stream(self) -> bool:
        """The client will get a stream, whatever the server has yet to send."""
        delivery = self._delivery
        if self._reports_only or self._gave_up or delivery.end or not delivery.wants_stream or self._dialect.ended:
            return False
        if isinstance(self._reader, BodyReader) and delivery.format is not Format.STREAM:
            return self._exchange.form is not Form.REFUSAL and self._exchange.will_repair("body-instead-of-stream")
        return True

    def _count_skimmed(self) -> None:
        if self._skimmed and isinstance(self._reader, StreamReader):
            self._reader.skip(self._skimmed)
        self._fast_paths, self._skimmed = (), 0

    def _read(self, data: bytes) -> None:
        if self._reader is None:
            self._opening += data
            self._exchange.keep_alives += data.isspace() and self._opening.isspace()
            self._pass_leading_space()
            if is_enough_to_tell(self._opening, len(data)):
                self._open_reader(self._opens_a_stream())
        else:
            self._reader.feed(data)
        self._size += len(data)
        self._limits.enforce("body", len(self._opening))
        if isinstance(self._reader, StreamReader):
            self._limits.enforce("stream", self._size)
            self._fast_paths = self._reader.ready_fast_paths if self._delivery.end is None else ()

    def _close(self, end: End, silence: float, problem: str | None) -> None:
        exchange = self._exchange
        if end is End.CLIENT_LEFT:
            self._delivery.flush(held_too=True)
            if silence >= LONG_SILENCE:
                exchange.flag("client-left-in-silence", None, seconds=round(silence))
        elif self._upstream_head is None:
            cause = problem or "the server never answered"
            exchange.flag("no-response", None, cause=cause).record()
            self._delivery.fail(Failure.of_rule("no-response", cause, 504 if end is End.OPEN else 502))
        else:
            reader = self._reader or self._open_reader(self._opens_a_stream())
            if exchange.form is Form.STREAM and end is not End.CLEAN:
                exchange.form = Form(end.value)
            exchange.outbox.has_timed_out = end is End.OPEN and reader.patience is None
            reader.close(end, problem or _HOW_IT_STOPPED[end])
            if exchange.has_output and not exchange.has_checked_text:
                check_unfinished(exchange, self.reply.choices)
            if failure := exchange.server_failure:
                self.cause = self.cause or diagnose_exchange(exchange, failure, self._path)
                if self.cause:
                    self.cause.report(exchange)
            elif self._changed_start and has_missed_the_cache(exchange.request, self.reply.usage):
                self._changed_start.report(exchange)

    def _pass_leading_space(self) -> None:
        """Some servers keep a slow reply alive with white space."""
        if self._delivery.stage is not Stage.PENDING and self._opening[:1].isspace():
            length = len(self._opening) - len(self._opening.lstrip())
            if self._delivery.wants_stream is not False:
                length = self._opening.rfind(b"\n", 0, length) + 1
            self._delivery.write(bytes(self._opening[:length]))
            del self._opening[:length]

    def _opens_a_stream(self) -> bool:
        return opens_a_stream(self._opening, self._content_type, self._dialect.spec, self._limits)

    def _open_reader(self, is_stream: bool) -> StreamReader | BodyReader:
        delivery, exchange = self._delivery, self._exchange
        if not is_stream:
            if exchange.request.stream is None and exchange.form is Form.STREAM:
                exchange.form = Form.BODY
            head = Head((self._upstream_head or Head(200)).status, self._content_type)
            self._reader = BodyReader(self._dialect, delivery, self._editor, head, from_file=self._from_file)
        else:
            if exchange.request.stream is not False:
                self._expect_content_type(EVENT_STREAM)
            is_unasked = exchange.request.stream is False
            may_gather = exchange.flag("stream-instead-of-body", None).record() if is_unasked else True
            gathers = may_gather and delivery.wants_stream is False
            delivery.set_head(content_type=JSON if gathers else None)
            delivery.set_format(Format.GATHERED if gathers else Format.STREAM)
            delivery.editor = self._editor
            if self._editor and gathers:
                self._editor.expect_whole()
            self._reader = StreamReader(
                self._dialect, delivery, self._editor, from_file=self._from_file, fast_path=self._allows_fast_path
            )
        opening, self._opening = bytes(self._opening), bytearray()
        self._reader.feed(opening)
        return self._reader

    def _expect_content_type(self, expected: str) -> None:
        sent, self._content_type = self._content_type, None
        if sent is not None and expected not in sent.lower():
            self._delivery.retype(
                expected, self._exchange.flag("content-type-wrong", None, sent=sent, expected=expected)
            )

    def _break_off(self, error: Exception) -> None:
        """A limit, or a bug in a rule, must neither pass unseen nor take the reply down with it."""
        rule_id, facts = cause_of(error, self._limits)
        exchange = self._exchange
        exchange.flag(rule_id, None, **facts)
        must_scatter = not isinstance(self._reader, StreamReader) and self._will_stream
        self._gave_up, self._fast_paths = True, ()
        is_edited = self._delivery.drop_editor()
        if self._converts or self._delivery.format is Format.GATHERED or must_scatter or is_edited:
            # The server's bytes are not in the form that the client expects, so they cannot pass as they are.
            status = PERMANENT if rule_id == "limit-exceeded" else 502
            exchange.outbox.fail(Failure.of_rule(rule_id, describe(rules()[rule_id], "default", facts), status))
        if exchange.failure is not None:
            self._delivery.fail(exchange.failure)
            return
        if isinstance(self._reader, StreamReader):
            self._unchecked = self._reader.give_up()
        elif self._reader:
            self._reader.give_up()
        else:
            self._delivery.write(bytes(self._opening))
        self._delivery.commit_head()
