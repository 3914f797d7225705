"""What the checker needs from a dialect. An instance holds that dialect's state for one reply."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import ClassVar

from ..checks import Exchange, TextField
from ..delivery import Fix
from ..protocol import Event, Json, Reply
from ..rescue import REPAIRS, Editor
from .errors import Errors
from .spec import Spec

SECONDS_AFTER_THE_END = 2.0


class Dialect(ABC):
    spec: ClassVar[Spec]
    editor_class: ClassVar[type[Editor] | None]
    """None if the dialect has no field for the calls and reasoning that rescue mode would extract."""

    def __init__(self, exchange: Exchange) -> None:
        self.exchange = exchange
        self.errors = Errors(exchange, self.spec)
        self.ended = False
        """The stream's last event has come."""

    @abstractmethod
    def read_body(self, event: Event) -> None: ...

    @abstractmethod
    def read_event(self, event: Event) -> TextField | None:
        """Check one event. Return its text field if similar events may use the fast path."""

    @abstractmethod
    def read_done(self, event: Event) -> None:
        """Check a `[DONE]`."""

    @abstractmethod
    def close(self, last: Event, how: str) -> bool:
        """Handle a stream that stopped before its last event, as `how` describes. Return whether it is now complete."""

    @abstractmethod
    def abandon(self, fix: Fix) -> None:
        """Remove any sign of success from the held events, since the reply is about to fail."""

    @abstractmethod
    def reply(self) -> Reply: ...

    @abstractmethod
    def scatter(self, body: Json) -> list[Event]:
        """Split a valid body into the equivalent stream of events."""

    def gather(self, events: Iterable[Json]) -> Json:
        return self.spec.gather(events)

    def make_editor(self) -> Editor | None:
        """Create the rescue editor. None if the dialect has none, or no rescue repair is on."""
        is_wanted = any(map(self.exchange.will_repair, (*REPAIRS.values(), "tool-call-shown")))
        return self.editor_class(self) if self.editor_class and is_wanted else None

    @property
    def patience(self) -> float | None:
        """Seconds of silence after which the reply counts as over. None while it is clearly unfinished."""
        return None

    def owns(self, event: Event) -> bool:
        """Whether the event's JSON object is part of the reply, rather than a keep-alive or the like."""
        return self.spec.recognises(event.data)

    def salvage(self, event: Event, fix: Fix) -> bool:
        """Keep any output in an event that also holds an error. Return whether there is some."""
        return False
