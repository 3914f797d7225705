"""What the checker needs from a dialect. An instance holds that dialect's state for one reply."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import ClassVar

from ..checks import Exchange, TextField, find_error
from ..protocol import Event, Failure, Json, Reply, as_object, as_text
from ..repair import Fix
from .spec import Spec

SECONDS_AFTER_THE_END = 2.0


class Dialect(ABC):
    spec: ClassVar[Spec]

    def __init__(self, exchange: Exchange) -> None:
        self.exchange = exchange
        self.ended = False
        """The stream's last event has come."""

    @abstractmethod
    def read_body(self, event: Event) -> None: ...

    @abstractmethod
    def read_event(self, event: Event) -> TextField | None:
        """Check an event whose data is an object, and say where its text is if the fast path may take its like."""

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
        return self.spec.recognises(event.data)

    def find_error(self, event: Event) -> Failure | None:
        return find_error(event.data, event.name)

    def makes_clients_raise(self, event: Event) -> bool:
        """Whether a standard error event can pass as it came."""
        return True

    def may_follow_error(self, data: Json) -> bool:
        """Whether this event, after an error, makes no claim that the reply went on or went well."""
        return False

    def salvage(self, event: Event, fix: Fix) -> bool:
        """Keep any output in an event that also holds an error. Return whether there is some."""
        return False

    def error_body(self, failure: Failure) -> Json:
        return self.spec.error_body(failure)

    def error_event(self, failure: Failure) -> Event:
        return Event.made(self.spec.error_body(failure))

    def is_standard_error(self, event: Event, *, streamed: bool) -> bool:
        """Whether a client of this dialect would find the error's message where it looks for it."""
        data = as_object(event.data)
        return bool(as_text(as_object(data.get("error")).get("message"))) and not data.get("choices")

    def check_error(self, event: Event, failure: Failure, *, streamed: bool) -> Fix | None:
        """Check the shape of the server's error. Return the repair, if it needs one."""
        if not self.is_standard_error(event, streamed=streamed):
            return self.exchange.flag("error-malformed", event, message=failure.message)
        error = as_object(as_object(event.data).get("error"))
        for key in self.spec.error_fields if error else ():
            if key not in error or not isinstance(error[key], str if key == "type" else str | None):
                facts: Json = {"key": key, "value": error.get(key), "message": failure.message}
                return self.exchange.flag("error-field-invalid", event, "type" if key in error else "default", **facts)
        return None
