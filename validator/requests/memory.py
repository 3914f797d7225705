"""What one process has learnt from its exchanges. It is only a cache: without it, a request takes more tries."""

from collections import OrderedDict
from collections.abc import Hashable
from hashlib import sha256
from typing import Generic, TypeVar

from ..protocol import Json, as_object, encode, parse
from .edits import Edit

T = TypeVar("T")

_SECONDS_FOR_EDITS = 3600.0
_BYTES_FOR_EDITS = 2**20
_BYTES_FOR_REASONING = 32 * 2**20
_BYTES_FOR_MODELS = 2**18
_BYTES_FOR_AN_ENTRY = 256


class _Cache(Generic[T]):
    """Forgets what was used longest ago, once its entries are larger than `room` together."""

    def __init__(self, room: int) -> None:
        self._room = self._free = room
        self._entries = OrderedDict[Hashable, tuple[T, int]]()

    def get(self, key: Hashable) -> T | None:
        if key not in self._entries:
            return None
        self._entries.move_to_end(key)
        return self._entries[key][0]

    def put(self, key: Hashable, value: T, size: int) -> None:
        if key in self._entries:
            self._free += self._entries.pop(key)[1]
        if (size := size + _BYTES_FOR_AN_ENTRY) <= self._room // 8:
            self._entries[key] = value, size
            self._free -= size
        while self._free < 0:
            self._free += self._entries.popitem(last=False)[1][1]


class Memory:
    """A `scope` stands for one client's key, one dialect and one model, and nothing is shared between two."""

    def __init__(self) -> None:
        self._edits = _Cache[tuple[float, tuple[Edit, ...]]](_BYTES_FOR_EDITS)
        self._reasoning = _Cache[bytes](_BYTES_FOR_REASONING)
        self._opens_reasoning = _Cache[bool](_BYTES_FOR_MODELS)

    @staticmethod
    def scope(*parts: object) -> bytes:
        return sha256(ascii(parts).encode()).digest()

    def edits(self, scope: bytes, now: float) -> tuple[Edit, ...]:
        """They expire, so that a server which has been mended gets the client's own requests again."""
        learnt, edits = self._edits.get(scope) or (now, ())
        return edits if now - learnt < _SECONDS_FOR_EDITS else ()

    def keep_edits(self, scope: bytes, edits: tuple[Edit, ...], now: float) -> None:
        self._edits.put(scope, (now, edits), len(repr(edits)))

    def prompt_opens_reasoning(self, scope: bytes) -> bool:
        return bool(self._opens_reasoning.get(scope))

    def keep_prompt_opens_reasoning(self, scope: bytes, opens: bool) -> None:
        self._opens_reasoning.put(scope, opens, 0)

    def reasoning(self, scope: bytes, call: str) -> Json:
        kept = self._reasoning.get(self.scope(scope, call))
        return as_object(parse(kept)) if kept else {}

    def keep_reasoning(self, scope: bytes, call: str, kept: Json) -> None:
        text = encode(kept)
        self._reasoning.put(self.scope(scope, call), text, len(text))
