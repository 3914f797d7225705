"""Reads a captured response's frames and their timing. Any part of a capture may be missing or wrong."""

from bisect import bisect_left
from dataclasses import dataclass
from typing import Any, TypeGuard

from ...validator import Response, wire
from ...validator.protocol import as_object, is_array, is_count


def is_stream(response: Response) -> bool:
    return (response.status or 0) < 400 and wire.is_stream(response.body)


def seconds_taken(response: Response) -> float | None:
    end = as_object(response.extra.get("timing")).get("end")
    return end if _is_seconds(end) else None


@dataclass(frozen=True)
class Timing:
    """Seconds since the request. Read `n` came at `times[n]`, and ended at byte `offsets[n]` of the body."""

    head: float
    times: list[float]
    offsets: list[int]
    end: float

    @classmethod
    def of(cls, response: Response) -> "Timing | None":
        timing = as_object(response.extra.get("timing"))
        head, reads = timing.get("head", 0), timing.get("reads")
        if not (is_array(reads) and _is_seconds(head)):
            return None
        times: list[float] = []
        offsets: list[int] = []
        now, offset, size = head, 0, len(response.body)
        for read in reads:
            if not (is_array(read) and len(read) == 2 and _is_seconds(read[0]) and is_count(read[1])):
                return None
            now, offset = max(now, read[0]), min(offset + read[1], size)
            times.append(now)
            offsets.append(offset)
        if offset < size:  # Masking and repair change a body's length.
            times.append(now)
            offsets.append(size)
        return cls(head, times, offsets, max(now, seconds_taken(response) or 0))

    def arrival(self, offset: int) -> float:
        """When the first `offset` bytes had come."""
        return self.times[min(bisect_left(self.offsets, offset), len(self.times) - 1)] if self.times else self.head


def _is_seconds(value: Any) -> TypeGuard[float]:
    return type(value) in (int, float) and 0 <= value < 1e7
