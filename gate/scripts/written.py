"""What a model wrote, as the spans that a parser has to tell apart."""

from dataclasses import dataclass
from typing import Literal

from ...validator.protocol import Choice, Part

SpanKind = Literal["reasoning", "text", "call", "markup"]


@dataclass(frozen=True)
class Span:
    """A stretch of the model's raw output."""

    part: SpanKind
    text: str
    call: int | None = None
    """The index of the call that it belongs to. A call's markers belong to it too."""


@dataclass(frozen=True)
class Written:
    """A model's output, up to its end or to the token limit."""

    spans: tuple[Span, ...]
    calls: tuple[Part, ...] = ()
    """The calls that were begun, each as it would be when finished."""
    is_cut: bool = False
    ends_inside_markup: bool = False
    """Whether the cut left a marker, or a header made of several, unfinished."""

    @classmethod
    def of(cls, choice: Choice) -> "Written":
        """Build one from a complete reply whose raw markup is unknown."""
        return cls((Span("reasoning", choice.reasoning), Span("text", choice.text)), choice.calls)

    def passages(self, part: SpanKind) -> list[str]:
        """The stretches of reasoning or of text that other spans separate."""
        passages = [""]
        for span in self.spans:
            if span.part == part:
                passages[-1] += span.text
            elif passages[-1]:
                passages.append("")
        return [passage for passage in passages if passage]

    @property
    def unsettled(self) -> tuple[Span, ...]:
        """The calls and markup at the end of a truncated output. A parser cannot know whether they are complete."""
        start = len(self.spans)
        while self.is_cut and start and not _is_prose(self.spans[start - 1]):
            start -= 1
        return self.spans[start:]


def _is_prose(span: Span) -> bool:
    return span.part in ("reasoning", "text") and bool(span.text.strip())
