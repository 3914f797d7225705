"""Checks that a request passes through the gateway unchanged."""

from collections.abc import Iterator
from typing import NamedTuple

from ...validator import Capture
from ...validator.dialects import spec_of
from ...validator.protocol import Choice, Conversation, Json, is_array, is_object
from ..scripts import Written, compare


class Change(NamedTuple):
    part: str
    sent: object
    got: object


def request_changes(client: Capture, upstream: Capture) -> Iterator[Change]:
    """Yield what the gateway lost or changed in a request. It may add to it, join messages and rename call ids."""
    asked, passed = (spec_of(one.dialect).read_request(one.request.body) for one in (client, upstream))
    sent, got, is_raw = asked.conversation(), passed.conversation(), bool(spec_of(upstream.dialect).as_prompt)
    yield from _in_messages(sent, got, has_roles=not is_raw)
    if asked.limit != passed.limit:
        yield Change("limit", asked.limit, passed.limit)
    if is_raw:
        return
    yield from _in_calls(sent, got)
    tools = _declared(got)
    for name, tool in _declared(sent).items():
        if not _is_within(tool, tools.get(name)):
            yield Change("tools", {name: tool}, {name: tools[name]} if name in tools else list(tools))
    # Offering one tool and requiring a call is equivalent to naming that tool.
    if asked.forces_call and not (passed.forces_call and asked.allowed_tools == (passed.allowed_tools or {*tools})):
        yield Change("tool_choice", asked.body.get("tool_choice"), passed.body.get("tool_choice"))


def _declared(conversation: Conversation) -> dict[str, Json]:
    return {tool.name: {"description": tool.description, "parameters": tool.parameters} for tool in conversation.tools}


def _in_messages(sent: Conversation, got: Conversation, *, has_roles: bool) -> Iterator[Change]:
    rest = got.messages
    for role, text in sent.messages:
        if role == "system":  # For a model without that role, it may be put into another message.
            if not any(text in other for _, other in got.messages):
                yield Change("system", text, "\n".join(got.said_by("system")))
            continue
        places = (at for at, (speaker, said) in enumerate(rest) if text in said and (speaker == role or not has_roles))
        if (place := next(places, None)) is None:
            yield Change("message", {role: text}, [dict([one]) for one in rest])
            return
        rest = rest[place:]


def _in_calls(sent: Conversation, got: Conversation) -> Iterator[Change]:
    for mismatch in compare(Written((), tuple(sent.parts("call"))), Choice(tuple(got.parts("call")))):
        yield Change("call", mismatch.expected, mismatch.got)
        return
    if _answers(sent) != _answers(got):
        yield Change("result", _answers(sent), _answers(got))


def _answers(conversation: Conversation) -> list[list[str]]:
    """The text of the results of each call, in call order."""
    results = conversation.parts("result")
    return [[result.all_text for result in results if result.id == call.id] for call in conversation.parts("call")]


def _is_within(sent: object, got: object) -> bool:
    """Whether `got` contains everything in `sent`, recursively. Empty values in an object are ignored."""
    if is_object(sent):
        return is_object(got) and all(_is_within(value, got.get(key)) for key, value in sent.items() if value)
    if is_array(sent):
        return is_array(got) and all(item in got for item in sent)
    return sent == got
