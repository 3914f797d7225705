"""A request's instructions, tools and turns, in the same terms for every dialect."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, takewhile
from typing import Any, Literal, NamedTuple

from .jsontext import Json
from .parts import Kind, Part, text_of
from .paths import Path

INSTRUCTING = ("system", "developer")


class Tool(NamedTuple):
    """A tool that a request declares. A `built-in` one is the server's, or is of a type that is not understood."""

    name: str
    parameters: Json | None = None
    description: str | None = None
    strict: bool | None = None
    kind: Literal["function", "freeform", "built-in"] = "function"
    place: Path = ()
    schema_place: Path = ()
    source: Any = None
    members: Sequence["Tool"] = ()
    """The tools in a namespace."""

    @property
    def schema(self) -> Json:
        return self.parameters or {}


@dataclass(slots=True)
class Turn:
    """One entry of a conversation. An unrecognised entry has an empty role. Treat it as immutable: copy to change."""

    role: str
    parts: list[Part]
    place: Path = ()
    source: Any = None
    """The JSON that it was read from. Fields that are not modelled are written back from here."""
    in_parts: bool = False
    """Its content is written as a list, even if that is only one text."""
    is_message: bool = True
    """False for a standalone call, result or reasoning item, and for an unrecognised entry."""

    @property
    def text(self) -> str:
        return text_of(self.parts, between="\n")

    def of_kind(self, kind: Kind) -> list[Part]:
        return [part for part in self.parts if part.kind == kind]


@dataclass(slots=True)
class Tie:
    """A tool call paired with its result. Either is None where the protocol requires it and it is missing."""

    call: Part | None
    result: Part | None


@dataclass(frozen=True)
class Conversation:
    """A request's instructions, tools and turns. A dialect's `Spec` reads it from the body, and writes it back."""

    turns: list[Turn]
    instructions: Turn | None = None
    """A system prompt that is given outside the list of turns."""
    tools: Sequence[Tool] = ()
    ties: Sequence[Tie] = ()
    source: Json = field(default_factory=dict[str, Any], repr=False)
    """The whole body that it was read from."""

    @property
    def all_turns(self) -> list[Turn]:
        """The instructions, if they are given apart, and then the turns."""
        return [self.instructions, *self.turns] if self.instructions else self.turns

    @property
    def new_turns(self) -> list[Turn]:
        """The turns since the assistant's last, the newest first."""
        return list(takewhile(lambda turn: turn.role != "assistant", reversed(self.turns)))

    def parts(self, kind: Kind) -> list[Part]:
        return [part for turn in self.turns for part in turn.parts if part.kind == kind]

    @property
    def messages(self) -> list[tuple[str, str]]:
        """The role and text of each message that has text. Developer messages get the role `system`."""
        turns = self.all_turns
        return [("system" if turn.role in INSTRUCTING else turn.role, turn.text) for turn in turns if turn.text]

    def said_by(self, role: str) -> list[str]:
        return [text for speaker, text in self.messages if speaker == role]

    @property
    def turn_number(self) -> int:
        """The number of the assistant turn that the request asks for, counting from 1."""
        return 1 + sum(is_models for is_models, _ in groupby(turn.role == "assistant" for turn in self.turns))

    def all_tools(self) -> Iterator[Tool]:
        return (one for tool in self.tools for one in (tool, *tool.members))
