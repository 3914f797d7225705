"""Detects a stream that restarts. Only a role marks a start, and many servers repeat the role harmlessly."""

from ...checks import Exchange
from ...protocol import Event, Json, as_object, encode, objects_in
from .conversation import REASONING_KEYS

_OUTPUT_KEYS = ("content", *REASONING_KEYS, "tool_calls")


class Restarts:
    """Detects a restart: a role under a new id, or a new role or id followed by the first output again."""

    def __init__(self, exchange: Exchange) -> None:
        self._exchange = exchange
        self._id: object = None
        self._id_is_steady: bool | None = None
        self._first_output: bytes | None = None
        self._had_role = False
        self._may_have_begun = False

    def begins_again(self, event: Event) -> bool:
        """Return whether the chunk restarts the reply and has been dropped. Call this before any repair of it."""
        parts = objects_in(event.data.get("choices"))
        if not parts or (parts[0].get("index") and self._exchange.request.choices != 1):
            return False
        delta = as_object(parts[0].get("delta"))
        has_new_id = self._is_new(event.data.get("id"))
        had_role, self._had_role = self._had_role, bool(delta.get("role"))
        if self._first_output is None:
            self._first_output = _output_of(delta)
        elif self._may_have_begun or has_new_id or (self._had_role and not had_role):
            output = _output_of(delta)
            self._may_have_begun = output is None
            if output == self._first_output or (has_new_id and self._had_role):
                self._exchange.flag("reply-restarted", event).refuse()
                return event.is_dropped
        return False

    def _is_new(self, chunk_id: object) -> bool:
        """Whether an id that was steady has just changed. Some servers give every chunk its own id."""
        if not chunk_id or self._id_is_steady is False:
            return False
        if self._id is None:
            self._id = chunk_id
            return False
        was_steady, self._id_is_steady = self._id_is_steady, chunk_id == self._id
        return bool(was_steady) and not self._id_is_steady


def _output_of(delta: Json) -> bytes | None:
    output = [delta.get(key) or None for key in _OUTPUT_KEYS]
    return encode(output) if any(output) else None
