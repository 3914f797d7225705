"""The exchanges that a served page can show."""

import math
import pickle
from dataclasses import replace
from itertools import count

from ...validator.protocol import Json
from ..entry import Entry

_ROW_SIZE = 2**13  # At most what a row takes, which also bounds how many small exchanges the page must list.


class Store:
    """Holds the latest exchanges that fit in `limit` bytes. They are pickled, which makes their size exact."""

    def __init__(self, limit: float = math.inf) -> None:
        self.size = 0
        self.first = 1
        """Ids count from 1, and those below this one are gone."""
        self._limit = limit
        self._ids = count(1)
        self._held: dict[int, tuple[Json, bytes]] = {}

    def add(self, entry: Entry, **facts: object) -> None:
        """`facts` go in the entry's row."""
        entry_id, packed = next(self._ids), self._pack(entry)
        self._held[entry_id] = entry.to_row() | facts | {"id": entry_id}, packed
        self.size += len(packed) + _ROW_SIZE
        while self.size > self._limit and len(self._held) > 1:
            self.size -= len(self._held.pop(self.first)[1]) + _ROW_SIZE
            self.first += 1

    def rows_after(self, last_seen: int) -> list[Json]:
        ids = range(max(last_seen + 1, self.first), self.first + len(self._held))
        return [self._held[entry_id][0] for entry_id in ids]

    def get(self, entry_id: int) -> Entry | None:
        return pickle.loads(self._held[entry_id][1]) if entry_id in self._held else None

    def _pack(self, entry: Entry) -> bytes:
        remark = "The exchange is too large to keep. Raise --inspect-memory, or use --record."
        room = self._limit / 2  # One exchange must not push out all the others.
        try:
            if entry.capture is None or len(entry.capture.response.body) <= room:
                if len(packed := pickle.dumps(entry)) <= room or entry.capture is None:
                    return packed
        except RecursionError:
            remark = "The request is nested too deeply to keep."
        return pickle.dumps(replace(entry, capture=None, delivered=None, remark=remark))
