"""Helpers for the dialects' readers and writers of a conversation.

A writer merges each piece's current values into the JSON that it was read from. So unrecognised fields survive, and an
unchanged conversation is written back as it came.
"""

from collections.abc import Callable, Collection
from typing import Any

from ..protocol import (
    Json,
    Kind,
    Part,
    Path,
    Tool,
    Turn,
    as_json_text,
    as_object,
    as_text,
    is_array,
    is_object,
    objects_in,
    parse,
)

_PROSE: dict[str, tuple[Kind, str]] = {
    "text": ("text", "text"),
    "input_text": ("text", "text"),
    "output_text": ("text", "text"),
    "refusal": ("refusal", "refusal"),
    "thinking": ("reasoning", "thinking"),
    "redacted_thinking": ("reasoning", "thinking"),
}
"""Each block type's kind of part and key of its text. Clients mix the dialects' types up, so each dialect reads all."""
_SIGNED_THINKING = ("signature", "data")


def laid_over(source: Any, fields: Json) -> Json:
    """Merge `fields` into `source`. An empty value replaces only one of its own type, since the reader saw no other."""
    if source is None:
        return {key: value for key, value in fields.items() if value is not None}
    return source | {key: new for key, new in fields.items() if new or type(source.get(key, ...)) is type(new)}


def without(holder: Json, keys: Collection[str]) -> Json:
    return {key: value for key, value in holder.items() if key not in keys}


def signature_in(holder: Json, keys: Collection[str]) -> Json | None:
    return None if holder.keys().isdisjoint(keys) else {key: holder[key] for key in keys if key in holder}


def signed(written: Json, part: Part, keys: Collection[str]) -> Json:
    """A copy of `written` whose signature fields, `keys`, are replaced by the signature of `part`."""
    return without(written, set(keys).difference(part.signature or ())) | (part.signature or {})


def unknown_turn(entry: Any, place: Path, kind: Kind = "other", id: str = "", role: str = "") -> Turn:
    part = Part(kind, "", id, as_text(as_object(entry).get("type")), place, entry)
    return Turn(role, [part], place, entry, is_message=False)


def read_block(block: Any, place: Path) -> Part:
    name = as_text(as_object(block).get("type"))
    kind, key = _PROSE.get(name, ("other", ""))
    if kind == "reasoning":
        text = as_text(block.get(key)) or "".join(as_text(one.get("text")) for one in objects_in(block.get(key)))
        return Part(kind, text, "", "", place, block, signature_in(block, _SIGNED_THINKING))
    if key and isinstance(block.get(key), str):
        return Part(kind, block[key], "", "", place, block)
    return Part("other", "", "", name, place, block)


def write_block(part: Part, text_type: str = "text") -> Any:
    if part.kind == "other":
        return part.source
    source = part.source or {"type": {"text": text_type, "reasoning": "thinking"}.get(part.kind, part.kind)}
    key = _PROSE[source["type"]][1]
    if is_array(source.get(key)):  # Mistral's thinking is itself in parts.
        return source
    block = laid_over(source, {key: part.text}) if part.source else source | {key: part.text}
    return signed(block, part, _SIGNED_THINKING) if part.kind == "reasoning" else block


def read_content(content: Any, place: Path, read: Callable[[Any, Path], Part] = read_block) -> list[Part]:
    if type(content) is str:
        return [Part("text", content, "", "", place)]
    return [read(block, (*place, at)) for at, block in enumerate(content)] if is_array(content) else []


def write_content(parts: list[Part], write: Callable[[Part], Any] = write_block, *, in_parts: bool) -> Any:
    """Write parts as a string if one will do, or else as a list of blocks. None if there is nothing to write."""
    if in_parts or parts[1:] or any(part.kind != "text" for part in parts):
        return list(map(write, parts))
    return parts[0].text if parts else None


def with_content(holder: Json, key: str, content: Any) -> Json:
    return holder if content is None else holder | {key: content}


def read_result(holder: Json, id_key: str, key: str, place: Path) -> Part:
    content = holder.get(key)
    blocks = read_content(content, (*place, key)) if is_array(content) else None
    return Part("result", as_text(content), as_text(holder.get(id_key)), "", place, holder, None, blocks)


def write_result(part: Part, id_key: str, key: str, text_type: str = "text") -> Json:
    content = part.text if part.content is None else [write_block(block, text_type) for block in part.content]
    return laid_over(part.source, {id_key: part.id, key: content})


def read_call(call_id: object, fields: Json, key: str, place: Path, source: Json, wanted: type = str) -> Part:
    """Read a tool call from `fields`: its name, and its arguments under `key`, which should be of type `wanted`."""
    name, value = as_text(fields.get("name")), fields.get(key)
    call = Part("call", as_json_text(value), as_text(call_id), name, place, source)
    if not (call.id and name and type(value) is wanted):
        lack = f'{"string" if wanted is str else "object"} under "{key}"'
        call.flaw = f"has no {'id' if not call.id else lack if name else 'name'}"
    return call


def write_call(part: Part, source: Any, key: str, wanted: type = str, labels: Json | None = None) -> Json:
    """Write a call's name, arguments and `labels` over `source`. Arguments of the wrong type stay as they came."""
    is_odd = source is not None and type(source.get(key)) is not wanted
    arguments = {} if is_odd else {key: part.text if wanted is str else as_object(parse(part.text))}
    return laid_over(source, (labels or {}) | {"name": part.name}) | arguments


def read_function(fields: Json, key: str, place: Path, source: Json, within: Path = ()) -> Tool:
    """Read a function tool from `fields`, which has its schema under `key`."""
    schema, description, strict = fields.get(key), fields.get("description"), fields.get("strict")
    return Tool(
        as_text(fields.get("name")),
        schema if is_object(schema) else None,
        description if isinstance(description, str) else None,
        strict if isinstance(strict, bool) else None,
        place=place,
        schema_place=(*place, *within, key),
        source=source,
    )


def write_function(tool: Tool, source: Any, key: str) -> Json:
    fields = {"name": tool.name, "description": tool.description, key: tool.parameters, "strict": tool.strict}
    return laid_over(source, fields)
