"""A conversation's messages and tools, put in the form that a chat template takes."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile

import msgspec
from jinja2 import TemplateError

from ...conversation import Call, Conversation, Json, Message, Tool
from ...errors import invalid, one_line
from ..model import CallFormat, Markup, Template


def render_prompt(conversation: Conversation, markup: Markup, template: Template) -> str:
    options = dict(conversation.template_options)
    if reserved := sorted(template.RESERVED.intersection(options)):
        raise invalid("chat_template_kwargs", f"{reserved[0]!r} is not a variable that a request may set")
    options["continue_final_message"] = conversation.continues
    tools = [] if conversation.choice.mode == "none" else conversation.tools
    messages = conversation.messages
    if tools and (not markup.template_writes_calls or template.omits_tools):
        system = _leading_system(messages)
        messages = [*system, _tool_prompt(tools, markup.calls), *messages[len(system) :]]
    messages = _with_system_first(messages, template)
    if markup.template_writes_calls:
        turns = list(_native_turns(messages if markup.calls.parallel else _one_call_a_turn(messages), markup, template))
        options["tools"] = [tool.definition for tool in tools] or None
    else:
        turns = [_plain_turn(message, markup.calls) for message in messages]
    try:
        with suppress(TemplateError):
            return template.render(turns, **options)
        if turns[0]["role"] == "system":
            with suppress(TemplateError):
                return template.render([turns[0], *_alternating(turns[1:])], **options)
        return template.render(_alternating(turns), **options)
    except Exception as error:  # a template is a program, and can fail in any way
        raise invalid(conversation.param, f"the model's chat template refused it: {one_line(error)}") from None


def _tool_prompt(tools: list[Tool], form: CallFormat) -> Message:
    listing = "\n".join(json.dumps(tool.definition["function"], ensure_ascii=False) for tool in tools)
    example = form.write("the tool's name", "{...}")
    return Message("system", f"You can call these tools:\n{listing}\nTo call one, write:\n{example}")


def _leading_system(messages: list[Message]) -> list[Message]:
    return list(takewhile(lambda message: message.role == "system", messages))


def _with_system_first(messages: list[Message], template: Template) -> list[Message]:
    """Merge the leading system messages. A later one becomes a user message if the template cannot take it."""
    system = _leading_system(messages)
    rest = messages[len(system) :]
    if not template.takes_late_system:
        rest = [replace(message, role="user") if message.role == "system" else message for message in rest]
    return [Message("system", "\n\n".join(message.text for message in system)), *rest] if system else rest


def _one_call_a_turn(messages: list[Message]) -> list[Message]:
    """Split parallel calls into a turn each, placed just before its result.

    Llama's template refuses a second call in a turn, and gpt-oss's loses it.
    """
    spread: list[Message] = []
    waiting: dict[str, Call] = {}

    def unanswered() -> Iterator[Message]:
        while waiting:
            yield Message("assistant", calls=(waiting.pop(next(iter(waiting))),))

    for message in messages:
        if message.role != "tool":
            spread += [*unanswered(), replace(message, calls=message.calls[:1])]
            waiting |= {call.id: call for call in message.calls[1:]}
        elif call := waiting.pop(message.call_id, None):
            spread += [Message("assistant", calls=(call,)), message]
        else:
            spread.append(message)
    return [*spread, *unanswered()]


def _turn(message: Message) -> Json:
    turn = {"role": message.role, "content": message.text}
    return turn | dict.fromkeys(("reasoning_content", "thinking") if message.reasoning else (), message.reasoning)


def _native_turns(messages: list[Message], markup: Markup, template: Template) -> Iterator[Json]:
    answers: dict[str, Json] = {}
    count = 0
    for message in messages:
        if markup.preamble and message.calls and message.reasoning and message.text:
            # gpt-oss's template refuses the two together, and would write the text as reasoning anyway.
            message = replace(message, text="", reasoning=f"{message.reasoning}\n{message.text}")
        turn = _turn(message)
        for call in message.calls:
            call_id = markup.calls.call_id(call.id, call.name, count)
            count += 1
            answers[call.id] = {"tool_call_id": call_id, "name": call.name}
            function = {"name": call.name, "arguments": _arguments(call, template)}
            turn.setdefault("tool_calls", []).append({"id": call_id, "type": "function", "function": function})
        if message.role == "tool":
            turn |= answers.get(message.call_id) or {"tool_call_id": markup.calls.call_id(message.call_id, "", 0)}
        yield turn


def _arguments(call: Call, template: Template) -> str | Json:
    if template.takes_arguments_as_text:
        return call.arguments
    try:
        return msgspec.json.decode(call.arguments, type=Json)
    except (msgspec.DecodeError, RecursionError):
        return {}  # A client may send back a truncated call, and many templates raise on all but an object.


def _plain_turn(message: Message, form: CallFormat) -> Json:
    """Write a turn with its calls or result as text, for a template that would leave them out."""
    if message.role == "tool":
        return {"role": "user", "content": f"<tool_response>\n{message.text}\n</tool_response>"}
    calls = [form.write(call.name, call.arguments) for call in message.calls]
    return _turn(replace(message, text="\n".join(filter(None, [message.text, *calls]))))


def _alternating(turns: list[Json]) -> list[Json]:
    """Reshape turns for a strict template: no system role, no empty reply, and user turns only after a reply."""
    merged: list[Json] = []
    for turn in turns:
        if turn["role"] not in ("system", "user"):
            merged += [turn] if turn["content"] or turn["role"] == "tool" or "tool_calls" in turn else []
        elif merged and merged[-1]["role"] != "assistant":
            merged[-1] = merged[-1] | {"content": f"{merged[-1]['content']}\n\n{turn['content']}"}
        else:
            merged.append(turn | {"role": "user"})
    return merged
