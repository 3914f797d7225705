"""A chat request's messages and tools, put in the form that a chat template takes."""

import hashlib
import json
from collections.abc import Callable
from typing import Any

import msgspec
from jinja2 import TemplateError

from .calls import call_head, call_tail
from .errors import invalid, one_line
from .markup import Markup
from .request import ChatRequest, Message, Tool, ToolCall

Turn = dict[str, Any]

_TOOL_PROMPT = """You can call these tools:
{tools}
To call one, write:
<tool_call>
{{"name": "the tool's name", "arguments": {{...}}}}
</tool_call>"""


def render_prompt(request: ChatRequest, markup: Markup, template: Callable[..., str]) -> str:
    tools = [] if request.tool_choice == "none" else tool_definitions(request.tools)
    options: dict[str, Any] = {}
    if request.reasoning_effort:
        options["reasoning_effort"] = request.reasoning_effort
        options["enable_thinking"] = request.reasoning_effort != "none"
    if markup.template_knows_tools:
        turns = [_native_turn(message) for message in request.messages]
        options["tools"] = tools or None
    else:
        turns = _with_tool_prompt([_plain_turn(message, markup) for message in request.messages], tools)
    try:
        try:
            return template(turns, **options)
        except TemplateError:
            return template(_alternating(turns), **options)
    except Exception as error:  # a template is a program, and can fail in any way
        raise invalid("messages", f"the model's chat template refused them: {one_line(error)}") from None


def tool_definitions(tools: list[Tool]) -> list[dict[str, Any]]:
    return msgspec.to_builtins(tools)


def _turn(message: Message) -> Turn:
    turn = {"role": "system" if message.role == "developer" else message.role, "content": message.text}
    return turn | ({"reasoning_content": message.reasoning_content} if message.reasoning_content else {})


def _native_turn(message: Message) -> Turn:
    turn = _turn(message)
    if message.tool_calls:
        turn["tool_calls"] = [_native_call(call) for call in message.tool_calls]
    if message.tool_call_id is not None:
        turn["tool_call_id"] = _short_id(message.tool_call_id)
    return turn


def _native_call(call: ToolCall) -> dict[str, Any]:
    try:
        arguments = msgspec.json.decode(call.function.arguments or "{}")
    except (msgspec.DecodeError, RecursionError):
        arguments = call.function.arguments  # a client may replay a call that was cut
    function = {"name": call.function.name, "arguments": arguments}
    return {"id": _short_id(call.id), "type": "function", "function": function}


def _short_id(call_id: str) -> str:
    """Ids only pair calls with results, and Mistral's templates refuse any but nine letters and digits."""
    return hashlib.sha256(call_id.encode()).hexdigest()[:9]


def _plain_turn(message: Message, markup: Markup) -> Turn:
    """Calls and results as text, for a template that would leave them out."""
    if message.role == "tool":
        return {"role": "user", "content": f"<tool_response>\n{message.text}\n</tool_response>"}
    calls = [
        markup.call_start + call_head(call.function.name) + call.function.arguments + call_tail(markup)
        for call in message.tool_calls or []
    ]
    return _turn(message) | {"content": "\n".join(filter(None, [message.text, *calls]))}


def _with_tool_prompt(turns: list[Turn], tools: list[dict[str, Any]]) -> list[Turn]:
    if not tools:
        return turns
    listing = "\n".join(json.dumps(tool["function"], ensure_ascii=False) for tool in tools)
    text = _TOOL_PROMPT.format(tools=listing)
    if turns[0]["role"] == "system":
        text, turns = f"{turns[0]['content']}\n\n{text}", turns[1:]
    return [{"role": "system", "content": text}, *turns]


def _alternating(turns: list[Turn]) -> list[Turn]:
    """For templates that have no system role, or refuse two user turns in a row."""
    merged: list[Turn] = []
    for turn in turns:
        if turn["role"] not in ("system", "user"):
            merged.append(turn)
        elif merged and merged[-1]["role"] == "user":
            merged[-1]["content"] += f"\n\n{turn['content']}"
        else:
            merged.append(turn | {"role": "user"})
    return merged
