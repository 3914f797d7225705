"""A finished choice's tool calls, against what the request allowed."""

import re

from ..ask import Ask
from ..events import Event
from ..exchange import Exchange
from ..jsontext import Shape, is_object, parse, shape_of
from ..reply import Call, Choice
from .ending import CUT_SHORT
from .request_schema import breach_of

_NAME_DEBRIS = re.compile(r"\Afunctions\.|<\|.*", re.S)


def declared_name(ask: Ask, name: str) -> str | None:
    """The declared tool that an undeclared `name` is, but for template text attached to it."""
    clean = _NAME_DEBRIS.sub("", name).strip()
    return clean if ask.tools and name not in ask.tools and clean in ask.tools else None


def check_calls(exchange: Exchange, event: Event, choice: Choice, reason: str) -> None:
    ask, flag = exchange.ask, exchange.flag
    if not choice.calls:
        if ask.forces_call and reason == "stop" and not choice.refusal:
            flag("tool-choice-ignored", event, "no-call")
        return
    if ask.tool_choice == "none":
        flag("tool-choice-ignored", event, "forbidden", name=choice.calls[0].name)
        return
    if len(choice.calls) > 1 and not ask.parallel_calls:
        flag("parallel-calls-ignored", event, count=len(choice.calls))
    for call in choice.calls[:-1] if reason in CUT_SHORT else choice.calls:
        if ask.tools is not None and call.name not in ask.tools:
            flag("tool-undeclared", event, name=call.name, declared=list(ask.tools))
        elif ask.allowed_tools is not None and call.name not in ask.allowed_tools:
            flag("tool-choice-ignored", event, "other", name=call.name, allowed=sorted(ask.allowed_tools))
        if not call.free_form:
            _check_arguments(exchange, event, call)


def _check_arguments(exchange: Exchange, event: Event, call: Call) -> None:
    arguments = parse(call.arguments)
    tool = (exchange.ask.tools or {}).get(call.name)
    if not is_object(arguments):
        if shape_of(call.arguments) not in (Shape.EMPTY, Shape.CUT):
            exchange.flag("tool-arguments-invalid", event, name=call.name, text=call.arguments)
    elif tool and tool.strict and (breach := breach_of(tool.parameters, arguments)):
        exchange.flag("tool-arguments-off-schema", event, name=call.name, breach=breach)
