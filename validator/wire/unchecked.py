"""Relays a stream that can no longer be checked, past a limit or after a bug, but still detects truncation.

No event is parsed here, since parsing may be what failed. Regexes find each finish reason and each piece of a call's
arguments. They cannot match inside text, where JSON escapes every quote. The event that would tell the client of a
success goes out only if every choice has finished and the arguments' brackets are closed.
"""

import re
import traceback
from contextlib import suppress
from pathlib import PurePath

from ..checks import is_cut_short, meaning_of, tells_of_failure
from ..delivery import Delivery
from ..dialects import Dialect, Spec
from ..findings import LimitExceeded, Limits
from ..protocol import JSON_STRING, Brackets, Choice, End, Json, as_text, parse
from .sse import Parser

_ARGUMENTS = re.compile(rb'"(?:arguments|partial_json)"\s*:\s*(%s)' % JSON_STRING)
_END_MARKER = re.compile(rb'\A\s*\[DONE\]|"type"\s*:\s*"message_stop"')


def cause_of(error: Exception, limits: Limits) -> tuple[str, Json]:
    """The rule that reports why checking has stopped, and the facts for its message."""
    if isinstance(error, LimitExceeded | RecursionError):
        name = error.name if isinstance(error, LimitExceeded) else "nesting"
        return "limit-exceeded", {"name": name, "limit": getattr(limits, name)}
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return "internal-error", {"error": type(error).__name__, "place": f"{PurePath(frame.filename).name}:{frame.lineno}"}


class UncheckedStream:
    def __init__(self, dialect: Dialect, delivery: Delivery, held: bytes, in_doubt: bytes) -> None:
        """Take over a stream. `held` is read but not delivered, and `in_doubt` is the event where checking stopped."""
        self._exchange = dialect.exchange
        self._delivery = delivery
        self._finish = re.compile(dialect.spec.finish_pattern)
        self._parser = Parser()
        self._is_cut_short = False
        self._has_failed = False
        choices = _choices_of(dialect)
        delivered = sum(choice.finish is not None for choice in choices) - len(self._finish.findall(held))
        self._unfinished = (self._exchange.request.choices or 1) - max(delivered, 0)
        self._brackets = _closed_brackets()
        so_far = [call.arguments for choice in choices for call in choice.calls if not call.free_form]
        so_far = [] if dialect.spec.repeats_output else so_far
        unread = [piece for piece in _arguments_in(in_doubt) if not any(text.endswith(piece) for text in so_far)]
        for piece in (*so_far, *unread):
            self._brackets.feed(piece)
        self._take(held, is_new=False)

    def feed(self, data: bytes) -> None:
        self._take(data, is_new=True)
        if self._parser.backlog > self._exchange.policy.limits.body:
            self._fail("one of its events has no end")

    def close(self, end: End, how: str) -> None:
        rest = self._parser.take_backlog()
        if self._unfinished > 0 and end is not End.CLIENT_LEFT:
            self._fail(how)
        self._delivery.write(rest)

    def _take(self, data: bytes, *, is_new: bool) -> None:
        if self._delivery.end is not None:
            return
        self._parser.receive(data)
        while frame := self._parser.next_frame():
            for piece in _arguments_in(frame.data or b"") if is_new else ():
                self._brackets.feed(piece)
            if not self._has_failed and (problem := self._problem_in(frame.data or b"")):
                self._fail(problem)
            self._delivery.write(frame.raw)

    def _problem_in(self, data: bytes) -> str | None:
        for word in map(bytes.decode, self._finish.findall(data)):
            self._unfinished -= 1
            # On Responses, "failed" is the server's own error, which must stay the last word.
            self._is_cut_short |= word in ("incomplete", "failed") or is_cut_short(meaning_of(word))
            if tells_of_failure(word) and word != "failed":
                return f"it finishes with {word}"
            if self._unfinished <= 0 and not (self._brackets.closed or self._is_cut_short):
                return "it finishes inside a call's arguments"
        if self._unfinished > 0 and _END_MARKER.search(data):
            if not (self._exchange.policy.trust_done and self._brackets.closed):
                return "it ends without a finish"
            self._unfinished = 0
        return None

    def _fail(self, how: str) -> None:
        if self._has_failed:
            return
        self._has_failed = True
        self._exchange.flag("stream-truncated", None, "unchecked", how=how).fail()
        if self._exchange.failure is not None:
            self._delivery.fail(self._exchange.failure)


def hides_a_cut_call(body: bytes, spec: Spec) -> bool:
    """Whether a body that cannot be checked has unclosed arguments, and does not say that it was cut."""
    brackets = _closed_brackets()
    for arguments in _arguments_in(body):
        brackets.feed(arguments)
    return not brackets.closed and f'"{spec.word_for("length")}"'.encode() not in body


def _arguments_in(data: bytes) -> list[str]:
    return [as_text(parse(piece)) for piece in _ARGUMENTS.findall(data)]


def _closed_brackets() -> Brackets:
    brackets = Brackets()
    brackets.closed = True
    return brackets


def _choices_of(dialect: Dialect) -> tuple[Choice, ...]:
    with suppress(Exception):  # The bug may have corrupted its state. Knowing less only makes an error likelier.
        return dialect.reply().choices
    return ()
