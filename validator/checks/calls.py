"""A finished choice's tool calls, against what the request allowed."""

import re

from ..protocol import Call, Choice, Event, ParsedRequest, Shape, is_object, parse, shape_of
from .ending import CUT_SHORT
from .exchange import Exchange
from .request_schema import breach_of

_NAME_DEBRIS = re.compile(r"\Afunctions\.|<\|.*", re.S)


def declared_name(request: ParsedRequest, name: str) -> str | None:
    """The declared tool that an undeclared `name` is, but for template text attached to it."""
    clean = _NAME_DEBRIS.sub("", name).strip()
    return clean if request.tools and name not in request.tools and clean in request.tools else None


def check_calls(exchange: Exchange, event: Event, choice: Choice, reason: str) -> None:
    request, flag = exchange.request, exchange.flag
    if not choice.calls:
        if request.forces_call and reason == "stop" and not choice.refusal:
            flag("tool-choice-ignored", event, "no-call")
        return
    if request.tool_choice == "none":
        flag("tool-choice-ignored", event, "forbidden", name=choice.calls[0].name)
        return
    if len(choice.calls) > 1 and not request.parallel_calls:
        flag("parallel-calls-ignored", event, count=len(choice.calls))
    for call in choice.calls[:-1] if reason in CUT_SHORT else choice.calls:
        if request.tools is not None and call.name not in request.tools:
            flag("tool-undeclared", event, name=call.name, declared=list(request.tools))
        elif request.allowed_tools is not None and call.name not in request.allowed_tools:
            flag("tool-choice-ignored", event, "other", name=call.name, allowed=sorted(request.allowed_tools))
        if not call.free_form:
            _check_arguments(exchange, event, call)


def _check_arguments(exchange: Exchange, event: Event, call: Call) -> None:
    arguments = parse(call.arguments)
    tool = (exchange.request.tools or {}).get(call.name)
    if not is_object(arguments):
        if shape_of(call.arguments) not in (Shape.EMPTY, Shape.CUT):
            exchange.flag("tool-arguments-invalid", event, name=call.name, text=call.arguments)
    elif tool and tool.strict and (breach := breach_of(tool.parameters, arguments)):
        exchange.flag("tool-arguments-off-schema", event, name=call.name, breach=breach)
