"""The queue of events that wait to be sent to the client."""

from collections import deque
from collections.abc import Iterator

from ..findings import Finding
from ..protocol import PERMANENT, Event, Failure


class Hold:
    """Keeps one event, and all behind it, in the outbox until it is released. A second release does nothing."""

    def __init__(self, event: Event, holds: dict[Event, set["Hold"]]) -> None:
        self.event = event
        self._siblings = holds.setdefault(event, set())
        self._siblings.add(self)

    def __bool__(self) -> bool:
        return self in self._siblings

    def release(self) -> None:
        self._siblings.discard(self)


class Outbox:
    """A strictly ordered queue of events, so that holding one back never changes the output's bytes.

    A check holds an event that may yet prove wrong, and later repairs it or releases it unchanged. To let text past a
    held event, the check takes the doubtful part out of it and releases the rest.
    """

    def __init__(self) -> None:
        self.failure: Failure | None = None
        """The error that is to follow the queued events, in place of the rest of the reply."""
        self.has_timed_out = False
        self._queue: deque[Event] = deque()
        self._holds: dict[Event, set[Hold]] = {}

    def __len__(self) -> int:
        return len(self._queue)

    def append(self, event: Event) -> None:
        self._queue.append(event)

    def insert(self, event: Event, before: Event | None) -> None:
        """Queue `event` in front of `before`, or last if that is None or has already left."""
        self._queue.insert(self._place_of(before), event)

    def after(self, event: Event) -> Event | None:
        """The event that is queued behind `event`."""
        place = self._place_of(event) + 1
        return self._queue[place] if place < len(self._queue) else None

    def hold(self, event: Event) -> Hold:
        return Hold(event, self._holds)

    def fail(self, cause: Failure | Finding, *, is_final: bool = False) -> bool:
        """Set the error that ends the reply. Return False if there already is one, since the first stands."""
        if self.failure is not None:
            return False
        if isinstance(cause, Finding):
            cause = Failure.of_rule(
                cause.rule, cause.message, PERMANENT if is_final else 504 if self.has_timed_out else 502
            )
        self.failure = cause
        return True

    def take(self, *, held_too: bool = False) -> Iterator[Event]:
        queue = self._queue
        while queue and (held_too or not self._holds.get(queue[0])):
            event = queue.popleft()
            self._holds.pop(event, None)
            event.is_sent = True
            yield event

    def _place_of(self, event: Event | None) -> int:
        """The index of `event`, or the queue's length. Searches from the end, where nearly every insertion is."""
        if event is not None and not event.is_sent:
            for behind, queued in enumerate(reversed(self._queue), 1):
                if queued is event:
                    return len(self._queue) - behind
        return len(self._queue)
