"""Events on their way to the client."""

from collections import deque
from collections.abc import Iterator

from ..protocol import Event


class Outbox:
    """A queue in which nothing overtakes, so that holding an event back never changes a byte.

    A check holds an event that may yet prove wrong, and later either mends it or lets it go as it came. To let
    text past a held event, the check takes the doubtful part out of it and releases the rest.
    """

    def __init__(self) -> None:
        self._queue: deque[Event] = deque()

    def __len__(self) -> int:
        return len(self._queue)

    def __contains__(self, event: Event) -> bool:
        return event in self._queue

    def append(self, event: Event) -> None:
        self._queue.append(event)

    def insert(self, event: Event, before: Event | None) -> None:
        """Queue `event` in front of `before`, or last if that is None or has already left."""
        if before is not None and before in self._queue:
            self._queue.insert(self._queue.index(before), event)
        else:
            self._queue.append(event)

    def after(self, event: Event) -> Event | None:
        """The event that is queued behind `event`."""
        place = self._queue.index(event) + 1 if event in self._queue else len(self._queue)
        return self._queue[place] if place < len(self._queue) else None

    def hold(self, event: Event) -> None:
        event.holds += 1

    def release(self, event: Event) -> None:
        event.holds -= 1

    def take(self, *, held_too: bool = False) -> Iterator[Event]:
        queue = self._queue
        while queue and (held_too or queue[0].holds <= 0):
            yield queue.popleft()
