"""Reads and writes the parameters of a Chat Completions request."""

from typing import Literal

from ...protocol import (
    Conversation,
    Json,
    Options,
    ParsedRequest,
    as_object,
    as_text,
    is_count,
    is_object,
    json_format,
    objects_in,
    stop_strings,
    token_limit,
)


def read_options(body: Json, conversation: Conversation) -> ParsedRequest:
    options = as_object(body.get("stream_options"))
    wanted = as_object(body.get("response_format"))
    tool_choice, allowed = _read_tool_choice(body.get("tool_choice") or body.get("function_call"))
    keeps_stop = body.get("include_stop_str_in_output") or body.get("no_stop_trim")
    return ParsedRequest(
        body=body,
        stream=bool(body.get("stream")),
        choices=body["n"] if is_count(body.get("n")) and body["n"] else 1,
        limit=token_limit(body, "max_completion_tokens", "max_tokens"),
        limit_binds_usage=not body.get("prediction"),  # Rejected predictions count as output.
        usage=bool(options.get("include_usage")),
        running_usage=bool(options.get("continuous_usage_stats")),
        listed_tools={tool.name: tool for tool in conversation.tools if tool.name},
        lists_all_tools=True,
        tool_choice=tool_choice,
        allowed_tools=allowed,
        parallel_calls=body.get("parallel_tool_calls") is not False,
        legacy_functions=bool(body.get("functions")) and not body.get("tools"),
        stop=() if keeps_stop else stop_strings(body.get("stop")),
        logprobs=body.get("logprobs") is True,
        json_format=json_format(wanted.get("type"), as_object(wanted.get("json_schema"))),
    )


def write_options(options: Options, stream: bool) -> Json:
    wanted = {"type": "json_object"} if options.json else None
    schema = {"type": "json_schema", "json_schema": {"name": "answer", "strict": True, "schema": options.json}}
    named = options.named_tool and {"type": "function", "function": {"name": options.named_tool}}
    return {
        "temperature": options.temperature,
        "stream_options": {"include_usage": True} if stream and not options.omit_usage else None,
        "stop": options.stop[0] if len(options.stop) == 1 else list(options.stop) or None,
        "n": options.n,
        "logprobs": True if options.logprobs else None,
        "top_logprobs": options.logprobs,
        "tool_choice": named or options.tool_choice,
        "parallel_tool_calls": options.parallel_calls,
        "response_format": schema if is_object(options.json) else wanted,
        "reasoning_effort": "low" if options.reasoning else None,
    }


def _declaration(tool: Json) -> Json:
    return as_object(tool.get("function") or tool.get("custom"))


def _read_tool_choice(value: object) -> tuple[Literal["auto", "none", "required", "named"], frozenset[str] | None]:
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
