"""How a model sets reasoning and tool calls apart from its answer."""

import hashlib
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from .... import specs
from ...conversation import Json

CallParser = Callable[[str, list[Json]], Any]


@dataclass(frozen=True)
class CallFormat(specs.CallFormat):
    """A family's call format, with the markers by which a parser finds a run of calls."""

    opener: str = ""
    """The marker that begins a run of calls. It is empty where a call is bare JSON."""
    closer: str = ""
    """The marker that ends a run of calls. It is empty where a call ends with its arguments."""

    @classmethod
    def json_between(cls, opener: str, closer: str) -> Self:
        call = f'{opener}\n{{"name": "$name", "arguments": $arguments}}\n{closer}'.rstrip()
        return cls(call, text_after=False, opener=opener, closer=closer)

    @property
    def parameter_parts(self) -> list[str]:
        """The markup of one argument in three parts: before the key, between key and value, and after the value."""
        return re.split(r"\$key|\$value", self.parameter)

    def write(self, name: str, arguments: str) -> str:
        before, between, after = self.call_parts
        return self.open + before + name + between.replace("$index", "0") + arguments + after + self.close

    def call_id(self, given: str, name: str, index: int) -> str:
        """A call id that the template accepts.

        Kimi's writes it in place of the name; Mistral's needs nine characters.
        """
        if numbered := re.search(r"[\w.]*\$name\W\$index", self.call):
            return numbered[0].replace("$index", str(index)).replace("$name", name)
        return hashlib.sha256(given.encode()).hexdigest()[:9]


BUILT_IN_CALLS = CallFormat.json_between("<tool_call>", "</tool_call>")


@dataclass(frozen=True)
class Markup:
    """A model's markers for reasoning, text and calls.

    The defaults suit a model that has none, and is told in its prompt how to write a call.
    """

    family: str | None = None
    tokens: frozenset[str] = frozenset()
    """Markers to treat as control tokens if the vocabulary has them, even if it does not call them special."""
    think_start: str = ""
    think_end: str = ""
    text_start: str = ""
    """The header of the answer's channel, in a format with channels."""
    preamble: tuple[str, ...] = ()
    """The markup that opens and closes text before a call, in a format with channels."""
    calls: CallFormat = BUILT_IN_CALLS
    template_writes_calls: bool = False

    # For a model of no known family, as mlx-lm describes it.
    parse_call: CallParser | None = None
    initial_state: str | None = None
    other_transitions: Mapping[str, Mapping[str, str]] = field(default_factory=dict[str, Mapping[str, str]])

    @property
    def markers(self) -> set[str]:
        """Every piece of markup, with or without the text around it."""
        calls = self.calls
        others = {marker for edges in self.other_transitions.values() for marker in edges}
        of_calls = {calls.open, calls.call, calls.parameter, calls.quote, calls.close, BUILT_IN_CALLS.call}
        return {self.think_start, self.think_end, self.text_start, *self.preamble, *of_calls, *others} - {""}

    def leaves_reasoning_open(self, prompt: str) -> bool:
        """Whether the prompt ends in the opening marker of reasoning, which some templates write themselves."""
        return bool(self.think_start) and prompt.rstrip().endswith(self.think_start)

    def call_openers(self, names: list[str]) -> list[str]:
        """The texts that begin a call. In bare JSON, a call begins only once it has named one of these tools."""
        before, between, _ = self.calls.call_parts
        return [self.calls.opener] if self.calls.opener else [before + name + between[0] for name in names]
