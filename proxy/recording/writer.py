"""A bounded queue that a thread writes out, so that slow output does not hold up the traffic."""

import threading
from collections import deque
from collections.abc import Callable, Generator
from contextlib import contextmanager
from time import monotonic
from typing import Generic, TypeVar

Item = TypeVar("Item")

_SECONDS_WITHOUT_PROGRESS = 3.0
_SECONDS_BETWEEN_LOOKS = 0.1


class BackgroundWriter(Generic[Item]):
    """A thread gives each item to `write`, which returns whether it could. Past `limit` bytes, items are dropped."""

    def __init__(self, write: Callable[[Item], bool], limit: int) -> None:
        self.dropped = 0
        self._write = write
        self._limit = limit
        self._queue: deque[tuple[Item, int]] = deque()
        self._size = 0
        self._is_closed = False
        self._is_computing = False
        self._is_abandoned = False
        self._changed = threading.Condition()
        # As a daemon, it cannot keep the process alive by blocking on a terminal or a disk.
        threading.Thread(target=self._run, daemon=True).start()

    @property
    def queued(self) -> int:
        return len(self._queue)

    @contextmanager
    def computing(self) -> Generator[None]:
        """For `write`: the time in this block is work, and no sign that the output has stalled."""
        self._is_computing = True
        try:
            yield
        finally:
            self._is_computing = False

    def abandon(self) -> None:
        """Make `close` stop waiting. A signal handler may call this."""
        self._is_abandoned = True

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
            progress = monotonic()
            while self._queue and not self._is_abandoned and monotonic() - progress < _SECONDS_WITHOUT_PROGRESS:
                was_computing = self._is_computing
                if self._changed.wait(_SECONDS_BETWEEN_LOOKS) or was_computing or self._is_computing:
                    progress = monotonic()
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
