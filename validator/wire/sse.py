"""An incremental parser for server-sent events.

It follows the WHATWG rules, and keeps every byte: the frames' `raw`, joined, is the input. Where those rules
would lose a payload (no blank line between events, no `data:` in front of JSON), the frame carries the payload
that was meant and names the `flaw`. The frames never depend on how the input was cut into reads.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum, auto

from ..protocol import DONE, parse

BOM = b"\xef\xbb\xbf"

_PLAIN_FRAME = re.compile(rb"(?:event: ([\w.]++)\r?\n)?data: ")
_LONGEST_PLAIN = 2**18
_CR, _LF = b"\r\n"
_MOST_RESCANNED = _BLOCK = 2**14


class FrameKind(Enum):
    EVENT = auto()  # One or more fields.
    COMMENT = auto()  # A comment line between events. It goes out at once, since it may be a keep-alive.
    BLANK = auto()  # A blank line that ends no event.
    BOM = auto()
    LATE_LF = auto()  # The second half of a CRLF whose CR has already ended an event.


class Flaw(Enum):
    UNSEPARATED = auto()
    UNPREFIXED = auto()
    MISSPELT = auto()  # Such as " data:" or "Data:".
    ERROR_FIELD = auto()
    UNFINISHED = auto()  # The input ended inside the frame.


@dataclass(slots=True)
class Frame:
    kind: FrameKind
    raw: bytes
    data: bytes | None = None
    name: str | None = None
    other_lines: tuple[bytes, ...] = ()
    flaw: Flaw | None = None


def _plain_frame(buffer: bytes | bytearray, start: int) -> Frame | None:
    """A shortcut for the usual frame: one data line, perhaps after an event name. None for any other."""
    head = _PLAIN_FRAME.match(buffer, start)
    end = buffer.find(b"\n", head.end(), start + _LONGEST_PLAIN) if head else -1
    if head is None or end < 0 or not buffer.startswith((b"\n\n", b"\n\r\n"), end):
        return None
    raw = bytes(buffer[start : end + (2 if buffer[end + 1] == _LF else 3)])
    data = raw[head.end() - start : end - start].removesuffix(b"\r")
    return None if b"\r" in data else Frame(FrameKind.EVENT, raw, data, head[1].decode() if head[1] else None)


def _line_end(buffer: bytearray, start: int) -> int | None:
    """Find the next CR or LF. A regex is far slower on long lines, and the blocks keep this linear with bare CRs."""
    for at in range(start, len(buffer), _BLOCK):
        feed = buffer.find(b"\n", at, at + _BLOCK)
        end = buffer.find(b"\r", at, at + _BLOCK if feed < 0 else feed)
        if max(end, feed) >= 0:
            return feed if end < 0 else end
    return None


def whole_frame(raw: bytes) -> Frame:
    """Parse bytes that are known to be exactly one event."""
    return _plain_frame(raw, 0) or next(frames_of(raw), Frame(FrameKind.BLANK, raw))


def frames_of(stream: bytes) -> Iterator[Frame]:
    parser = Parser()
    parser.receive(stream)
    parser.close()
    return iter(parser.next_frame, None)


class Parser:
    """An incremental SSE parser. Call `receive` with bytes, then `next_frame` until it returns None."""

    def __init__(self) -> None:
        self._buffer = bytearray()
        self._start = 0  # Where the frame in progress begins.
        self._line = 0  # Where its next line begins.
        self._searched = 0  # How far that line has been searched for its end.
        self._at_beginning = True
        self._closed = False
        self._after_bare_cr = False
        self._expect_late_lf = False
        self._eager = False  # The last event had no blank line, so do not keep the next one waiting for its own.
        self._data: list[bytes] = []
        self._name: str | None = None
        self._other_lines: list[bytes] = []
        self._flaw: Flaw | None = None

    @property
    def backlog(self) -> int:
        return len(self._buffer) - self._start

    @property
    def is_between_frames(self) -> bool:
        """Whether the next byte starts a frame, with no special case pending."""
        return self._line == self._start and not (self._eager or self._after_bare_cr)

    def receive(self, data: bytes) -> None:
        del self._buffer[: self._start]
        self._line -= self._start
        self._searched -= self._start
        self._start = 0
        self._buffer += data

    def close(self) -> None:
        self._closed = True

    def take_backlog(self) -> bytes:
        return self._take_raw(len(self._buffer))

    def skip(self, run: Callable[[bytearray, int], tuple[int, list[bytes]]]) -> list[bytes]:
        """Between frames, let `run` consume whole ones unparsed. It returns where they end, and an output for each."""
        if not self.is_between_frames or self._searched - self._start > _MOST_RESCANNED:
            return []
        end, made = run(self._buffer, self._start)
        if made:
            self._start = self._line = self._searched = end
        return made

    def next_frame(self) -> Frame | None:
        if not self.backlog:
            return None
        if self._at_beginning:
            if self.backlog < len(BOM) and BOM.startswith(self._buffer) and not self._closed:
                return None
            self._at_beginning = False
            if self._buffer.startswith(BOM):
                return Frame(FrameKind.BOM, self._take_raw(len(BOM)))
        if self._expect_late_lf:
            self._expect_late_lf = False
            if self._buffer[self._start] == _LF:
                return Frame(FrameKind.LATE_LF, self._take_raw(self._start + 1))
        if self._searched == self._start and self.is_between_frames:
            if frame := _plain_frame(self._buffer, self._start):
                self._start = self._line = self._searched = self._start + len(frame.raw)
                return frame
        while bounds := self._find_line():
            if frame := self._read_line(*bounds):
                return frame
        return self._finish_frame(len(self._buffer), Flaw.UNFINISHED) if self._closed else None

    def _find_line(self) -> tuple[int, int] | None:
        """Where the next line's text ends, and where its terminator does."""
        size = len(self._buffer)
        end = _line_end(self._buffer, self._searched)
        if end is None:
            self._searched = size
            return (size, size) if self._closed and self._line < size else None
        if self._buffer[end] == _LF:
            return end, end + 1
        if end == self._line and self._after_bare_cr:
            # A stream of bare CRs would wait for ever to see whether an LF follows.
            self._expect_late_lf = True
            return end, end + 1
        if end + 1 == size and not self._closed:
            self._searched = end
            return None
        return end, end + (2 if self._buffer.startswith(b"\r\n", end) else 1)

    def _read_line(self, end: int, after: int) -> Frame | None:
        begin = self._line
        line = bytes(self._buffer[begin:end])
        if self._data and self._begins_another_event(line):
            self._eager = self._flaw is None
            return self._finish_frame(begin, Flaw.UNSEPARATED)
        self._line = self._searched = after
        self._after_bare_cr = self._buffer[after - 1] == _CR
        if not line:
            self._eager = False
            return self._finish_frame(after) if begin > self._start else Frame(FrameKind.BLANK, self._take_raw(after))
        if line.startswith(b":") and begin == self._start and after > end:
            return Frame(FrameKind.COMMENT, self._take_raw(after))
        self._read_field(line)
        needs_no_blank = self._eager or self._flaw is Flaw.UNPREFIXED
        if needs_no_blank and not line[:1].isspace() and self._data_is_whole():
            return self._finish_frame(after, Flaw.UNSEPARATED)
        return None

    def _read_field(self, line: bytes) -> None:
        if self._flaw is Flaw.UNPREFIXED or (line.startswith((b"{", b"[")) and not self._data):
            self._flaw = Flaw.UNPREFIXED
            self._data.append(line)
            return
        field, _, value = line.partition(b":")
        value = value.removeprefix(b" ")
        if field == b"data":
            self._data.append(value)
        elif field == b"event":
            self._name = value.decode(errors="replace")
        elif field == b"error" and not self._data:
            self._name, self._flaw = "error", Flaw.ERROR_FIELD
            self._data.append(value)
        elif not self._data and value.startswith((b"{", b"[")) and field.removeprefix(BOM).strip().lower() == b"data":
            self._flaw = Flaw.MISSPELT
            self._data.append(value)
        else:
            self._other_lines.append(line)

    def _begins_another_event(self, line: bytes) -> bool:
        if line.startswith((b"data:", b"error:", b"{")):
            is_one_line = self._flaw is not None or (self._eager and b"{" not in self._data[0])
            return (is_one_line and line[:1] != b"{") or self._data_is_whole()
        return line.startswith(b"event:") and (self._name is not None or self._eager) and self._data_is_whole()

    def _data_is_whole(self) -> bool:
        last = self._data[-1].rstrip() if self._data else b""
        if last.lstrip() == DONE:
            return len(self._data) == 1
        # An indented closing bracket is an inner one. Skipping those keeps pretty-printed JSON linear.
        if not last.endswith((b"}", b"]")) or (len(self._data) > 1 and last[:1].isspace()):
            return False
        return parse(b"\n".join(self._data).decode(errors="replace")) is not None

    def _finish_frame(self, end: int, flaw: Flaw | None = None) -> Frame:
        data = b"\n".join(self._data) if self._data else None
        flaw = flaw if flaw is Flaw.UNFINISHED and self._flaw is not Flaw.ERROR_FIELD else self._flaw or flaw
        frame = Frame(FrameKind.EVENT, self._take_raw(end), data, self._name, tuple(self._other_lines), flaw)
        self._data, self._name, self._other_lines, self._flaw = [], None, [], None
        return frame

    def _take_raw(self, end: int) -> bytes:
        raw = bytes(self._buffer[self._start : end])
        self._start = self._line = self._searched = end
        return raw
