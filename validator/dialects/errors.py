"""How a dialect's errors are recognised, checked and written. The defaults are those of Chat and Completions."""

from collections.abc import Sequence
from typing import ClassVar

from ..checks import Exchange, find_error
from ..delivery import Fix
from ..protocol import End, Event, Failure, Json, as_object, as_text
from .spec import Spec


class Errors:
    end: ClassVar[End] = End.CUT
    """How a failed stream ends. Many clients treat a cleanly closed stream as complete, whatever its last event."""
    stay_in_stream: ClassVar[bool] = False
    """Whether the server's error event stays an event even when it could still be turned into an HTTP status."""

    def __init__(self, exchange: Exchange, spec: Spec) -> None:
        self._exchange = exchange
        self._spec = spec

    def find(self, event: Event) -> Failure | None:
        return find_error(event.data, event.name)

    def check(self, event: Event, failure: Failure, *, streamed: bool) -> Fix | None:
        """Check the shape of the server's error. Return the repair, if it needs one."""
        flag = self._exchange.flag
        if not self._is_standard(event, streamed=streamed):
            return flag("error-malformed", event, message=failure.message)
        error = _error_in(event)
        for key in self._invalid_keys(error):
            facts: Json = {"key": key, "value": error.get(key), "message": failure.message}
            return flag("error-field-invalid", event, "type" if key in error else "default", **facts)
        return None

    def is_fit(self, event: Event, failure: Failure) -> bool:
        """Whether an error event can be forwarded unchanged."""
        allowed = {"code"} if self._status_as_code(failure) else set[str]()
        return self._is_standard(event, streamed=True) and allowed.issuperset(self._invalid_keys(_error_in(event)))

    def awaits_sequel(self, event: Event) -> bool:
        """Whether a valid stream has one more event after this error."""
        return False

    def is_sequel(self, data: Json) -> bool:
        return False

    def body(self, failure: Failure) -> Json:
        return self._spec.error_body(failure)

    def events(self, failure: Failure, sent: Sequence[Event] = ()) -> list[Event]:
        """The events that end a failed stream. `sent` holds the server's own valid error events, which are reused."""
        return list(sent) or [self._event(failure.without_status())]

    def _event(self, failure: Failure) -> Event:
        data = self.body(failure)
        data["error"]["code"] = self._status_as_code(failure) or failure.code
        return Event.made(data)

    def _status_as_code(self, failure: Failure) -> int | None:
        """The status, if the server gave it as the error's code. It stays a number, since Qwen Code retries by it."""
        return failure.status if failure.code == str(failure.status) else None

    def _is_standard(self, event: Event, *, streamed: bool) -> bool:
        """Whether a client of this dialect would find the error's message where it looks for it."""
        return bool(as_text(_error_in(event).get("message"))) and not as_object(event.data).get("choices")

    def _invalid_keys(self, error: Json) -> list[str]:
        return [
            key
            for key in (self._spec.error_fields if error else ())
            if key not in error or not isinstance(error[key], str if key == "type" else str | None)
        ]


def _error_in(event: Event) -> Json:
    return as_object(as_object(event.data).get("error"))
