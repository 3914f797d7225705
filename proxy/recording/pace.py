"""When a response's pieces of output came, and the stalls between them.

Output is whatever the checker takes for output, so a keep-alive neither hides a stall nor splits it.
"""

from collections.abc import Iterable
from statistics import median_low
from typing import NamedTuple

from ...validator.dialects import DIALECTS, summarise_event
from ...validator.protocol import is_object, parse
from ...validator.wire import Parser

SHORTEST_STALL = 1.0
_STALL_FACTOR = 8


class Silence(NamedTuple):
    """A time without output, in seconds since the request."""

    start: float
    end: float

    @property
    def seconds(self) -> float:
        return self.end - self.start


class PaceMeter:
    """Takes a body's reads as they come. The wait for the first output is the prompt being read, and is no stall."""

    def __init__(self, dialect: str | None) -> None:
        self.first_output: float | None = None
        self.last_output: float | None = None
        self._spec = DIALECTS.get(dialect or "")
        self._parser = Parser()
        self._offset = 0
        self._last_event = self._last_with_output = b""
        self._gaps: list[float] = []
        self._long: list[Silence] = []

    @property
    def has_ended(self) -> bool:
        """Whether the reply is over, whatever has become of the connection."""
        latest = (self._last_event, self._last_with_output)
        return any(summarise_event(data).kind in ("finish", "done", "error") for data in latest)

    def add(self, body: bytes | bytearray, reads: Iterable[Iterable[float]]) -> None:
        """`reads` are the time and the size of each read of `body` that has not been added yet."""
        for at, size in reads if self._spec else ():
            start, self._offset = self._offset, self._offset + int(size)
            self._parser.receive(bytes(body[start : self._offset]))
            self._read_events(at)

    def close(self, at: float) -> None:
        """The last read came `at` that time. A body that is no stream is known to be whole only now."""
        self._parser.close()
        self._read_events(at)

    def stalls(self, now: float) -> list[Silence]:
        """The silences that are far above the stream's usual gap. The last may reach until `now`."""
        if self.last_output is None:
            return []
        current = () if self.has_ended else (Silence(self.last_output, now),)
        long = [one for one in (*self._long, *current) if one.seconds >= SHORTEST_STALL]
        usual = median_low(self._gaps) if long and len(self._gaps) > 1 else 0
        return [one for one in long if one.seconds >= _STALL_FACTOR * usual]

    def _read_events(self, at: float) -> None:
        while self._spec and (frame := self._parser.next_frame()):
            if frame.data:
                self._last_event = frame.data
                if is_object(event := parse(frame.data)) and not self._spec.is_blank(event):
                    self._last_with_output = frame.data
                    self._add_output(at)

    def _add_output(self, at: float) -> None:
        if self.last_output is None:
            self.first_output = at
        elif (gap := at - self.last_output) > 0:
            self._gaps.append(gap)
            if gap >= SHORTEST_STALL:
                self._long.append(Silence(self.last_output, at))
        self.last_output = at
