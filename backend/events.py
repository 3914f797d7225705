"""The events that make up one choice of a reply. Streamed and non-streamed replies are both written from them."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class Logprob:
    piece: bytes
    value: float
    alternatives: tuple["Logprob", ...] = ()
    offset: int = 0  # of the token, in characters of generated text

    @property
    def token(self) -> str:
        return self.piece.decode(errors="backslashreplace")


@dataclass(frozen=True, slots=True)
class Content:
    text: str
    offset: int  # in characters of generated text, markers included
    logprobs: tuple[Logprob, ...] = ()


@dataclass(frozen=True, slots=True)
class Reasoning:
    text: str


@dataclass(frozen=True, slots=True)
class CallStart:
    name: str


@dataclass(frozen=True, slots=True)
class Arguments:
    """More of the arguments of the call that started last."""

    text: str


@dataclass(frozen=True, slots=True)
class Finish:
    reason: Literal["stop", "length", "tool_calls"]
    tokens: int
    reasoning_tokens: int = 0
    cached_tokens: int = 0
    stop: str | None = None  # the stop string that ended the reply


Event = Content | Reasoning | CallStart | Arguments | Finish
Events = AsyncIterator[tuple[int, Event]]  # each with the index of its choice
