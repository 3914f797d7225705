"""A bounded queue that a thread writes out, so that slow output does not hold up the traffic."""

import threading
from collections import deque
from collections.abc import Callable
from typing import Generic, TypeVar

Item = TypeVar("Item")

_SECONDS_WITHOUT_PROGRESS = 3.0


class BackgroundWriter(Generic[Item]):
    """A thread gives each item to `write`, which returns whether it could. Past `limit` bytes, items are dropped."""

    def __init__(self, write: Callable[[Item], bool], limit: int) -> None:
        self.dropped = 0
        self._write = write
        self._limit = limit
        self._queue: deque[tuple[Item, int]] = deque()
        self._size = 0
        self._is_closed = False
        self._changed = threading.Condition()
        # As a daemon, it cannot keep the process alive by blocking on a terminal or a disk.
        threading.Thread(target=self._run, daemon=True).start()

    def put(self, item: Item, size: int) -> bool:
        with self._changed:
            if self._queue and self._size + size > self._limit:
                self.dropped += 1
                return False
            self._queue.append((item, size))
            self._size += size
            self._changed.notify_all()
            return True

    def close(self) -> None:
        """Wait for what is queued, unless the output has stalled."""
        with self._changed:
            if self._is_closed:
                return
            while self._queue and self._changed.wait(_SECONDS_WITHOUT_PROGRESS):
                pass
            self.dropped += len(self._queue)
            self._is_closed = True
            self._changed.notify_all()

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._queue or self._is_closed)
                if self._is_closed:
                    return
                item, size = self._queue[0]
            is_written = self._write(item)
            del item
            with self._changed:
                self._queue.popleft()
                self._size -= size
                self.dropped += not is_written
                self._changed.notify_all()
