"""Checks each tool call's id and name, and whether the request allowed the call."""

import re
from collections.abc import Callable

from ..delivery import Fix
from ..markup import cast
from ..protocol import (
    Choice,
    Event,
    Json,
    ParsedRequest,
    Part,
    Shape,
    Spot,
    Tool,
    as_object,
    as_text,
    is_array,
    is_object,
    parse,
    shape_of,
    with_brackets_closed,
)
from .exchange import Exchange
from .reasons import is_cut_short
from .request_schema import breach_of

_NAME_DEBRIS = re.compile(r"\Afunctions\.|<\|.*", re.S)
_ARGUMENTS_IN_NAME = re.compile(r"([\w.-]+)\s*(\{.*:|\(.*=|<.*(arg_value|parameter))", re.S)
_JOINS = (".", "__", "::", "/", "")


class CallIdentities:
    """Checks that each call of one choice has a unique id, and a name that the client knows."""

    def __init__(self, exchange: Exchange) -> None:
        self._exchange = exchange
        self._first: dict[str, Callable[[], Part] | None] = {}
        """The first call with each id. None once a different call has reused that id."""

    def __len__(self) -> int:
        return len(self._first)

    def check_id(self, spot: Spot, sent: str, salt: object, call: Callable[[], Part]) -> Fix | None:
        """Check that the id is present and unique, and return the fix if not. `salt` tells an event's calls apart."""
        fix = None
        if not sent or sent in self._first:
            fix = self._exchange.flag(
                "tool-id-duplicate" if sent else "tool-id-missing", spot.event, id=sent, key=spot.key
            )
            sent = self._exchange.make_id(spot.event, salt)
            fix.set_at(spot, sent)
        self._first[sent] = call
        return fix

    def check_copy(self, event: Event, sent_id: str, call: Part) -> Fix | None:
        """Check a complete call whose id is already in use. Return the fix if it repeats the earlier call."""
        first = get() if (get := self._first.get(sent_id)) else None
        if first is None:
            return None
        if first.name != call.name or (call.arguments and first.meaning != call.meaning):
            self._first[sent_id] = None
            return None
        return self._exchange.flag("tool-call-resent", event, id=sent_id, name=call.name)

    def check_name(self, spot: Spot) -> Fix | None:
        """Check the tool's name. Return the fix if template text or a namespace was stripped from it."""
        name, tools = as_text(spot.value), self._exchange.request.listed_tools
        if not name:
            self._exchange.flag("tool-name-missing", spot.event, key=spot.key).refuse()
        elif name not in tools and (found := _ARGUMENTS_IN_NAME.match(name)) and found[1] in tools:
            self._exchange.flag("tool-name-polluted", spot.event, "arguments", name=name, clean=found[1]).refuse()
        elif (clean := clean_name(self._exchange.request, name)) != name:
            if fix := self._exchange.flag("tool-name-polluted", spot.event, name=name, clean=clean):
                fix.set_at(spot, clean)
                return fix
        elif member := _member_named(self._exchange.request, name, spot.holder):
            space, clean = member
            if fix := self._exchange.flag(
                "tool-name-polluted", spot.event, "joined", name=name, clean=clean, space=space
            ):
                fix.set_at(spot, clean)
                fix.set(spot.holder, "namespace", space)
                return fix
        return None


def clean_name(request: ParsedRequest, name: str) -> str:
    """The name without template text, if only that makes it the name of a tool. Otherwise, the name as it is."""
    if name not in request.listed_tools and (clean := _NAME_DEBRIS.sub("", name).strip()) in request.listed_tools:
        return clean
    return name


def _member_named(request: ParsedRequest, name: str, call: Json) -> tuple[str, str] | None:
    """Split `name` into a namespace and one of its tools, if there is exactly one way to read it so."""
    tools = request.other_tools
    if name in request.listed_tools or any(name == one.name for tool in tools for one in (tool, *tool.members)):
        return None
    found = {
        (tool.name, member.name)
        for tool in tools
        if tool.name and name.startswith(tool.name) and as_text(call.get("namespace")) in ("", tool.name)
        for member in tool.members
        if any(name == tool.name + join + member.name for join in _JOINS)
    }
    return found.pop() if len(found) == 1 else None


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
        if request.enforces_one_call:
            exchange.enforce("parallel-calls-ignored", event)
    for call in choice.calls[:-1] if is_cut_short(reason) else choice.calls:
        _, name = _member_named(request, call.name, as_object(call.source)) or ("", call.name)
        if request.tools is not None and call.name not in request.tools:
            flag("tool-undeclared", event, name=call.name, declared=list(request.tools))
        elif request.allowed_tools is not None and name not in request.allowed_tools:
            flag("tool-choice-ignored", event, "other", name=name, allowed=sorted(request.allowed_tools))
        if not call.free_form:
            _check_arguments(exchange, event, call)
    for call in choice.calls[-1:] if is_cut_short(reason) else ():
        check_types(exchange, event, call)


def check_types(exchange: Exchange, event: Event, call: Part) -> None:
    """Check the types of the complete values in arguments that may be truncated."""
    tool = _tool_of(exchange, call)
    if tool and tool.kind == "function" and cast(call.arguments, tool.schema) != call.arguments:
        exchange.flag("tool-arguments-mismatch", event, name=tool.name, breach="a value is of the wrong type")


def is_only_unclosed(request: ParsedRequest, call: Part) -> bool:
    """Whether the arguments lack only their closing brackets, which models also omit far from any token limit."""
    values, tool = parse(with_brackets_closed(call.arguments)), request.listed_tools.get(call.name)
    required = tool.schema.get("required") if tool else None
    return is_object(values) and bool(values) and not (is_array(required) and set(map(str, required)) - set(values))


def _tool_of(exchange: Exchange, call: Part) -> Tool | None:
    """The tool that a call names, ignoring any template text in the name, which only some modes strip."""
    if as_object(call.source).get("namespace"):  # A top-level tool of the same name is a different tool.
        return None
    return exchange.request.listed_tools.get(clean_name(exchange.request, call.name))


def _check_arguments(exchange: Exchange, event: Event, call: Part) -> None:
    arguments = parse(call.arguments)
    tool = _tool_of(exchange, call)
    name = tool.name if tool else call.name
    if tool and tool.kind == "freeform":
        exchange.flag("freeform-tool-as-function", event, name=name)
    elif not is_object(arguments):
        if shape_of(call.arguments) not in (Shape.EMPTY, Shape.CUT) or is_only_unclosed(exchange.request, call):
            exchange.flag("tool-arguments-invalid", event, name=name, text=call.arguments)
    elif tool and (breach := breach_of(tool.schema, arguments)):
        rule = "tool-arguments-off-schema" if tool.strict else "tool-arguments-mismatch"
        exchange.flag(rule, event, name=name, breach=breach)
        exchange.goes_with["tool-arguments-off-schema"] = ["tool-arguments-mismatch"]
        if tool.name in exchange.request.unenforced:
            is_cast = exchange.will_repair("tool-arguments-mismatch")
            if not is_cast or breach_of(tool.schema, parse(cast(call.arguments, tool.schema))):
                exchange.enforce(rule, event)
