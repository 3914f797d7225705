"""The exchanges that a served page can show."""

import math
import pickle
from dataclasses import replace

from ...validator.protocol import Json
from ..entry import Entry

_ROW_SIZE = 2**13  # At most what a row takes, which also bounds how many small exchanges the page must list.


class Store:
    """Holds the latest exchanges that fit in `limit` bytes. They are pickled, which makes their size exact.

    A row's `serial` counts them in the order that they were added. Its `id` is the same, unless the proxy gave one.
    """

    def __init__(self, limit: float = math.inf) -> None:
        self.size = 0
        self.first = 1
        """Serials count from 1, and those below this one are gone."""
        self._limit = limit
        self._rows: dict[int, Json] = {}
        self._packed: dict[int, bytes] = {}

    def add(self, entry: Entry, **facts: object) -> None:
        """`facts` go in the entry's row."""
        serial, packed = self.first + len(self._rows), self._pack(entry)
        row = self._rows[serial] = entry.to_row() | {"serial": serial, "id": serial} | facts
        self._packed[row["id"]] = packed
        self.size += len(packed) + _ROW_SIZE
        while self.size > self._limit and len(self._rows) > 1:
            self.size -= len(self._packed.pop(self._rows.pop(self.first)["id"])) + _ROW_SIZE
            self.first += 1

    def rows_after(self, serial: int) -> list[Json]:
        return [self._rows[later] for later in range(max(serial + 1, self.first), self.first + len(self._rows))]

    def get(self, entry_id: int) -> Entry | None:
        return pickle.loads(self._packed[entry_id]) if entry_id in self._packed else None

    def _pack(self, entry: Entry) -> bytes:
        remark = "The exchange is too large to keep. Raise --inspect-memory, or use --record."
        room = self._limit / 2  # One exchange must not push out all the others.
        try:
            if entry.capture is None or len(entry.capture.response.body) <= room:
                if len(packed := pickle.dumps(entry)) <= room or entry.capture is None:
                    return packed
        except RecursionError:
            remark = "The request is nested too deeply to keep."
        return pickle.dumps(replace(entry, capture=None, remark=remark))
