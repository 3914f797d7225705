"""A request, in the same terms for every dialect. docs/reference/gate.md describes the fields."""

from dataclasses import dataclass, field

from ...puppet import Recital
from ...validator.protocol import Call, Json

TOOL_RESULT = "Done"

_OPTIONAL = ("tools", "stop", "n", "logprobs", "json", "reasoning", "omit_usage", "limit_key")


@dataclass(frozen=True)
class Example:
    """An earlier round of the conversation. Small models do what their history shows."""

    question: str
    answer: str
    calls: tuple[Call, ...] = ()
    reasoning: str = ""

    @property
    def thought(self) -> str:
        """The reasoning as most models write it. Templates drop a field for it from earlier turns, so it is text."""
        return f"<think>{self.reasoning}</think>" if self.reasoning else ""


@dataclass(frozen=True)
class PriorReply:
    """The server's own reply to the prompt, as its whole body, and the calls in it that need results."""

    body: Json
    calls: tuple[Call, ...]


@dataclass(frozen=True)
class Prompt:
    question: str = ""
    examples: tuple[Example, ...] = ()
    system: str | None = None
    prior_reply: PriorReply | None = None
    limit: int = 128
    limit_key: str | None = None
    temperature: float = 0
    stop: tuple[str, ...] = ()
    n: int | None = None
    logprobs: int | None = None
    omit_usage: bool = False
    tools: tuple[Json, ...] = ()
    tool_choice: str | None = None
    parallel_calls: bool | None = None
    json: Json | bool = False
    reasoning: bool = False
    body: Json = field(default_factory=dict[str, object])
    raw: str | None = None
    recital: Recital | None = None
    """What a puppet says to the cue in the question."""

    @property
    def features(self) -> frozenset[str]:
        """What it asks for that a dialect, or a server, may lack."""
        return frozenset(name for name in _OPTIONAL if getattr(self, name))

    @property
    def is_constrained(self) -> bool:
        """Whether the server may rightly keep the model from writing what it would."""
        is_strict = any(tool.get("strict") for tool in self.tools)
        return bool(self.json) or is_strict or self.tool_choice not in (None, "auto") or self.parallel_calls is False

    @property
    def named_tool(self) -> str | None:
        return None if self.tool_choice in ("auto", "none", "required") else self.tool_choice


GREETING = Prompt("Capital of France?", (Example("Capital of Italy?", "It is Rome."),))
"""About the cheapest request that any model ends by itself."""
