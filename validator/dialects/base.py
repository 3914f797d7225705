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
    """None where a reply has no place for what rescue mode would lift out of its text."""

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
        """The stream stopped before `ended`, in the way that `how` tells. Return whether it is now whole."""

    @abstractmethod
    def abandon(self, fix: Fix) -> None:
        """The reply will fail: take any sign of success out of the held events."""

    @abstractmethod
    def reply(self) -> Reply: ...

    @abstractmethod
    def scatter(self, body: Json) -> list[Event]:
        """The stream that says what this sound body says."""

    def gather(self, events: Iterable[Json]) -> Json:
        return self.spec.gather(events)

    def make_editor(self) -> Editor | None:
        """None unless one of rescue mode's repairs is on."""
        is_wanted = any(map(self.exchange.will_repair, (*REPAIRS.values(), "tool-call-shown")))
        return self.editor_class(self) if self.editor_class and is_wanted else None

    @property
    def patience(self) -> float | None:
        """After how many seconds without an event the reply can be taken as over. None while it is not."""
        return None

    def owns(self, event: Event) -> bool:
        """Whether the event's object belongs to the reply, as against a keep-alive or the like."""
        return self.spec.recognises(event.data)

    def salvage(self, event: Event, fix: Fix) -> bool:
        """Keep any output in an event that also holds an error. Return whether there is some."""
        return False
