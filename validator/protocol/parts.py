"""A part of what a user or a model says. Conversations and replies are both made of these."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from .jsontext import UNREADABLE, Json
from .paths import Path

Kind = Literal["text", "reasoning", "refusal", "call", "result", "stored", "other"]
"""A `stored` part stands for earlier turns that the server holds. An `other` part is not understood, and is kept."""


@dataclass(slots=True)
class Part:
    """A piece of text or reasoning, a tool call, or a call's result. Change one only by copying it."""

    kind: Kind
    text: str = ""
    """For a call, its arguments: JSON text, or anything at all if its tool is `free_form`."""
    id: str = ""
    """A call's id. A result has that of its call."""
    name: str = ""
    """The name of a call's tool, or the type of a part that is not understood."""
    place: Path = ()
    """Where it stands in the body that it was read from."""
    source: Any = None
    """The JSON that it was read from. A writer keeps whatever else that holds."""
    signature: Json | None = None
    """The fields that a server attached to reasoning or a call, and wants back unchanged."""
    content: "list[Part] | None" = None
    """A result's content, where that is a list of parts and not just `text`."""
    free_form: bool = False
    flaw: str = ""
    """What the protocol requires and `source` lacks, in words."""
    pieces: tuple[bytes, ...] = ()
    """Where a model or a stream is to split `text`, if that is fixed."""

    @classmethod
    def call(cls, id: str, name: str, arguments: str, free_form: bool = False) -> "Part":
        return cls("call", arguments, id, name, free_form=free_form)

    @property
    def arguments(self) -> str:
        return self.text

    @property
    def all_text(self) -> str:
        return self.text if self.content is None else text_of(self.content, between="\n")

    @property
    def meaning(self) -> tuple[str, str]:
        """Equal for two calls that are the same, whatever their ids and however their JSON is written.

        As in JSON, 1 is 1.0 but is not true. No arguments at all mean `{}`.
        """
        if self.free_form:
            return self.name, self.text
        try:
            value = json.loads(self.text.strip() or "{}", parse_float=_number, strict=False)
            return self.name, json.dumps(value, sort_keys=True)
        except UNREADABLE:  # A limit may have cut it, even inside a character.
            return self.name, "".join(self.text.rstrip("\ufffd").split())


def text_of(parts: Iterable[Part], kind: Kind = "text", between: str = "") -> str:
    return between.join([part.text for part in parts if part.kind == kind and part.text])


def _number(text: str) -> float:
    return int(number) if (number := float(text)).is_integer() else number
