"""What a request asks for, independent of dialect. A `param` is the dialect's name for a field, for errors."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from .errors import invalid

Json = dict[str, Any]
Mode = Literal["auto", "none", "required"]

_Penalty = Annotated[float, Meta(ge=-2, le=2)]
_Fraction = Annotated[float, Meta(ge=0, le=1)]


class Sampling(Struct, kw_only=True):
    """The sampling parameters. Every dialect accepts them under these names."""

    seed: int | None = None
    temperature: Annotated[float, Meta(ge=0, le=2)] = 1.0
    top_p: _Fraction = 1.0
    top_k: Annotated[int, Meta(ge=-1)] = 0
    min_p: _Fraction = 0.0
    presence_penalty: _Penalty = 0.0
    frequency_penalty: _Penalty = 0.0
    repetition_penalty: Annotated[float, Meta(ge=0.01, le=100)] = 1.0
    logit_bias: dict[int, Annotated[float, Meta(ge=-100, le=100)]] = {}


@dataclass(frozen=True)
class Options:
    sampling: Sampling = field(default_factory=Sampling)
    limit: int | None = None
    n: int = 1
    stops: tuple[str, ...] = ()
    top_logprobs: int | None = None
    """How many alternatives to give for each token. None if no log probabilities are wanted."""


@dataclass(frozen=True)
class Call:
    id: str
    name: str
    arguments: str


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant", "tool"]
    text: str = ""
    reasoning: str = ""
    calls: tuple[Call, ...] = ()
    call_id: str = ""
    """The id of the call that a tool message answers."""


@dataclass(frozen=True)
class Schema:
    content: Json
    strict: bool
    param: str


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: Schema

    @property
    def definition(self) -> Json:
        """The tool in the form that templates and mlx-lm's parsers take."""
        function = {"name": self.name, "description": self.description, "parameters": self.parameters.content}
        return {"type": "function", "function": function}


@dataclass(frozen=True)
class ToolChoice:
    mode: Mode = "auto"
    names: tuple[str, ...] | None = None
    """The only tools that may be called, if not all may."""
    parallel: bool = True


@dataclass(frozen=True)
class Conversation:
    messages: list[Message]
    param: str = "messages"
    tools: list[Tool] = field(default_factory=list[Tool])
    choice: ToolChoice = ToolChoice()
    answer: Schema | None = None
    """The schema that the reply's text must fit, if it must be JSON."""
    template_options: Json = field(default_factory=Json)
    continues: bool = False
    """Whether the last message is a prefill, which the reply continues."""

    def __post_init__(self) -> None:
        names = {tool.name for tool in self.tools}
        if not self.messages:
            raise invalid(self.param, "there is no message")
        if len(names) < len(self.tools):
            raise invalid("tools", "two tools have the same name")
        if not names.issuperset(self.choice.names or ()) or (self.must_call and not self.callable_tools):
            raise invalid("tool_choice", "it asks for a tool that is not in 'tools', or is a built-in one")
        if self.continues and (self.callable_tools or self.answer or self.messages[-1].calls):
            raise invalid(self.param, "the last one is the assistant's, and only plain text can be continued")

    @property
    def callable_tools(self) -> list[Tool]:
        names = () if self.choice.mode == "none" else self.choice.names
        return [tool for tool in self.tools if names is None or tool.name in names]

    @property
    def must_call(self) -> bool:
        return self.choice.mode == "required"

    @property
    def has_fixed_shape(self) -> bool:
        """Whether the reply must be calls or JSON, after any reasoning."""
        return self.must_call or self.answer is not None
