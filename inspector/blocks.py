"""Conversations and replies as the page shows them: a flat list of blocks, whose text is no longer escaped JSON."""

import json
import re
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace

from ..validator.protocol import (
    Conversation,
    Json,
    Part,
    Path,
    Tool,
    Turn,
    as_json_text,
    as_object,
    as_text,
    encode,
    is_array,
    is_object,
    parse,
    show_path,
    text_of,
)

_MOST_FIELDS = 200
_DEEPEST = 8
_LARGEST_IMAGE = 2**21
_DATA_URL = re.compile(r"data:([\w.+/-]{1,100})[^,]{0,100};base64,")
_SAFE_IMAGE = re.compile(r"data:image/(png|jpeg|gif|webp);base64,[A-Za-z0-9+/=]+")
_BASE64 = re.compile(r"[A-Za-z0-9+/=_-]{512,}")

Fields = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Block:
    """One piece to show. `kind` is that of a `Part`, or `media`, `tool`, `setting`, `finish`, `error` or `usage`."""

    kind: str
    text: str = ""
    name: str = ""
    id: str = ""
    role: str = ""
    fields: Fields = ()
    """Named values, such as a call's arguments. They are shown in place of `text`, except for a tool."""
    image: str = ""
    """A data URL. An image elsewhere is never loaded."""
    note: str = ""
    meaning: Hashable = None
    """What it says in any dialect, where `text` does not."""
    form: frozenset[str] = frozenset()
    """How it was written: the keys of its JSON."""
    place: Path = ()
    turn: int = 0
    """Which of the model's turns it leads up to, or belongs to."""

    @property
    def content(self) -> Hashable:
        return self.text if self.meaning is None else self.meaning

    def to_json(self) -> Json:
        shown = {name: getattr(self, name) for name in ("kind", "name", "id", "role", "fields", "image", "note")}
        shown["text"] = "" if self.fields and self.kind != "tool" else self.text
        return {name: value for name, value in shown.items() if value}


def settings_of(conversation: Conversation) -> list[Block]:
    """The request's other parameters, by name."""
    pieces = (*conversation.all_turns, *conversation.tools)
    taken = {piece.place[0] for piece in pieces if piece.place}
    others = sorted((key, value) for key, value in conversation.source.items() if key not in taken)
    return [Block("setting", _readable(value), key, place=(key,)) for key, value in others]


def tools_of(conversation: Conversation) -> list[Block]:
    """A namespace is shown as the tools in it."""
    return [
        _tool(one, tool.name if tool.members else "") for tool in conversation.tools for one in tool.members or [tool]
    ]


def turns_of(conversation: Conversation) -> list[Block]:
    """Each result follows its call. A turn is what the model was given, its answer, and that answer's results."""
    results: dict[int, list[Part]] = {}
    notes: dict[int, str] = {}
    for tie in conversation.ties:
        if tie.call and tie.result:
            results.setdefault(id(tie.call), []).append(tie.result)
        else:
            notes[id(tie.call or tie.result)] = "has no result" if tie.call else "answers no call"
    moved = {id(result) for found in results.values() for result in found}
    blocks: list[Block] = []
    number, was_models = 1, False
    for turn in conversation.all_turns:
        number += was_models and turn.role != "assistant"
        was_models = turn.role == "assistant"
        parts = [part for part in turn.parts if not is_empty(part)] or turn.parts[-1:]
        for part in parts or [Part("text", place=turn.place)]:
            if id(part) not in moved:
                first, *rest = blocks_of(part, turn.role)
                first = replace(first, note=notes.get(id(part), first.note), form=first.form | _form_of(turn))
                answers = (block for result in results.get(id(part), ()) for block in blocks_of(result, "", part.name))
                blocks += (replace(block, turn=number) for block in (first, *rest, *answers))
    return blocks


def is_empty(part: Part) -> bool:
    return part.kind in ("text", "reasoning", "refusal") and not (part.text or part.signature)


def blocks_of(part: Part, role: str = "", tool: str = "") -> list[Block]:
    """One block, and for a result one more for each thing in it that is not text. `tool` is a result's."""
    form = frozenset(as_object(part.source)) | ({"in parts"} if part.content is not None else set[str]())
    block = Block(part.kind, part.text, part.name, part.id, role, form=form, place=part.place)
    if part.kind == "call":
        return [replace(block, fields=() if part.free_form else _fields_in(part.text), meaning=part.meaning[1])]
    if part.kind == "result":
        text = part.text if part.content is None else text_of(part.content, between="\n\n")
        fields = () if "\n" in text.strip() else _fields_in(text)  # JSON on several lines is a file, and is readable.
        attached = [_other(one, "tool") for one in part.content or () if one.kind != "text"]
        return [replace(block, text=text, name=tool, role="tool", fields=fields), *attached]
    if part.kind == "reasoning" and part.signature and any(part.signature.values()):
        return [replace(block, note="signed" if part.text else "encrypted")]
    return [_other(part, role) if part.kind in ("other", "stored") else block]


