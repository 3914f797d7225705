"""Relays a stream that can no longer be checked, past a limit or after a bug, and still tells whole from cut.

Nothing is parsed here, since parsing may be what failed. Patterns find each finish and each piece of a call's
arguments. They cannot match inside text, where JSON escapes every quote. The line that would tell the client of a
success goes out only if every choice has finished and the arguments' brackets are closed.
"""

import re
from contextlib import suppress

from ..checks import is_cut_short, meaning_of, tells_of_failure
from ..delivery import Delivery
from ..dialects import Dialect, Spec
from ..protocol import JSON_STRING, Brackets, Choice, End, as_text, parse

_LINE = re.compile(rb"[^\r\n]*+(?:\r\n|\r|\n)")
_ARGUMENTS = re.compile(rb'"(?:arguments|partial_json)"\s*:\s*(%s)' % JSON_STRING)
_END_MARKER = re.compile(rb'^(?:data:)?\s*\[DONE\]|"type"\s*:\s*"message_stop"')


class UncheckedStream:
    def __init__(self, dialect: Dialect, delivery: Delivery, held: bytes, in_doubt: bytes) -> None:
        """`held` has been read but not delivered. `in_doubt` is the event in it on which the checks broke off."""
        self._exchange = dialect.exchange
        self._delivery = delivery
        self._finish = re.compile(dialect.spec.finish_pattern)
        self._buffer = bytearray()
        self._name = b""  # An `event:` line, which waits for its data.
        self._is_inside_event = False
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
        if len(self._buffer) > self._exchange.policy.limits.body:
            self._fail("one of its lines has no end")

    def close(self, end: End, how: str) -> None:
        if self._unfinished > 0 and end is not End.CLIENT_LEFT:
            self._fail(how)
        self._delivery.write(self._name + self._buffer)

    def _take(self, data: bytes, *, is_new: bool) -> None:
        if self._delivery.end is not None:
            return
        last_break = max(data.rfind(b"\n"), data.rfind(b"\r")) + 1
        if last_break:
            lines, self._buffer = bytes(self._buffer) + data[:last_break], bytearray()
            for line in _LINE.finditer(lines):
                self._pass(line[0], is_new=is_new)
        self._buffer += data[last_break:]

    def _pass(self, line: bytes, *, is_new: bool) -> None:
        if line.startswith(b"event:") or (line == b"\n" and self._name.endswith(b"\r")):
            self._name = self._name + line if line == b"\n" else line
            return
        for piece in _arguments_in(line) if is_new else ():
            self._brackets.feed(piece)
        if not self._has_failed and (problem := self._problem_in(line)):
            self._fail(problem)
        self._delivery.write(self._name + line)
        self._name = b""
        if not line.startswith(b":"):
            self._is_inside_event = not line.isspace()

    def _problem_in(self, line: bytes) -> str | None:
        for word in map(bytes.decode, self._finish.findall(line)):
            self._unfinished -= 1
            # On Responses, "failed" is the server's own error, which must stay the last word.
            self._is_cut_short |= word in ("incomplete", "failed") or is_cut_short(meaning_of(word))
            if tells_of_failure(word) and word != "failed":
                return f"it finishes with {word}"
            if self._unfinished <= 0 and not (self._brackets.closed or self._is_cut_short):
                return "it finishes inside a call's arguments"
        if self._unfinished > 0 and _END_MARKER.search(line):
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
            self._delivery.write(b"\n" if self._is_inside_event else b"")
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
    with suppress(Exception):  # The bug may have spoilt its state. Knowing less only makes an error likelier.
        return dialect.reply().choices
    return ()
