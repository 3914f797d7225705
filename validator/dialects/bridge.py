"""What a dialect supplies so that its clients can be served from a Chat server. `translation/` does the rest."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import ClassVar, NamedTuple

from ..checks import is_cut_short
from ..protocol import End, Failure, Json, Part, Usage, as_object, is_object


class Untranslatable(Exception):
    """The request depends on a feature that Chat lacks. The message names it."""


class Finish(NamedTuple):
    """How a reply ended: Chat's finish reason, the matched stop sequence if the server names it, and the usage."""

    reason: str
    stop: str | None
    usage: Usage | None


class PartEvents(NamedTuple):
    """A part as a stream: the events that open it, those that carry its text, and those that close it."""

    opening: list[Json]
    deltas: list[Json]
    closing: list[Json]


class Writer(ABC):
    """Streams one translated reply, a part at a time. Call `start`, `add` for each piece, then `finish` or `fail`."""

    end_after_error: ClassVar[End]

    def __init__(self) -> None:
        self._index = -1
        self._open: Part | None = None
        self._pieces: list[str] = []
        self._delta: Json = {}

    @abstractmethod
    def start(self) -> list[Json]: ...

    @abstractmethod
    def ping(self) -> Json: ...

    @abstractmethod
    def fail(self, failure: Failure) -> list[Json]:
        """The events that end the reply with an error. An open part stays open, so that it does not look complete."""

    @abstractmethod
    def body(self, events: Iterable[Json]) -> Json: ...

    @abstractmethod
    def _events_of(self, part: Part, *, is_cut: bool = False) -> PartEvents: ...

    @abstractmethod
    def _with_text(self, delta: Json, text: str) -> Json: ...

    @abstractmethod
    def _ending(self, finish: Finish) -> list[Json]: ...

    def numbered(self, event: Json) -> Json:
        """A hook to add a sequence number. Each event passes through once, in the order in which it is sent."""
        return event

    def add(self, piece: Part) -> list[Json]:
        """The events for one more piece of text, reasoning or refusal. A change of kind starts a new part."""
        events: list[Json] = []
        if self._open is None or self._open.kind != piece.kind:
            events += self._close()
            self._open, self._index = piece, self._index + 1
            opening, (self._delta, *_), _ = self._events_of(piece)
            events += opening
        return [*events, self.more(piece.text)]

    def more(self, text: str) -> Json:
        """The event for one more piece of the part that is open."""
        self._pieces.append(text)
        return self._with_text(self._delta, text)

    def finish(self, parts: Sequence[Part], finish: Finish) -> list[Json]:
        """The events that append these complete parts and end the reply."""
        is_cut = is_cut_short(finish.reason)
        events = self._close(is_cut=is_cut and not any(part.kind == "call" for part in parts))
        for part in parts:
            self._index += 1
            for run in self._events_of(part, is_cut=is_cut and part is parts[-1]):
                events += run
        return events + self._ending(finish)

    def _close(self, *, is_cut: bool = False) -> list[Json]:
        part, text, self._open, self._pieces = self._open, "".join(self._pieces), None, []
        return self._events_of(replace(part, text=text), is_cut=is_cut).closing if part else []


class Bridge(ABC):
    """Translates one request's parameters and content blocks to Chat. Its methods may raise Untranslatable.

    A parameter inside one of the `groups` goes by a dotted name, such as `reasoning.effort`.
    """

    groups: ClassVar[tuple[str, ...]]
    renamed: ClassVar[Mapping[str, str]]
    """The parameters that mean the same in Chat, with their names there."""
    stateful: ClassVar[frozenset[str]]
    """The parameters that need a server which stores conversations, or keeps working after it has responded."""
    incidental: ClassVar[frozenset[str]]
    """The parameters that can be dropped without changing what the reply says."""

    def __init__(self, body: Json) -> None:
        self.body = body
        """The request in its own dialect, with the tools and settings that its entries declare moved to the top."""

    def parameters(self) -> Json:
        """The request's parameters that are not null, with each group flattened to dotted names."""
        found: Json = {}
        for key, value in self.body.items():
            is_group = key in self.groups and is_object(value)
            found |= {f"{key}.{inner}": one for inner, one in as_object(value).items()} if is_group else {key: value}
        return {key: value for key, value in found.items() if value is not None}

    @abstractmethod
    def take_parameters(self, parameters: Json) -> Json:
        """Remove the parameters that need more than renaming, and return their Chat equivalents."""

    @abstractmethod
    def convert(self, block: Json) -> list[Part] | None:
        """Convert a non-text block to text parts and `other` parts that hold Chat blocks. None if Chat lacks it."""

    @abstractmethod
    def writer(self, serial: str, created: int) -> Writer:
        """Create the reply's writer, which must not keep the conversation in memory. `serial` makes its ids unique."""

    @staticmethod
    def describe_models(listing: Json) -> Json:
        """Convert Chat's list of models, or one entry of it, to the shape that this dialect's clients read."""
        return listing


def image_part(url: str, detail: str | None = None) -> Part:
    image = {"url": url} | ({"detail": detail} if detail else {})
    return Part("other", source={"type": "image_url", "image_url": image})


def file_part(data_url: str, filename: str) -> Part:
    return Part("other", source={"type": "file", "file": {"filename": filename, "file_data": data_url}})