def _form_of(turn: Turn) -> set[str]:
    return {*as_object(turn.source), *(["in parts"] if turn.in_parts else [])}


def _tool(tool: Tool, namespace: str) -> Block:
    kind = "" if tool.kind == "function" else tool.kind
    notes = [namespace and f"in {namespace}", "strict" if tool.strict else "", kind]
    source = as_object(tool.source)
    rest = {key: value for key, value in source.items() if key not in ("type", "name", "description", "tools")}
    schema = json.dumps(tool.parameters or rest, indent=2, ensure_ascii=False) if tool.parameters or rest else ""
    return Block(
        "tool",
        tool.description or "",
        tool.name or as_text(source.get("type")),
        fields=(("schema", schema),) if schema else (),
        note=", ".join(note for note in notes if note),
        meaning=(tool.description or "", schema, tool.kind, bool(tool.strict)),
        form=frozenset(source),
        place=tool.place,
    )


def _other(part: Part, role: str) -> Block:
    """A part that the dialect does not read: an image, a file, or a call of one of the server's own tools."""
    source = as_object(part.source)
    block = Block("other", _readable(part.source), part.name, part.id, role, form=frozenset(source), place=part.place)
    if url := _data_in(source):
        is_shown = len(url) <= _LARGEST_IMAGE and _SAFE_IMAGE.fullmatch(url)
        media_type, _, data = url.removeprefix("data:").partition(",")
        label = f"{media_type.partition(';')[0]}, {len(data) * 3 // 4:,} bytes"
        return replace(block, kind="media", text="", name="", note=label, image=url if is_shown else "", meaning=url)
    if "name" in source and ("arguments" in source or "input" in source):
        text = as_json_text(source.get("arguments", source.get("input")))
        name, call_id = as_json_text(source["name"]), part.id or as_json_text(source.get("id"))
        return replace(block, kind="call", text=text, name=name, id=call_id, fields=_fields_in(text))
    return replace(block, fields=_fields({key: value for key, value in source.items() if key != "type"}))


def _data_in(holder: Json, depth: int = 0) -> str | None:
    """What a part holds in Base64, as a data URL."""
    if isinstance(holder.get("media_type"), str) and holder.get("type") == "base64":
        return f"data:{holder['media_type'][:100]};base64,{as_text(holder.get('data'))}"
    for value in holder.values():
        if isinstance(value, str) and _DATA_URL.match(value):
            return value
        if depth < 2 and is_object(value) and (found := _data_in(value, depth + 1)):
            return found
    return None


def _fields_in(text: str) -> Fields:
    """None unless the text is one JSON object, so that what is broken stays as it came."""
    return _fields(as_object(parse(text))) if text.lstrip().startswith("{") else ()


def _fields(holder: Json) -> Fields:
    fields = tuple((show_path(path), _readable(value)) for path, value in _leaves(holder, ()))
    return fields if holder and len(fields) <= _MOST_FIELDS else ()


def _leaves(value: object, path: Path) -> Iterator[tuple[Path, object]]:
    """A short list of plain values is one leaf."""
    if len(path) < _DEEPEST and is_object(value) and value:
        for key, item in value.items():
            yield from _leaves(item, (*path, key))
    elif len(path) < _DEEPEST and is_array(value) and any(map(_needs_room, value)):
        for at, item in enumerate(value):
            yield from _leaves(item, (*path, at))
    else:
        yield path, value


def _needs_room(value: object) -> bool:
    return is_object(value) or is_array(value) or (isinstance(value, str) and ("\n" in value or '"' in value))


def _readable(value: object) -> str:
    """A string keeps its quotes only where it would look like another value, as "500" does."""
    if not isinstance(value, str):
        return encode(value).decode()
    if _BASE64.fullmatch(value) and len(set(value[:512])) > 16:
        return f"({len(value):,} characters of Base64)"
    is_ambiguous = not value or value == "null" or ("\n" not in value and parse(value) is not None)
    return f'"{value}"' if is_ambiguous else value
