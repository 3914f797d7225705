"""What becomes of each stretch of a text."""

from collections.abc import Iterable
from typing import Literal, NamedTuple, Protocol

Kind = Literal["text", "reasoning", "call", "marker", "end", "cast"]


class Span(NamedTuple):
    """A stretch of the input. `text` stays where it is, and `reasoning` moves. A `cast` becomes its `replacement`.

    The markup of a `call`, a last token that should have been the `end`, and any other `marker` are left out.
    """

    kind: Kind
    source: str
    replacement: str = ""


class Splitter(Protocol):
    """Divides a text into spans. Their sources add up to the input, though one may come only with a later piece."""

    def passes(self, piece: str) -> bool:
        """Take `piece` if it plainly stays as it is. Otherwise change nothing, so that it can be fed."""
        ...

    def feed(self, piece: str) -> list[Span]: ...

    def give_up(self) -> list[Span]:
        """Let go of what is held, and change nothing from here on."""
        ...


def joined(spans: Iterable[Span], kind: Literal["text", "reasoning"] = "text") -> str:
    return "".join(span.source if span.kind == kind else span.replacement if kind == "text" else "" for span in spans)
