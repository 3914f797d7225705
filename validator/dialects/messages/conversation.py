"""Reads and writes the messages and tools of Anthropic Messages."""

from typing import Any

from ...protocol import Json, Part, Path, Tool, Turn, as_object, as_text, is_array, is_object
from .. import content


def read_turn(entry: Any, place: Path) -> Turn:
    if not (role := as_text(as_object(entry).get("role"))):
        return content.unknown_turn(entry, place)
    blocks = entry.get("content")
    return Turn(role, content.read_content(blocks, (*place, "content"), read_block), place, entry, is_array(blocks))


def write_turn(turn: Turn, _at: int) -> list[Any]:
    if not turn.role:
        return [turn.source]
    role = "user" if turn.role == "tool" and turn.source is None else turn.role
    blocks = content.write_content(turn.parts, write_block, in_parts=turn.in_parts)
    return [content.with_content(as_object(turn.source) | {"role": role}, "content", blocks)]


def read_block(block: Any, place: Path) -> Part:
    kind = as_object(block).get("type")
    if kind == "tool_use":
        return content.read_call(block.get("id"), block, "input", place, block, dict)
    if kind == "tool_result":
        return content.read_result(block, "tool_use_id", "content", place)
    part = content.read_block(block, place)
    if kind == "thinking" and "signature" not in block:
        part.flaw = "has no signature"
    return part


def write_block(part: Part) -> Json:
    if part.kind == "call":
        return content.write_call(part, part.source, "input", dict, {"type": "tool_use", "id": part.id})
    if part.kind == "result":
        return {"type": "tool_result"} | content.write_result(part, "tool_use_id", "content")
    return content.write_block(part)


def read_tool(entry: Any, place: Path) -> Tool:
    tool = content.read_function(as_object(entry), "input_schema", place, entry)
    return tool if "input_schema" in as_object(entry) else tool._replace(kind="built-in")


def write_tool(tool: Tool) -> Any:
    is_odd = tool.place and not is_object(tool.source)
    return tool.source if is_odd else content.write_function(tool, tool.source, "input_schema")
