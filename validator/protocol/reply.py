"""A reply put together from its events, in the same terms for every dialect."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Call:
    """A tool call. `arguments` is JSON text, or anything at all if the tool is `free_form`."""

    id: str
    name: str
    arguments: str
    free_form: bool = False


@dataclass(frozen=True)
class Choice:
    """`finish` is what the server said, before any repair, in Chat's words; `logprobs` counts scored tokens."""

    text: str = ""
    reasoning: str = ""
    refusal: str = ""
    calls: tuple[Call, ...] = ()
    finish: str | None = None
    logprobs: int = 0


@dataclass(frozen=True)
class Usage:
    input: int | None = None
    output: int | None = None
    total: int | None = None
    reasoning: int | None = field(default=None, compare=False)
    """The part of `output` that was spent on reasoning."""


@dataclass(frozen=True)
class Reply:
    """`error` is the message of an error that the server itself sent."""

    choices: tuple[Choice, ...] = ()
    usage: Usage | None = None
    error: str | None = None
