"""Reads a Responses request."""

from typing import Literal

from ...protocol import Json, ParsedRequest, Tool, as_object, as_text, json_format, objects_in, token_limit

_CLIENT_TOOLS = ("function", "custom")
_STORED = ("prompt", "conversation", "previous_response_id")


def read_request(body: Json) -> ParsedRequest:
    tools, choice = objects_in(body.get("tools")), body.get("tool_choice")
    wanted = as_object(as_object(body.get("text")).get("format"))
    # What the server has stored, another kind of tool, or an input item can bring functions that `tools` does not list.
    has_more = any(map(body.get, _STORED)) or any("tools" in item for item in objects_in(body.get("input")))
    lists_all = not has_more and all(tool.get("type") in _CLIENT_TOOLS for tool in tools)
    is_warm_up = as_object(body.get("prompt_cache_options")).get("prewarm") is True or body.get("generate") is False
    named = objects_in(as_object(choice).get("tools")) or [as_object(choice)]
    names = frozenset(as_text(tool.get("name")) for tool in named if tool.get("type") in _CLIENT_TOOLS)
    mode: Literal["auto", "none", "required"] = "none" if choice == "none" else "auto"
    if "required" in (choice, as_object(choice).get("mode")) or as_object(choice).get("type") in _CLIENT_TOOLS:
        mode = "required" if lists_all and not is_warm_up else "auto"
    return ParsedRequest(
        body=body,
        stream=bool(body.get("stream")),
        choices=1,
        limit=token_limit(body, "max_output_tokens"),
        listed_tools={as_text(tool.get("name")): _tool(tool) for tool in tools if tool.get("type") in _CLIENT_TOOLS},
        lists_all_tools=lists_all,
        tool_choice=mode,
        allowed_tools=names or None,
        parallel_calls=body.get("parallel_tool_calls") is not False,
        is_warm_up=is_warm_up,
        json_format=json_format(wanted.get("type"), wanted),
    )


def _tool(tool: Json) -> Tool:
    kind = "function" if tool["type"] == "function" else "freeform"
    return Tool(as_object(tool.get("parameters")), tool.get("strict") is True, kind)
