"""What one process keeps from its exchanges. It is only a cache, so workers and replicas need share nothing."""

from collections.abc import Sequence
from contextlib import suppress
from hashlib import sha256

from cachetools import LRUCache

from ..protocol import Choice, Part

_BYTES_FOR_REASONING = 32 * 2**20
_MOST_MODELS = 1024
_UNIQUE_ID = 20


class Memory:
    """A `scope` stands for one client's key, one route and one model, and nothing is shared between two."""

    def __init__(self) -> None:
        self.opens_reasoning = LRUCache[bytes, bool](_MOST_MODELS)
        self._reasoning = LRUCache[bytes, Sequence[Part]](_BYTES_FOR_REASONING, lambda parts: len(repr(parts)))

    @staticmethod
    def scope(*parts: object) -> bytes:
        return sha256(ascii(parts).encode()).digest()

    def keep(self, scope: bytes, choice: Choice) -> None:
        """Keep the reasoning under the first call, and each call's signature under that call."""
        thought = [part for part in choice.parts if part.kind == "reasoning"]
        for call in choice.calls:
            with suppress(ValueError, RecursionError):  # It is larger than the cache, or nested without end.
                if thought or call.signature:
                    self._reasoning[self._key(scope, call)] = [*thought, Part("call", signature=call.signature)]
            thought = []

    def recall(self, scope: bytes, call: Part) -> Sequence[Part]:
        return self._reasoning.get(self._key(scope, call), ())

    def _key(self, scope: bytes, call: Part) -> bytes:
        """Some servers number their calls from 0 in each reply, so a short id alone could be another conversation's."""
        return self.scope(scope, call.id, len(call.id) < _UNIQUE_ID and call.meaning)
