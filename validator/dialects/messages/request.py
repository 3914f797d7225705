"""Reads and writes the parameters of a Messages request."""

from ...protocol import (
    Conversation,
    Json,
    JsonFormat,
    Options,
    ParsedRequest,
    as_object,
    as_text,
    is_object,
    stop_strings,
    token_limit,
)


def read_options(body: Json, conversation: Conversation) -> ParsedRequest:
    tools, choice = [tool for tool in conversation.tools if is_object(tool.source)], as_object(body.get("tool_choice"))
    wanted = as_object(as_object(body.get("output_config")).get("format") or body.get("output_format"))
    # The server runs some tools itself. Those turns satisfy tool_choice, and each has a limit of its own.
    has_server_tools = any(tool.kind == "built-in" for tool in tools) or bool(body.get("mcp_servers"))
    is_forced = choice.get("type") in ("any", "tool") and not has_server_tools
    # A toolset does not name its tools, a message can add more, and a stored thread can bring its own.
    has_more = body.get("thread") or any(part.name == "tool_addition" for part in conversation.parts("other"))
    return ParsedRequest(
        body=body,
        stream=bool(body.get("stream")),
        choices=1,
        limit=None if body.get("fallbacks") else token_limit(body, "max_tokens"),  # A fallback has its own.
        limit_binds_usage=not has_server_tools,
        listed_tools={tool.name: tool for tool in tools},
        lists_all_tools=all(tool.name for tool in tools) and not has_more,
        tool_choice="required" if is_forced else "none" if choice.get("type") == "none" else "auto",
        allowed_tools=frozenset([as_text(choice.get("name"))]) if is_forced and "name" in choice else None,
        parallel_calls=not choice.get("disable_parallel_tool_use"),
        stop=stop_strings(body.get("stop_sequences")),
        json_format=JsonFormat(as_object(wanted.get("schema"))) if wanted.get("type") == "json_schema" else None,
        reasoning="thinking" in body,
    )


def write_options(options: Options, _stream: bool) -> Json:
    choice: Json = {"type": "any" if options.tool_choice == "required" else options.tool_choice or "auto"}
    choice = {"type": "tool", "name": options.named_tool} if options.named_tool else choice
    choice |= {"disable_parallel_tool_use": True} if options.parallel_calls is False else {}
    return {
        "temperature": None if options.reasoning else options.temperature,
        "stop_sequences": list(options.stop) or None,
        "tool_choice": choice if options.tool_choice or options.parallel_calls is False else None,
        "thinking": {"type": "enabled", "budget_tokens": 1024} if options.reasoning else None,
    }
