"""How a model sets reasoning and tool calls apart from its answer."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

# The states of a reply. The first three have mlx-lm's names, so that its transition tables apply as they are.
CONTENT = "normal"
REASONING = "reasoning"
CALL = "tool"
OPENING = "opening"  # a marker counts only if it comes next; anything else starts the content
DONE = "done"

Transitions = Mapping[str, Mapping[str, str]]  # state -> marker -> next state
CallParser = Callable[[str, list[dict[str, Any]]], Any]


@dataclass(frozen=True)
class Markup:
    """The defaults are the markup that the built-in tool prompt asks for."""

    think_start: str = ""
    think_end: str = ""
    call_start: str = "<tool_call>"
    call_end: str = "</tool_call>"  # empty where a call runs to the end of the reply
    template_knows_tools: bool = False
    parse_call: CallParser | None = None  # mlx-lm's parser, where a call is not a JSON object
    initial_state: str = CONTENT
    other_transitions: Transitions = field(default_factory=dict[str, Mapping[str, str]])

    @property
    def markers(self) -> set[str]:
        others = {marker for edges in self.other_transitions.values() for marker in edges}
        return {self.think_start, self.think_end, self.call_start, self.call_end, *others} - {""}

    def leaves_reasoning_open(self, prompt: str) -> bool:
        """Some templates write the opening marker themselves."""
        return bool(self.think_start) and prompt.rstrip().endswith(self.think_start)

    def free_transitions(self, *, calls: bool) -> Transitions:
        """For a reply that the model lays out as it likes. A stray closing marker is dropped."""
        table = {
            CONTENT: {self.think_start: REASONING, self.think_end: CONTENT},
            REASONING: {self.think_start: REASONING, self.think_end: CONTENT},
        }
        if calls:
            table[CONTENT] |= {self.call_start: CALL, self.call_end: CONTENT}
            table[REASONING] |= {self.call_start: CALL, self.call_end: REASONING}
            table[OPENING] = {self.call_start: CALL}
        for state, edges in self.other_transitions.items():
            usable = {marker: target for marker, target in edges.items() if calls or target != CALL}
            table.setdefault(state, {}).update(usable)
        return _without_absent_markers(table)

    def fixed_transitions(self, *, calls: bool) -> Transitions:
        """For a reply that a grammar limits to reasoning and then calls or JSON, which may quote markers."""
        opening = {self.think_start: REASONING} | ({self.call_start: CALL} if calls else {})
        reasoning = dict.fromkeys(self.markers, REASONING) | {self.think_end: OPENING}
        return _without_absent_markers({OPENING: opening, REASONING: reasoning})


def _without_absent_markers(table: Transitions) -> Transitions:
    return {state: {marker: to for marker, to in edges.items() if marker} for state, edges in table.items()}
