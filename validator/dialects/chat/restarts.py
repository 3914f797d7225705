"""Notices a stream that begins again. Only a role marks a beginning, and many servers repeat that harmlessly."""

from ...checks import Exchange
from ...protocol import Event, Json, as_object, encode, is_array

_OUTPUT_KEYS = ("content", "reasoning_content", "reasoning", "tool_calls")


class Restarts:
    """A restart shows as a role under a new id, or as either of those followed by the first output once more."""

    def __init__(self, exchange: Exchange) -> None:
        self._exchange = exchange
        self._ids: list[object] = []
        self._first_output: bytes | None = None
        self._had_role = False
        self._may_have_begun = False

    def begins_again(self, event: Event) -> bool:
        """Call it before the chunk is mended."""
        parts, chunk_id = event.data.get("choices"), event.data.get("id")
        part = as_object(parts[0]) if parts and is_array(parts) else None
        if part is None or (part.get("index") and self._exchange.request.choices != 1):
            return False
        delta = as_object(part.get("delta"))
        has_role, has_output = bool(delta.get("role")), any(map(delta.get, _OUTPUT_KEYS))
        is_restart = False
        if self._first_output is None:
            self._first_output = _output_of(delta) if has_output else None
        else:
            has_new_id = bool(chunk_id) and len(self._ids) == 2 and self._ids[0] == self._ids[1] != chunk_id
            self._may_have_begun |= has_new_id or (has_role and not self._had_role)
            is_restart = has_role and has_new_id
            is_restart |= self._may_have_begun and has_output and _output_of(delta) == self._first_output
            self._may_have_begun &= not has_output
        self._had_role = has_role
        if chunk_id:
            self._ids = [*self._ids[-1:], chunk_id]
        if is_restart:
            self._exchange.flag("reply-restarted", event).refuse()
        return event.is_dropped


def _output_of(delta: Json) -> bytes:
    return encode([delta.get(key) or None for key in _OUTPUT_KEYS])
