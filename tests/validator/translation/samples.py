"""A request in each dialect with every shape that its agent uses."""

PNG = "data:image/png;base64,AAAA"
CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
PATCH = {
    "type": "custom",
    "name": "patch",
    "description": "Edit files.",
    "format": {"type": "grammar", "syntax": "lark", "definition": "start: /.+/"},
}
LOOKUP = {"type": "function", "name": "lookup", "description": "Find one.", "parameters": CITY, "strict": False}
TICKETS = {"type": "namespace", "name": "mcp__tickets", "description": "Our tickets.", "tools": [LOOKUP]}
SEARCH = {"type": "tool_search", "execution": "client", "description": "Find tools.", "parameters": CITY}

SAMPLES = {
    "responses": {
        "model": "m",
        "instructions": "Be brief.",
        "input": [
            {
                "type": "additional_tools",
                "role": "developer",
                "tools": [{"type": "namespace", "name": "functions", "tools": [PATCH]}],
            },
            {"role": "developer", "content": [{"type": "input_text", "text": "Be kind."}]},
            {
                "role": "user",
                "content": [
                    {"type": "input_text", "text": "Look."},
                    {"type": "input_image", "image_url": PNG, "detail": "low"},
                ],
            },
            {
                "type": "reasoning",
                "summary": [{"type": "summary_text", "text": "Search first."}],
                "encrypted_content": "x",
            },
            {"type": "tool_search_call", "call_id": "a", "execution": "client", "arguments": {"city": "Oslo"}},
            {"type": "tool_search_output", "call_id": "a", "execution": "client", "tools": [TICKETS]},
            {"type": "function_call", "call_id": "b", "namespace": "mcp__tickets", "name": "lookup", "arguments": "{}"},
            {"type": "custom_tool_call", "call_id": "c", "name": "patch", "input": "+mop"},
            {"type": "custom_tool_call_output", "call_id": "c", "output": "Patched."},
            {"role": "developer", "content": "Hurry."},
            {"type": "function_call_output", "call_id": "b", "output": [{"type": "input_image", "image_url": PNG}]},
            {"type": "configuration_update", "reasoning": {"effort": "high"}},
        ],
        "tools": [SEARCH, {"type": "web_search", "external_web_access": False}],
        "tool_choice": "auto",
        "parallel_tool_calls": False,
        "reasoning": {"effort": "low", "summary": "auto"},
        "text": {"format": {"type": "json_schema", "name": "place", "strict": True, "schema": CITY}},
        "max_output_tokens": 64,
        "store": False,
        "include": ["reasoning.encrypted_content"],
        "stream": True,
        "seed": 7,
    },
    "messages": {
        "model": "m",
        "system": [
            {"type": "text", "text": "Be brief."},
            {"type": "text", "text": "Be kind.", "cache_control": {"type": "ephemeral"}},
        ],
        "messages": [
            {
                "role": "user",
                "content": [
                    {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}},
                    {"type": "document", "title": "Notes", "source": {"type": "text", "data": "Buy milk."}},
                ],
            },
            {"role": "system", "content": "For now.", "clear_at": "next_user_message"},
            {
                "role": "assistant",
                "content": [
                    {"type": "thinking", "thinking": "Search first.", "signature": "x"},
                    {"type": "tool_use", "id": "a", "name": "find", "input": {"city": "Oslo"}},
                    {"type": "tool_use", "id": "b", "name": "find", "input": {}},
                ],
            },
            {
                "role": "user",
                "content": [
                    {
                        "type": "tool_result",
                        "tool_use_id": "a",
                        "content": [{"type": "tool_reference", "tool_name": "late"}],
                    },
                    {"type": "tool_result", "tool_use_id": "b", "content": "No city.", "is_error": True},
                    {"type": "text", "text": "Go on."},
                ],
            },
            {
                "role": "system",
                "output_config": {"effort": "low"},
                "content": [
                    {
                        "type": "tool_addition",
                        "tool": {"type": "tool_definition", "definition": {"name": "new", "input_schema": CITY}},
                    },
                    {"type": "tool_removal", "tool": {"type": "tool_reference", "name": "find"}},
                ],
            },
        ],
        "tools": [
            {"name": "find", "input_schema": CITY},
            {"name": "late", "description": "Later.", "input_schema": CITY, "defer_loading": True},
            {"type": "web_search_20250305", "name": "web_search"},
        ],
        "tool_choice": {"type": "any", "disable_parallel_tool_use": True},
        "thinking": {"type": "adaptive", "display": "summarized"},
        "output_config": {"effort": "high", "format": {"type": "json_schema", "schema": CITY}},
        "context_management": {"edits": [{"type": "clear_thinking_20251015", "keep": "all"}]},
        "metadata": {"user_id": "u"},
        "stop_sequences": ["END"],
        "max_tokens": 64,
    },
}
