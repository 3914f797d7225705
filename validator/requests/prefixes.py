"""Notices that the start of a conversation's prompt changes from turn to turn, which defeats a prefix cache."""

from itertools import islice, takewhile
from typing import NamedTuple

from cachetools import LRUCache

from ..protocol import INSTRUCTING, Conversation, ParsedRequest, Path, Usage, quote
from .diagnosis import Diagnosis

_MOST_HASHES = 2**18
_MOST_COMPARED = 5000  # Lines, and tools.
_OVERHEAD = 16
_MOST_ALIKE = 4  # Conversations that begin with the same question.
_MOST_CHANGED_LINES = 3  # More than that is another prompt, and not a time or an id in the same one.
_SHORTEST_WORTH_CACHING = 1000


class _Start(NamedTuple):
    """Hashes of the tools' names, and of each line of the instructions."""

    tools: tuple[int, ...]
    lines: tuple[int, ...]


class Prefixes:
    def __init__(self) -> None:
        self._starts = LRUCache[int, tuple[_Start, ...]](_MOST_HASHES, _size)

    @staticmethod
    def identity(model: str, conversation: Conversation) -> tuple[str, str]:
        """What all turns of a conversation have in common: the model and the first question."""
        return model, next((turn.text for turn in conversation.turns if turn.role == "user"), "")

    def change_in(self, request: ParsedRequest) -> Diagnosis | None:
        """What has changed since the conversation's last turn, if that was seen. This turn is remembered."""
        conversation = request.conversation()
        identity = self.identity(request.model, conversation)
        lines, number = _lines(conversation), conversation.turn_number
        start = _Start(
            tuple(hash(tool.name) for tool in conversation.tools[:_MOST_COMPARED]),
            tuple(hash(text) for _, _, text in lines),
        )
        key, earlier_key = (hash((identity, at)) for at in (number, number - 1))
        self._starts[key] = (start, *self._starts.get(key, ()))[:_MOST_ALIKE]
        earlier = self._starts.get(earlier_key, ())
        for other in earlier if start not in earlier else ():
            if other.tools != start.tools and sorted(other.tools) == sorted(start.tools):
                return Diagnosis("prefix-cache-missed", "tools", paths=(("tools",),))
            changed = [line for line, old in zip(lines, other.lines, strict=False) if hash(line[2]) != old]
            is_slight = len(changed) <= _MOST_CHANGED_LINES and len(changed) < len(lines) == len(other.lines)
            if changed and is_slight and other.tools == start.tools:
                place, at, text = changed[0]
                return Diagnosis("prefix-cache-missed", subject=f"line {at}, {quote(text, 100)},", paths=(place,))
        return None


def has_missed_the_cache(request: ParsedRequest, usage: Usage | None) -> bool:
    """A server may strip what changes, as Anthropic's does, and then its usage shows a hit."""
    usage = usage or Usage()
    return (usage.cached or 0) <= usage.prompt / 2 and (usage.prompt or request.words) >= _SHORTEST_WORTH_CACHING


def _lines(conversation: Conversation) -> list[tuple[Path, int, str]]:
    """Each line of the instructions that come before the user's first message, with its place and its number."""
    turns = takewhile(lambda turn: turn.role in ("", *INSTRUCTING), conversation.all_turns)
    parts = (part for turn in turns for part in turn.parts)
    lines = ((part.place, *line) for part in parts for line in enumerate(part.text.split("\n", _MOST_COMPARED), 1))
    return list(islice(lines, _MOST_COMPARED))


def _size(starts: tuple[_Start, ...]) -> int:
    return sum(_OVERHEAD + len(start.tools) + len(start.lines) for start in starts)
