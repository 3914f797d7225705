"""Reads and writes the items and tools of Responses. Input and output items are alike."""

from dataclasses import replace
from itertools import groupby
from typing import Any

from ...protocol import Json, Part, Path, Tool, Turn, as_object, as_text, is_array, is_object, objects_in
from .. import content
from .channels import BY_CALL_KIND

_RESULTS = ("function_call_output", "custom_tool_call_output")
_SIGNATURE = ("encrypted_content",)


def read_turn(entry: Any, place: Path) -> Turn:
    """Read one item as a turn. A role does not make it a message: Codex's `additional_tools` has one too."""
    item = as_object(entry)
    kind, role = as_text(item.get("type")), as_text(item.get("role"))
    if role and kind in ("", "message"):
        blocks = item.get("content")
        return Turn(role, content.read_content(blocks, (*place, "content")), place, item, is_array(blocks))
    role = "assistant"
    if kind in BY_CALL_KIND:
        part = content.read_call(item.get("call_id"), item, BY_CALL_KIND[kind].key, place, item)
        part.free_form = kind != "function_call"
    elif kind in _RESULTS and item.get("call_id"):
        role, part = "tool", content.read_result(item, "call_id", "output", place)
    elif kind == "reasoning":
        part = Part("reasoning", _thought(item), "", "", place, item, content.signature_in(item, _SIGNATURE))
    elif kind == "compaction" or (item and kind in ("item_reference", "") and not item.get("call_id")):
        return content.unknown_turn(entry, place, "stored", as_text(item.get("id")) if kind != "compaction" else "")
    else:  # A call of a built-in tool is the model's, and may have a result.
        return content.unknown_turn(entry, place, "other", as_text(item.get("call_id")), role * kind.endswith("_call"))
    return Turn(role, [part], place, item, is_message=False)


def write_turn(turn: Turn, at: int) -> list[Any]:
    """Write a turn as items. Each call, result and piece of reasoning is an item of its own."""

    def is_content(part: Part) -> bool:
        return turn.is_message and (part.kind in ("text", "refusal") or len(part.place) > len(turn.place) > 0)

    items: list[Any] = []
    for in_message, run in groupby(turn.parts, is_content) if turn.parts else [(True, ())]:
        items += [_message(turn, list(run), at + len(items))] if in_message else map(write_item, run)
    return items


def write_item(part: Part) -> Any:
    if part.kind == "call":
        kind = "custom_tool_call" if part.free_form else "function_call"
        return content.write_call(part, part.source, BY_CALL_KIND[kind].key, str, {"type": kind, "call_id": part.id})
    if part.kind == "result":
        return {"type": _RESULTS[0]} | content.write_result(part, "call_id", "output", "input_text")
    if part.kind != "reasoning":
        return part.source
    item: Json = part.source or {"type": "reasoning", "summary": []}
    if _thought(item) != part.text:
        item = content.without(item, ("content",)) | {"summary": [{"type": "summary_text", "text": part.text}]}
    return content.signed(item, part, _SIGNATURE)


def read_tool(entry: Any, place: Path) -> Tool:
    fields = as_object(entry)
    tool = content.read_function(fields, "parameters", place, entry)
    if fields.get("type") == "function":
        return tool
    inner = fields["tools"] if is_array(fields.get("tools")) and len(place) == 2 else ()
    members = [read_tool(member, (*place, "tools", at)) for at, member in enumerate(inner)]
    return tool._replace(kind="freeform" if fields.get("type") == "custom" else "built-in", members=members)


def tools_in(turns: list[Turn]) -> list[Tool]:
    """The tools that items such as `additional_tools` declare. They are never written back, so their paths are fake."""
    entries = (entry for turn in turns for entry in objects_in(as_object(turn.source).get("tools")))
    return [read_tool(entry, ("tools", at)) for at, entry in enumerate(entries)]


def write_tool(tool: Tool) -> Any:
    if not tool.place:
        return {"type": "function", "strict": False} | content.write_function(tool, None, "parameters")
    if not is_object(tool.source):
        return tool.source
    members = {"tools": list(map(write_tool, tool.members))} if tool.members else {}
    return content.write_function(tool, tool.source, "parameters") | members


def _message(turn: Turn, parts: list[Part], at: int) -> Json:
    is_output = turn.role == "assistant"
    if turn.source is None and is_output:  # An earlier output must be written out in full.
        empty: Json = {"type": "output_text", "annotations": [], "logprobs": []}
        parts = [
            replace(part, source=empty | {"text": ""}) if not part.source and part.kind == "text" else part
            for part in parts
        ]
        blocks = list(map(content.write_block, parts))
        return {"id": f"msg_{at}", "type": "message", "role": turn.role, "status": "completed", "content": blocks}
    text_type = "output_text" if is_output else "input_text"
    blocks = content.write_content(parts, lambda part: content.write_block(part, text_type), in_parts=turn.in_parts)
    return content.with_content(as_object(turn.source) | {"role": turn.role}, "content", blocks)


def _thought(item: Json) -> str:
    texts = ("".join(as_text(part.get("text")) for part in objects_in(item.get(key))) for key in ("content", "summary"))
    return next(filter(None, texts), "")
