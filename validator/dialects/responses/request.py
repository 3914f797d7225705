"""Reads and writes the parameters of a Responses request."""

from typing import Literal

from ...protocol import (
    Conversation,
    Json,
    Options,
    ParsedRequest,
    as_object,
    as_text,
    is_object,
    json_format,
    objects_in,
    token_limit,
)
from .conversation import tools_in

_CLIENT_TOOLS = ("function", "custom")
STORAGE_KEYS = ("prompt", "conversation", "previous_response_id")


def read_options(body: Json, conversation: Conversation) -> ParsedRequest:
    tools, choice = [tool for tool in conversation.tools if is_object(tool.source)], body.get("tool_choice")
    wanted = as_object(as_object(body.get("text")).get("format"))
    # What the server has stored, another kind of tool, or an input item can bring functions that `tools` does not list.
    has_more = any(map(body.get, STORAGE_KEYS)) or any("tools" in as_object(turn.source) for turn in conversation.turns)
    lists_all = not has_more and all(tool.kind != "built-in" for tool in tools)
    is_warm_up = as_object(body.get("prompt_cache_options")).get("prewarm") is True or body.get("generate") is False
    # The reply to this item is the compacted context, whatever else the request asks for.
    compacts = any(as_object(turn.source).get("type") == "compaction_trigger" for turn in conversation.turns[-1:])
    named = objects_in(as_object(choice).get("tools")) or [as_object(choice)]
    names = frozenset(as_text(tool.get("name")) for tool in named if tool.get("type") in _CLIENT_TOOLS)
    mode: Literal["auto", "none", "required"] = "none" if choice == "none" else "auto"
    if "required" in (choice, as_object(choice).get("mode")) or as_object(choice).get("type") in _CLIENT_TOOLS:
        mode = "required" if lists_all and not (is_warm_up or compacts) else "auto"
    return ParsedRequest(
        body=body,
        stream=bool(body.get("stream")),
        choices=1,
        limit=token_limit(body, "max_output_tokens"),
        listed_tools={tool.name: tool for tool in tools if tool.kind != "built-in"},
        other_tools=(*(tool for tool in tools if tool.members), *tools_in(conversation.turns)),
        lists_all_tools=lists_all,
        tool_choice=mode,
        allowed_tools=names or None,
        parallel_calls=body.get("parallel_tool_calls") is not False,
        is_warm_up=is_warm_up,
        json_format=json_format(wanted.get("type"), wanted),
    )


def write_options(options: Options, _stream: bool) -> Json:
    schema = {"type": "json_schema", "name": "answer", "strict": True, "schema": options.json}
    return {
        "temperature": options.temperature,
        "tool_choice": {"type": "function", "name": options.named_tool} if options.named_tool else options.tool_choice,
        "parallel_tool_calls": options.parallel_calls,
        "text": {"format": schema if is_object(options.json) else {"type": "json_object"}} if options.json else None,
        "reasoning": {"effort": "low", "summary": "auto"} if options.reasoning else None,
    }


def echoed_settings(body: Json) -> Json:
    """The settings that a response must echo from its request, with their defaults."""
    defaults: Json = {"tools": [], "tool_choice": "auto", "parallel_tool_calls": True}
    return {key: default if body.get(key) is None else body[key] for key, default in defaults.items()}
