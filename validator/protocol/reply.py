"""A server's reply, in the same terms for every dialect."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from .conversation import Turn
from .parts import Part, text_of


@dataclass(frozen=True)
class Choice:
    """One answer: its parts in the order in which they came, and how it ended."""

    parts: tuple[Part, ...] = ()
    finish: str | None = None
    """The server's finish reason, before any repair, mapped to Chat's vocabulary."""
    logprobs: int = 0
    """The number of tokens that have log probabilities."""
    finish_word: str = ""
    """The finish reason exactly as the server gave it. Only a choice read from a body has this and `turns`."""
    turns: tuple[Turn, ...] = ()
    """The parts as the turns that a client would send back in its next request."""

    @classmethod
    def of(cls, text: str = "", reasoning: str = "", calls: Iterable[Part] = (), finish: str | None = None) -> "Choice":
        prose = (Part("reasoning", reasoning), Part("text", text))
        return cls((*(part for part in prose if part.text), *calls), finish)

    def with_text(self, text: str) -> "Choice":
        return replace(self, parts=(*(part for part in self.parts if part.kind != "text"), Part("text", text)))

    @property
    def text(self) -> str:
        return text_of(self.parts)

    @property
    def reasoning(self) -> str:
        return text_of(self.parts, "reasoning")

    @property
    def refusal(self) -> str:
        return text_of(self.parts, "refusal")

    @property
    def calls(self) -> tuple[Part, ...]:
        return tuple([part for part in self.parts if part.kind == "call"])


@dataclass(frozen=True)
class Usage:
    input: int | None = None
    output: int | None = None
    total: int | None = None
    reasoning: int | None = field(default=None, compare=False)
    """The part of `output` that was spent on reasoning."""
    cached: int | None = field(default=None, compare=False)
    """The prompt's tokens that were read from a cache."""
    input_apart: int = field(default=0, compare=False)
    """The prompt's tokens that `input` leaves out: in Messages, those read from a cache or written to it."""

    @property
    def prompt(self) -> int:
        """All of the prompt's tokens. 0 if the server does not say."""
        return max((self.input or 0) + self.input_apart, self.cached or 0)


@dataclass(frozen=True)
class Reply:
    """A whole reply: its choices, its usage, and the message of any error that the server itself sent."""

    choices: tuple[Choice, ...] = ()
    usage: Usage | None = None
    error: str | None = None
