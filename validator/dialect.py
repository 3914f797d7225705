"""What the validator needs from a dialect. An instance holds that dialect's state for one exchange."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from enum import StrEnum
from typing import ClassVar

from .ask import Ask
from .common.errors import find_error
from .events import Event
from .exchange import Exchange
from .failure import Failure
from .jsontext import Json, as_object, as_text
from .reply import Reply
from .shortcut import Repeat

SECONDS_AFTER_THE_END = 2.0


class End(StrEnum):
    """How a response's HTTP body ended."""

    CLEAN = "clean"
    CUT = "cut"
    OPEN = "open"
    CLIENT_LEFT = "client-left"


class Dialect(ABC):
    name: ClassVar[str]
    route: ClassVar[str]
    """A pattern for how the path of a request in this dialect ends."""

    error_fields: ClassVar[tuple[str, ...]] = ("type", "param", "code")
    """What an error has beside its message."""

    def __init__(self, exchange: Exchange) -> None:
        self.exchange = exchange
        self.ended = False
        """The stream's last event has come."""

    @staticmethod
    @abstractmethod
    def read_request(body: Json) -> Ask: ...

    @staticmethod
    @abstractmethod
    def recognises(data: Json) -> bool:
        """Whether this event or body is written in the dialect."""

    @staticmethod
    @abstractmethod
    def is_event(data: Json) -> bool:
        """Whether this is a piece of a stream rather than a whole body."""

    @abstractmethod
    def read_body(self, event: Event) -> None: ...

    @abstractmethod
    def read_event(self, event: Event) -> Repeat | None:
        """Check an event whose data is an object, and say how to take its like by the shortcut, if at all."""

    @abstractmethod
    def read_done(self, event: Event) -> None:
        """Check a `[DONE]`."""

    @abstractmethod
    def close(self, last: Event, how: str) -> bool:
        """The stream stopped before `ended`, in the way that `how` tells. Return whether it is now whole."""

    @abstractmethod
    def abandon(self) -> bool:
        """The reply will fail: take any sign of success out of the held events. Return whether there was one."""

    @abstractmethod
    def reply(self) -> Reply: ...

    @abstractmethod
    def gather(self, events: Iterable[Json]) -> Json:
        """The body that says what these sound events say."""

    @abstractmethod
    def scatter(self, body: Json) -> list[Event]:
        """The stream that says what this sound body says."""

    @property
    def patience(self) -> float | None:
        """After how many seconds without an event the reply can be taken as over. None while it is not."""
        return None

    def owns(self, event: Event) -> bool:
        """Whether the event's object belongs to the reply, as against a keep-alive or the like."""
        return self.recognises(event.data)

    def find_error(self, event: Event) -> Failure | None:
        return find_error(event.data, event.name)

    def makes_clients_raise(self, event: Event) -> bool:
        """Whether a standard error event can pass as it came."""
        return True

    def may_follow_error(self, data: Json) -> bool:
        """Whether this event, after an error, makes no claim that the reply went on or went well."""
        return False

    def salvage(self, event: Event) -> bool:
        """Keep any output in an event that also holds an error. Return whether there is some."""
        return False

    @staticmethod
    def error_body(failure: Failure) -> Json:
        return failure.to_openai()

    def error_event(self, failure: Failure) -> Event:
        return Event.made(self.error_body(failure))

    def is_standard_error(self, event: Event, *, streamed: bool) -> bool:
        """Whether a client of this dialect would find the error's message where it looks for it."""
        data = as_object(event.data)
        return bool(as_text(as_object(data.get("error")).get("message"))) and not data.get("choices")
