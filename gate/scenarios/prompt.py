"""A request, in the same terms for every dialect. docs/reference/gate.md describes the fields."""

import re
from dataclasses import dataclass, field, replace

from ...puppet import NO_CUE, Recital
from ...validator.dialects import DIALECTS, Spec
from ...validator.protocol import Conversation, Json, Options, Part, Tool, Turn

TOOL_RESULT = "Done"

_CUE = re.compile(r"@@([\w-]+)@@")
_ROOM_TO_STRAY = 64
_OPTIONAL = ("tools", "stop", "n", "logprobs", "json", "reasoning", "omit_usage", "limit_key")


@dataclass(frozen=True)
class Example:
    """A few-shot exchange that precedes the question. Small models imitate their history."""

    question: str
    answer: str
    calls: tuple[Part, ...] = ()
    reasoning: str = ""

    @property
    def thought(self) -> str:
        """The reasoning in <think> tags. It is sent as text, as templates drop earlier turns' reasoning fields."""
        return f"<think>{self.reasoning}</think>" if self.reasoning else ""


@dataclass(frozen=True)
class Prompt(Options):
    question: str = ""
    examples: tuple[Example, ...] = ()
    system: str | None = None
    prior_reply: Json | None = None
    """The body of the server's own reply to the question, to be sent back with a result for each of its calls."""
    limit: int = 128
    limit_key: str | None = None
    tools: tuple[Json, ...] = ()
    body: Json = field(default_factory=dict[str, object])
    raw: str | None = None
    recital: Recital | None = None
    """The puppet's scripted output for the cue in the question."""
    history: Conversation | None = None
    """A whole conversation to send, in place of the question, examples, system prompt and tools."""
    postscript: str = ""
    """Text to append to the last message, whatever its role."""
    dictated: Recital | None = None
    """The output that the postscript dictates to a puppet, with or without a cue."""

    @property
    def script(self) -> str:
        """The name of the script that the question's last cue selects."""
        return [NO_CUE, *_CUE.findall(self.question)][-1]

    @property
    def features(self) -> frozenset[str]:
        """The optional features that it uses, which a dialect or a server may lack."""
        return frozenset(name for name in _OPTIONAL if getattr(self, name))

    @property
    def is_constrained(self) -> bool:
        """Whether the request lets the server constrain the model's output, as with a grammar."""
        is_strict = any(tool.get("strict") for tool in self.tools)
        return bool(self.json) or is_strict or self.tool_choice not in (None, "auto") or self.parallel_calls is False

    @property
    def is_loose(self) -> bool:
        """Whether the puppet's scripted output has more than one acceptable parse."""
        return self.recital is not None and self.recital.demand != "exact"

    @property
    def dialects(self) -> list[str]:
        """The dialects that can express this request."""
        return [name for name, spec in DIALECTS.items() if self.features <= spec.features]

    def with_room_for(self, recital: Recital) -> "Prompt":
        """A copy with a token limit just above the script's length, as a puppet that strays writes to the limit."""
        return replace(self, limit=len(recital.steps) + _ROOM_TO_STRAY)

    def written(self, spec: Spec, *, stream: bool) -> Json:
        """The conversation and options as request fields of a dialect. Fields that are None must not be sent."""
        conversation = self.conversation(spec)
        if self.postscript:
            conversation = replace(
                conversation, turns=[*conversation.turns[:-1], ending_in(conversation.turns[-1], self.postscript)]
            )
        return spec.write_conversation(conversation) | spec.write_options(self, stream)

    def conversation(self, spec: Spec) -> Conversation:
        if self.history:
            return self.history
        turns: list[Turn] = []
        for example in self.examples:
            turns.append(_said("user", example.question))
            if example.calls:
                thought = [Part("text", example.thought)] if example.thought else []
                turns += [Turn("assistant", [*thought, *example.calls]), _results(example.calls)]
            turns.append(_said("assistant", example.thought + example.answer))
        turns.append(_said("user", self.question))
        for choice in spec.read_reply(self.prior_reply).choices[:1] if self.prior_reply else ():
            turns += [*choice.turns, _results(choice.calls)]
        tools = [
            Tool(one["name"], one.get("parameters"), one.get("description"), one.get("strict")) for one in self.tools
        ]
        return Conversation(turns, _said("system", self.system) if self.system else None, tools)


def ending_in(turn: Turn, text: str) -> Turn:
    return replace(turn, parts=[*turn.parts[:-1], *(replace(last, text=last.text + text) for last in turn.parts[-1:])])


def _said(role: str, text: str) -> Turn:
    return Turn(role, [Part("text", text)])


def _results(calls: tuple[Part, ...]) -> Turn:
    return Turn("tool", [Part("result", TOOL_RESULT, call.id) for call in calls])


GREETING = Prompt("Capital of France?", (Example("Capital of Italy?", "It is Rome."),))
"""About the cheapest request whose reply any model ends by itself."""

PLAIN_TOOL: Json = {
    "name": "get_time",
    "description": "Get the time.",
    "parameters": {"type": "object", "properties": {}},
}
"""A tool that every server with tools accepts."""
