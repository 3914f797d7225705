"""`Part`, the unit of content that conversations and replies are both made of."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from .jsontext import UNREADABLE, Json
from .paths import Path

Kind = Literal["text", "reasoning", "refusal", "call", "result", "stored", "other"]
"""A `stored` part refers to earlier turns that the server holds. An `other` part is unrecognised, and kept as is."""


@dataclass(slots=True)
class Part:
    """A piece of text or reasoning, a tool call, or a call's result. Treat it as immutable: copy to change."""

    kind: Kind
    text: str = ""
    """For a call, its arguments: JSON text, or anything at all if its tool is `free_form`."""
    id: str = ""
    """A call's id. A result has that of its call."""
    name: str = ""
    """The name of a call's tool, or the type of a part that is not understood."""
    place: Path = ()
    """Its path in the body that it was read from."""
    source: Any = None
    """The JSON that it was read from. Fields that are not modelled are written back from here."""
    signature: Json | None = None
    """The fields that a server attached to reasoning or a call, and wants back unchanged."""
    content: "list[Part] | None" = None
    """A result's content, where that is a list of parts and not just `text`."""
    free_form: bool = False
    flaw: str = ""
    """A description of what `source` lacks that the protocol requires."""
    pieces: tuple[bytes, ...] = ()
    """The chunks in which a model or a stream must emit `text`, if those are prescribed."""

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
        """A key for comparing calls, which ignores their ids and how their JSON is formatted.

        As in JSON, 1 equals 1.0 but not true. Empty arguments equal `{}`.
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
