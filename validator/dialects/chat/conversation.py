"""Reads and writes the messages and tools of Chat Completions."""

from typing import Any

from ...protocol import Json, Part, Path, Tool, Turn, as_object, as_text, is_array, is_object
from ..content import (
    laid_over,
    read_call,
    read_content,
    read_function,
    read_result,
    signature_in,
    signed,
    unknown_turn,
    with_content,
    without,
    write_call,
    write_content,
    write_function,
    write_result,
)

SIGNATURE_KEYS = ("extra_content", "thought_signature", "provider_specific_fields")
"""Where servers put a signature, on a call or on its message."""
BLOCK_KEYS = ("reasoning_details", "thinking_blocks")
"""Where gateways keep a provider's own blocks of reasoning."""
REASONING_KEYS = ("reasoning_content", "reasoning", "reasoning_text")
"""Where servers put reasoning text. None of them is OpenAI's."""
_OF_REASONING = frozenset({*REASONING_KEYS, *BLOCK_KEYS, *SIGNATURE_KEYS})


def reasoning_key(message: Json) -> str:
    """The key of a message's or a delta's reasoning: the first that has text, or else the commonest."""
    return next((key for key in REASONING_KEYS if as_text(message.get(key))), REASONING_KEYS[0])


def reasoning_in(message: Json) -> str:
    return as_text(message.get(reasoning_key(message)))


def read_turn(entry: Any, place: Path) -> Turn:
    if not (is_object(entry) and (role := as_text(entry.get("role")))):
        return unknown_turn(entry, place)
    if role == "tool":
        return Turn(role, [read_result(entry, "tool_call_id", "content", place)], place, entry)
    content = entry.get("content")
    parts = read_content(content, (*place, "content"))
    if role == "assistant" and not _OF_REASONING.isdisjoint(entry):
        signature = signature_in(entry, (*BLOCK_KEYS, *SIGNATURE_KEYS))
        parts.insert(0, Part("reasoning", reasoning_in(entry), "", "", place, entry, signature))
    if "refusal" in entry and (refusal := as_text(entry["refusal"])):
        parts.append(Part("refusal", refusal, "", "", place, entry))
    if is_array(calls := entry.get("tool_calls")):
        parts += [_read_call(call, (*place, "tool_calls", at)) for at, call in enumerate(calls)]
    if "function_call" in entry and is_object(legacy := entry["function_call"]):
        parts.append(Part("call", as_text(legacy.get("arguments")), "", as_text(legacy.get("name")), place, entry))
    return Turn(role, parts, place, entry, is_array(content))


def write_turn(turn: Turn, _at: int) -> list[Any]:
    if not turn.role:
        return [turn.source]
    if results := turn.of_kind("result"):
        return [write_result(part, "tool_call_id", "content") | {"role": turn.role} for part in results]
    message: Json = as_object(turn.source) | {"role": turn.role}
    content, calls, has_reasoning = list[Part](), list[Any](), False
    for part in turn.parts:
        is_field = len(part.place) <= len(turn.place)
        if part.place[-2:-1] == ("tool_calls",) or (part.kind == "call" and part.source is None):
            calls.append(_write_call(part) if part.kind == "call" else part.source)
        elif part.kind == "call":
            message["function_call"] = write_call(part, message["function_call"], "arguments")
        elif part.kind == "reasoning" and is_field:
            message, has_reasoning = _with_reasoning(message, part), True
        elif part.kind == "refusal" and is_field:
            message["refusal"] = part.text
        else:
            content.append(part)
    if turn.role == "assistant" and not has_reasoning:
        message = without(message, _OF_REASONING)
    blank = {"content": ""} if turn.source is None else {}  # Many chat templates cannot do without it.
    message = with_content(message | blank, "content", write_content(content, in_parts=turn.in_parts))
    return [laid_over(message, {"tool_calls": calls})]


def read_tool(entry: Any, place: Path) -> Tool:
    if not is_object(entry):
        return Tool("", kind="built-in", place=place, source=entry)
    if place[0] == "functions":
        return read_function(entry, "parameters", place, entry)
    key = _payload_key(entry)
    tool = read_function(as_object(entry.get(key)), "parameters", place, entry, (key,))
    if key == "custom" or entry.get("type") not in ("function", None):
        return tool._replace(kind="freeform" if key == "custom" else "built-in")
    return tool


def write_tool(tool: Tool) -> Any:
    if tool.source is None and not tool.place:
        return {"type": "function", "function": write_function(tool, None, "parameters")}
    if tool.place[0] == "functions" and tool.kind == "function":
        return write_function(tool, tool.source, "parameters")
    key = _payload_key(source := as_object(tool.source))
    return (
        source | {key: write_function(tool, source[key], "parameters")} if is_object(source.get(key)) else tool.source
    )


def _payload_key(holder: Json) -> str:
    return "custom" if is_object(holder.get("custom")) and not holder.get("function") else "function"


def _read_call(entry: Any, place: Path) -> Part:
    if not is_object(entry):
        return Part("other", place=place, source=entry)
    key = _payload_key(entry)
    call = read_call(
        entry.get("id"), as_object(entry.get(key)), "input" if key == "custom" else "arguments", place, entry
    )
    call.signature, call.free_form = signature_in(entry, SIGNATURE_KEYS), key == "custom"
    if call.flaw and entry.get("type") not in ("function", None):
        call.flaw = ""
    return call


def _write_call(call: Part) -> Json:
    kind, key = ("custom", "input") if call.free_form else ("function", "arguments")
    entry = laid_over(call.source, {"id": call.id} | ({} if call.source is not None else {"type": kind}))
    if call.source is None or is_object(entry.get(kind)):
        entry[kind] = write_call(call, entry.get(kind), key)
    return signed(entry, call, SIGNATURE_KEYS)


def _with_reasoning(message: Json, part: Part) -> Json:
    """Add reasoning to a message, under the key that it came in. New reasoning uses `reasoning_content`."""
    keys = [key for key in REASONING_KEYS if as_text(message.get(key))][:1]
    if part.source is None and (part.text or not part.signature):
        keys = [REASONING_KEYS[0]]
    return signed(message | dict.fromkeys(keys, part.text), part, (*BLOCK_KEYS, *SIGNATURE_KEYS))
