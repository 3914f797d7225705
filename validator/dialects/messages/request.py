"""Reads a Messages request."""

from ...protocol import Json, JsonFormat, ParsedRequest, Tool, as_object, as_text, objects_in, stop_strings, token_limit


def read_request(body: Json) -> ParsedRequest:
    tools, choice = objects_in(body.get("tools")), as_object(body.get("tool_choice"))
    wanted = as_object(as_object(body.get("output_config")).get("format") or body.get("output_format"))
    # The server runs some tools itself. Those turns satisfy tool_choice, and each has a limit of its own.
    has_server_tools = any("input_schema" not in tool for tool in tools) or bool(body.get("mcp_servers"))
    is_forced = choice.get("type") in ("any", "tool") and not has_server_tools
    return ParsedRequest(
        body=body,
        stream=bool(body.get("stream")),
        choices=1,
        limit=None if body.get("fallbacks") else token_limit(body, "max_tokens"),  # A fallback has its own.
        limit_binds_usage=not has_server_tools,
        listed_tools={as_text(tool.get("name")): _tool(tool) for tool in tools},
        lists_all_tools=_lists_all_tools(body),
        tool_choice="required" if is_forced else "none" if choice.get("type") == "none" else "auto",
        allowed_tools=frozenset([as_text(choice.get("name"))]) if is_forced and "name" in choice else None,
        parallel_calls=not choice.get("disable_parallel_tool_use"),
        stop=stop_strings(body.get("stop_sequences")),
        json_format=JsonFormat(as_object(wanted.get("schema"))) if wanted.get("type") == "json_schema" else None,
    )


def _tool(tool: Json) -> Tool:
    kind = "function" if "input_schema" in tool else "built-in"
    return Tool(as_object(tool.get("input_schema")), tool.get("strict") is True, kind)


def _lists_all_tools(body: Json) -> bool:
    """A toolset does not name its tools, a message can add more, and a stored thread can bring its own."""
    blocks = (block for message in objects_in(body.get("messages")) for block in objects_in(message.get("content")))
    has_additions = any(block.get("type") == "tool_addition" for block in blocks)
    return all(tool.get("name") for tool in objects_in(body.get("tools"))) and not (has_additions or body.get("thread"))
