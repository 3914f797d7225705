"""What one process remembers between exchanges. It is only a cache, so workers and replicas need share nothing."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from hashlib import sha256

from cachetools import LRUCache, TTLCache

from ..protocol import Choice, Conversation, Part, as_object
from .prefixes import Prefixes

_BYTES_FOR_REASONING = 32 * 2**20
_MOST_ENTRIES = 4096
_SECONDS_BETWEEN_RETRIES = 120


class Memory:
    """Caches of what earlier exchanges showed. A `scope` is one client's key, one route and one model.

    Only the stored reasoning adds to a request. It stays within its scope, and goes only into the conversation that it
    came from. Everything else can only make the proxy do less.
    """

    def __init__(self) -> None:
        self.working_parsers = LRUCache[bytes, bool](_MOST_ENTRIES)
        """The models for which the server has sent a structured tool call."""
        self.retries = TTLCache[bytes, int](_MOST_ENTRIES, _SECONDS_BETWEEN_RETRIES)
        """How often the proxy has retried each request that has not yet succeeded."""
        self.bare_ends = TTLCache[bytes, bool](_MOST_ENTRIES, _SECONDS_BETWEEN_RETRIES)
        """The requests whose reply had an end marker but no finish reason, until they succeed."""
        self.prefixes = Prefixes()
        self._reasoning = LRUCache[bytes, Sequence[Part]](_BYTES_FOR_REASONING, lambda parts: len(repr(parts)))

    @staticmethod
    def scope(*parts: object) -> bytes:
        return sha256(ascii(parts).encode()).digest()

    def keep(self, scope: bytes, conversation: Callable[[], Conversation], choice: Choice) -> None:
        """Store a reply's reasoning under its first call, and each call's signature under that call."""
        thought = [part for part in choice.parts if part.kind == "reasoning"]
        if not any(thought or call.signature for call in choice.calls):
            return  # Return before parsing the conversation, which may be long.
        *_, prompt = _prompts(conversation())
        for call in choice.calls:
            with suppress(ValueError, RecursionError):  # It is larger than the cache, or nested too deeply.
                if thought or call.signature:
                    kept = [*thought, Part("call", signature=call.signature)]
                    self._reasoning[self.scope(scope, prompt, call.id, call.meaning)] = kept
            thought = []

    def recall(self, scope: bytes, conversation: Conversation) -> list[Sequence[Part]]:
        return [
            self._reasoning.get(self.scope(scope, prompt, call.id, call.meaning), ())
            for turn, prompt in zip(conversation.turns, _prompts(conversation), strict=False)
            for call in turn.of_kind("call")
        ]


def _prompts(conversation: Conversation) -> Iterator[bytes]:
    """Yield a hash of the prompt before each turn, and finally of the prompt before the reply.

    Call ids cannot tell conversations apart, since some models number their calls from 0 in each.
    """
    body, instructions = conversation.source, conversation.instructions
    users = [body.get("user"), body.get("safety_identifier"), as_object(body.get("metadata")).get("user_id")]
    so_far = sha256(ascii([users, instructions and instructions.text]).encode())
    prompt = so_far.digest()
    for turn in conversation.turns:
        yield prompt
        for part in (one for said in turn.parts if said.kind != "reasoning" for one in said.content or [said]):
            other = as_object(part.source) | {"cache_control": None} if part.kind == "other" else None
            so_far.update(ascii([turn.role, part.name, part.text, other]).encode())
        if turn.role != "assistant":
            prompt = so_far.digest()
    yield prompt
