"""Reads a Chat Completions request."""

from typing import Literal

from ...protocol import (
    Json,
    ParsedRequest,
    Tool,
    as_object,
    as_text,
    is_count,
    json_format,
    objects_in,
    stop_strings,
    token_limit,
)


def read_request(body: Json) -> ParsedRequest:
    options = as_object(body.get("stream_options"))
    wanted = as_object(body.get("response_format"))
    tool_choice, allowed = _read_tool_choice(body.get("tool_choice") or body.get("function_call"))
    declared = [*objects_in(body.get("tools")), *({"function": one} for one in objects_in(body.get("functions")))]
    keeps_stop = body.get("include_stop_str_in_output") or body.get("no_stop_trim")
    return ParsedRequest(
        body=body,
        stream=bool(body.get("stream")),
        choices=body["n"] if is_count(body.get("n")) and body["n"] else 1,
        limit=token_limit(body, "max_completion_tokens", "max_tokens"),
        limit_binds_usage=not body.get("prediction"),  # Rejected predictions count as output.
        usage=bool(options.get("include_usage")),
        running_usage=bool(options.get("continuous_usage_stats")),
        listed_tools={name: _tool(tool) for tool in declared if (name := as_text(_declaration(tool).get("name")))},
        lists_all_tools=True,
        tool_choice=tool_choice,
        allowed_tools=allowed,
        parallel_calls=body.get("parallel_tool_calls") is not False,
        legacy_functions=bool(body.get("functions")) and not body.get("tools"),
        stop=() if keeps_stop else stop_strings(body.get("stop")),
        logprobs=body.get("logprobs") is True,
        json_format=json_format(wanted.get("type"), as_object(wanted.get("json_schema"))),
    )


def _declaration(tool: Json) -> Json:
    return as_object(tool.get("function") or tool.get("custom"))


def _tool(tool: Json) -> Tool:
    function = as_object(tool.get("function"))
    kind = "function" if function else "freeform"
    return Tool(as_object(function.get("parameters")), function.get("strict") is True, kind)


def _read_tool_choice(
    value: object,
) -> tuple[Literal["auto", "none", "required", "named"], frozenset[str] | None]:
    if value == "none":
        return "none", None
    if value in ("required", "any"):
        return "required", None
    choice = as_object(value)
    if subset := as_object(choice.get("allowed_tools")):
        names = frozenset(as_text(_declaration(tool).get("name")) for tool in objects_in(subset.get("tools")))
        return "required" if subset.get("mode") == "required" else "auto", names
    if name := as_text((_declaration(choice) or choice).get("name")):
        return "named", frozenset([name])
    return "auto", None
