"""Spans, which classify each stretch of a text, and the interface of the splitters that produce them."""

from collections.abc import Iterable
from typing import Literal, NamedTuple, Protocol

Kind = Literal["text", "reasoning", "call", "marker", "end", "cast"]


class Span(NamedTuple):
    """A stretch of a text, and what to do with it.

    `text` stays, `reasoning` moves to the reasoning, and a `cast` becomes its `replacement`. A `call`'s markup, a
    leaked `end` token and any other `marker` are removed.
    """

    kind: Kind
    source: str
    replacement: str = ""


class Splitter(Protocol):
    """Divides a text into spans. Their sources add up to the input, though one may come only with a later piece."""

    def passes(self, piece: str) -> bool:
        """Consume `piece` and return True if it clearly needs no change. Otherwise do nothing: it must go to `feed`."""
        ...

    def feed(self, piece: str) -> list[Span]: ...

    def give_up(self) -> list[Span]:
        """Release what is held, and pass all later text through unchanged."""
        ...


def joined(spans: Iterable[Span], kind: Literal["text", "reasoning"] = "text") -> str:
    return "".join(span.source if span.kind == kind else span.replacement if kind == "text" else "" for span in spans)
