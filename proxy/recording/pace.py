"""When a response's pieces of output came, and the stalls between them.

Only text, reasoning and a call's arguments count as output, so a keep-alive neither hides a stall nor splits it. They
are found by a pattern, since the proxy's traffic waits while this runs.
"""

import re
from collections.abc import Iterable
from statistics import median_low
from typing import NamedTuple

SHORTEST_STALL = 1.0
_STALL_FACTOR = 8
_OUTPUT = re.compile(
    rb'"(?:content|text|refusal|reasoning|reasoning_content|thinking|arguments|partial_json|delta)" ?: ?"[^"]'
)
_LONGEST_MATCH = 32


class Silence(NamedTuple):
    """A time without output, in seconds since the request."""

    start: float
    end: float

    @property
    def seconds(self) -> float:
        return self.end - self.start


class PaceMeter:
    """Takes a body's reads as they come. The wait for the first output is the prompt being read, and is no stall."""

    def __init__(self) -> None:
        self.first_output: float | None = None
        self.last_output: float | None = None
        self._offset = 0
        self._gaps: list[float] = []
        self._long: list[Silence] = []

    def add(self, body: bytes | bytearray, reads: Iterable[Iterable[float]]) -> None:
        """`reads` are the time and the size of each read of `body` that has not been added yet."""
        for at, size in reads:
            start, self._offset = self._offset, self._offset + int(size)
            matches = _OUTPUT.finditer(body, max(0, start - _LONGEST_MATCH), self._offset)
            if any(match.end() > start for match in matches):
                self._add_output(at)

    def stalls(self, now: float) -> list[Silence]:
        """The silences that are far above the stream's usual gap. The last may reach until `now`."""
        if self.last_output is None:
            return []
        long = [one for one in (*self._long, Silence(self.last_output, now)) if one.seconds >= SHORTEST_STALL]
        usual = median_low(self._gaps) if long and len(self._gaps) > 1 else 0
        return [one for one in long if one.seconds >= _STALL_FACTOR * usual]

    def _add_output(self, at: float) -> None:
        if self.last_output is None:
            self.first_output = at
        elif (gap := at - self.last_output) > 0:
            self._gaps.append(gap)
            if gap >= SHORTEST_STALL:
                self._long.append(Silence(self.last_output, at))
        self.last_output = at
