"""Writes a Chat reply in the client's dialect, as it arrives.

It reads the checker's output, so it makes no repairs. Text goes out at once. Calls wait for the finish: they may come
interleaved, and an agent runs each as soon as it is complete, even if the reply then fails. A reply succeeds only if it
has a finish reason and then ends cleanly.
"""

from collections.abc import Callable
from dataclasses import replace

from ..captures import Response
from ..checks import find_error, is_cut_short, read_error
from ..dialects import MAIN, ChunkReader
from ..protocol import DONE, JSON, End, Failure, Json, Part, encode, is_object, parse, quote
from ..requests import diagnose_failure
from ..wire import FrameKind, Parser
from .converter import Converter, frame_of
from .request import Translation
from .shortcut import Shortcut

_FINISHES = ("stop", "tool_calls", "length", "content_filter")


class _Failed(Exception):
    def __init__(self, failure: Failure) -> None:
        self.failure = failure


class Translator(Converter):
    """Translates one Chat reply to the client's dialect. `serial` makes its ids unique, and `now` is the Unix time."""

    def __init__(self, translation: Translation, serial: str, now: int) -> None:
        self.streams = bool(translation.body.get("stream"))
        self._spec = translation.spec
        self._stop_sequences = translation.stop_sequences
        self._reader = ChunkReader(translation.spec.signature_key or "", translation.call_ids, serial)
        self._writer = translation.bridge.writer(serial, now)
        self._parser = Parser()
        self._shortcut: Shortcut | None = None
        self._misses = 0
        self._has_begun = False
        self._end: End | None = None

    def feed(self, data: bytes) -> bytes:
        if self._shortcut and (text := self._shortcut.text_in(data)):
            self._misses = 0
            return frame_of(self._writer.numbered(self._writer.more(text)))
        self._shortcut = None
        if self._end:
            return b""
        events = [] if self._has_begun else self._writer.start()
        self._has_begun = True
        self._parser.receive(data)
        try:
            while not self._end and (frame := self._parser.next_frame()):
                if frame.kind is FrameKind.COMMENT:  # Neither agent counts a comment as a sign of life.
                    events.append(self._writer.ping())
                elif frame.data:
                    events += self._read(frame.data, frame.name)
                    if frame.raw == data and not (self._end or self._parser.backlog):
                        self._learn(data)
        except _Failed as failed:
            events += self._fail(failed.failure)
        return self._framed(events)

    def close(self, end: End) -> tuple[bytes, End]:
        self._parser.close()
        output = self.feed(b"")
        try:
            if self._end is None and end is not End.CLEAN:
                raise _broken("stream-truncated", "the server's reply broke off")
            events = [] if self._end else self._finish()
        except _Failed as failed:
            events = self._fail(failed.failure)
        return output + self._framed(events), self._end or End.CLEAN

    def whole(self, response: Response) -> Response:
        status, body = response.status or 502, parse(response.body)
        try:
            if status >= 400:
                raise _Failed(replace(find_error(body) or read_error(response.body, status), status=status))
            events = self._writer.start() + self._add(body, None, self._reader.read_body) + self._finish()
        except _Failed as failed:
            failure = _as_the_vendor_would(failed.failure)
            return Response(failure.status, {"content-type": JSON}, encode(self._spec.error_body(failure)))
        return Response(200, {"content-type": JSON}, encode(self._writer.body(events)))

    def _learn(self, frame: bytes) -> None:
        """Learning costs more than reading a chunk, so it grows rare in a stream where no pattern ever fits."""
        self._misses += 1
        if self._reader.text_keys and (self._misses < 8 or self._misses % 32 == 0):
            self._shortcut = Shortcut.after(frame, self._reader.text_keys)

    def _read(self, data: bytes, name: str | None) -> list[Json]:
        if (chunk := parse(data)) is None and data.strip() == DONE:
            return self._finish()
        return self._add(chunk, name, self._reader.read)

    def _add(self, data: object, name: str | None, read: Callable[[Json], list[Part]]) -> list[Json]:
        """Translate a chunk or a body to the client's events. `name` is the chunk's SSE event name."""
        is_plain = is_object(data) and "error" not in data and data.get("choices")
        if not is_plain and (failure := find_error(data, name)):
            raise _Failed(failure)
        if not is_object(data):
            raise _broken("json-invalid", "the server's reply is not a JSON object")
        try:
            return [event for piece in read(data) for event in self._writer.add(piece)]
        except ValueError as error:
            raise _broken("schema-violation", f"the server's reply cannot be read: {error}") from None

    def _finish(self) -> list[Json]:
        parts, finish = self._reader.end()
        if not finish.reason:
            raise _broken("finish-reason-missing", "the server's reply has no finish reason")
        if finish.reason not in _FINISHES:
            raise _broken(
                "finish-reason-unknown", f"the finish reason {quote(finish.reason)} may or may not mean a whole reply"
            )
        if any(part.kind == "call" and not part.name for part in parts):
            raise _broken("tool-name-missing", "a call in the server's reply has no name")
        if not is_cut_short(finish.reason):
            parts = [
                replace(part, text="{}") if part.kind == "call" and not part.text.strip() else part for part in parts
            ]
        if not (self.streams or self._spec.body_holds_cut_arguments):
            whole = parts[:-1] if is_cut_short(finish.reason) else parts
            if any(part.kind == "call" and not is_object(parse(part.text)) for part in whole):
                raise _broken("tool-arguments-invalid", "the model wrote arguments that are not a JSON object")
        self._end = End.CLEAN
        return self._writer.finish(
            parts, finish._replace(stop=finish.stop if finish.stop in self._stop_sequences else None)
        )

    def _fail(self, failure: Failure) -> list[Json]:
        self._end = self._writer.end_after_error
        return self._writer.fail(_as_the_vendor_would(failure).without_status())

    def _framed(self, events: list[Json]) -> bytes:
        return b"".join([frame_of(self._writer.numbered(event)) for event in events])


def _broken(rule_id: str, message: str) -> _Failed:
    return _Failed(Failure.of_rule(rule_id, message))


def _as_the_vendor_would(failure: Failure) -> Failure:
    """Reword a context overflow in the vendor's words, the only ones on which an agent compacts."""
    if failure.message.startswith("wirelint: "):
        return replace(failure, siblings={})
    cause = diagnose_failure(failure.status, failure, {}, MAIN)
    if cause.rule == "context-exceeded" and cause.case != "bytes":
        return Failure.of_overflow(cause.rule, failure.message)
    return replace(failure, siblings={})
