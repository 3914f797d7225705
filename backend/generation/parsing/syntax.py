"""The states of a reply, and the markers that lead from one to another."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field

from ...conversation import Conversation
from ..model import Markup
from .calls import CallReader, HeldCalls, StreamedCalls

# The first three have mlx-lm's names, so that its transition tables apply as they are.
CONTENT = "normal"
REASONING = "reasoning"
CALL = "tool"
OPENING = "opening"  # a marker counts only if it comes next; anything else starts the content
DONE = "done"

SPACE = " \t\r\n"

Transitions = Mapping[str, Mapping[str, str]]  # state -> marker -> next state


@dataclass(frozen=True)
class Syntax:
    """How to parse the replies to one request. The default is plain text."""

    stops: tuple[str, ...] = ()
    transitions: Transitions = field(default_factory=dict[str, Mapping[str, str]])
    initial_state: str = CONTENT
    markers: Collection[str] = ()
    """All of the model's markers. A control token that is part of none of them is dropped."""
    trim_start: str = ""
    """The characters to strip from the start of the reply."""
    is_fixed: bool = False
    """Whether the reply has only markup and JSON outside its reasoning. A control token in JSON is then data."""
    open_call: Callable[[int], CallReader] | None = None  # called with the offset of the call's marker


def chat_syntax(
    conversation: Conversation, markup: Markup, stops: tuple[str, ...], *, reasoning_open: bool, trim: bool = False
) -> Syntax:
    """Build the syntax for a chat reply. It must agree with the grammar for the same conversation and markup."""
    tools, is_fixed = conversation.callable_tools, conversation.has_fixed_shape
    calls = dict.fromkeys(markup.call_openers([tool.name for tool in tools]) if tools else (), CALL)

    def open_call(offset: int) -> CallReader:
        if markup.parse_call is None:
            return StreamedCalls(markup.calls, tools)
        return HeldCalls(markup.parse_call, markup.calls, tools, several=conversation.choice.parallel, offset=offset)

    if is_fixed or (calls and not markup.calls.opener):
        state = OPENING
        table = {
            OPENING: {markup.think_start: REASONING, markup.text_start: CONTENT} | calls,
            REASONING: {markup.think_end: OPENING},
        }
    else:
        state, table = markup.initial_state or CONTENT, _free_transitions(markup, calls)
    return Syntax(
        stops=stops,
        transitions={state: {marker: to for marker, to in edges.items() if marker} for state, edges in table.items()},
        initial_state=REASONING if reasoning_open else state,
        markers=markup.markers,
        trim_start=SPACE if trim or state == OPENING else "\n" if markup.think_start else "",
        is_fixed=is_fixed,
        open_call=open_call,
    )


def _free_transitions(markup: Markup, calls: dict[str, str]) -> dict[str, dict[str, str]]:
    """The transitions for a reply of any layout. Headers and stray closing markers are dropped."""
    dropped = [markup.think_end, markup.text_start, *markup.preamble, markup.calls.closer if calls else ""]
    table = {
        CONTENT: dict.fromkeys(dropped, CONTENT) | {markup.think_start: REASONING} | calls,
        REASONING: {markup.think_start: REASONING, markup.think_end: CONTENT},
    }
    if markup.parse_call:  # No grammar makes the model close its reasoning before a call.
        table[REASONING] |= calls
    for state, edges in markup.other_transitions.items():
        table.setdefault(state, {}).update({marker: to for marker, to in edges.items() if calls or to != CALL})
    return table
