"""A request's instructions, tools and turns, in the same terms for every dialect."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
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
    """One entry of a conversation. One that is not understood has no role. Change one only by copying it."""

    role: str
    parts: list[Part]
    place: Path = ()
    source: Any = None
    """The JSON that it was read from. A writer keeps whatever else that holds."""
    in_parts: bool = False
    """Its content is written as a list, even if that is only one text."""
    is_message: bool = True
    """False for a call, a result or reasoning that stands by itself, and for what is not understood."""

    @property
    def text(self) -> str:
        return text_of(self.parts, between="\n")

    def of_kind(self, kind: Kind) -> list[Part]:
        return [part for part in self.parts if part.kind == kind]


@dataclass(slots=True)
class Tie:
    """A call with a result of its. Where the protocol demands one of the two and it is missing, that is None."""

    call: Part | None
    result: Part | None


@dataclass(frozen=True)
class Conversation:
    """What the model is to read. A dialect's `Spec` reads it from a request's body, and writes it back."""

    turns: list[Turn]
    instructions: Turn | None = None
    """A system prompt that stands apart from the turns."""
    tools: Sequence[Tool] = ()
    ties: Sequence[Tie] = ()
    source: Json = field(default_factory=dict[str, Any], repr=False)
    """The whole body that it was read from."""

    def parts(self, kind: Kind) -> list[Part]:
        return [part for turn in self.turns for part in turn.parts if part.kind == kind]

    @property
    def messages(self) -> list[tuple[str, str]]:
        """The role and the text of each message that has any. Every kind of instruction has the role `system`."""
        turns = [self.instructions, *self.turns] if self.instructions else self.turns
        return [("system" if turn.role in INSTRUCTING else turn.role, turn.text) for turn in turns if turn.text]

    def said_by(self, role: str) -> list[str]:
        return [text for speaker, text in self.messages if speaker == role]

    @property
    def turn_number(self) -> int:
        """Which of the model's turns the request asks for, from 1."""
        return 1 + sum(is_models for is_models, _ in groupby(turn.role == "assistant" for turn in self.turns))

    def all_tools(self) -> Iterator[Tool]:
        return (one for tool in self.tools for one in (tool, *tool.members))
