"""Keeps the reasoning and signatures that came with a reply's calls, and puts them back where a client drops them."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

from ..protocol import Choice, Json, as_object, as_text, is_array, is_object, objects_in, parse
from .conversation import SIGNATURE_KEYS, THINKING

Recall = Callable[[str], Json]
"""Gives what was kept under a `call_key`, or an empty object."""

_UNIQUE_ID = 20
_LISTS = ("reasoning_details", "thinking_blocks")
_MARKS = {
    "chat": re.compile(b"|".join(f'"{key}"'.encode() for key in (*SIGNATURE_KEYS, *_LISTS))),
    "responses": re.compile(rb'"reasoning"'),
    "messages": re.compile(rb'thinking"|"signature"'),
}


def call_key(call_id: object, name: object, arguments: object) -> str:
    """Some servers number their calls from 0 in each reply, so a short id alone could be another conversation's."""
    if len(as_text(call_id)) >= _UNIQUE_ID:
        return as_text(call_id)
    value = parse(arguments) or arguments if isinstance(arguments, str) else arguments
    return json.dumps([call_id, name, value if value not in ("", "{}") else {}], sort_keys=True)


def reasoning_in(dialect: str, choice: Choice, delivered: bytes) -> Iterator[tuple[str, Json]]:
    """What to keep for each call of `choice`, by its key. Only the events of `delivered` that may matter are parsed."""
    events = list(_events(delivered, _MARKS[dialect]))
    signed: dict[int, Json] = {}
    if dialect == "chat":
        before = _chat_fields(choice, events, signed)
    else:
        before = _reasoning_items(events) if dialect == "responses" else _thinking_blocks(events)
    for number, call in enumerate(choice.calls):
        kept = {"before": before if number == 0 else None, "call": signed.get(number)}
        if any(kept.values()):
            yield call_key(call.id, call.name, call.arguments), kept


def with_reasoning(entries: list[Any], dialect: str, recall: Recall) -> list[Any]:
    """What the client has kept is never replaced, except a thinking block that has lost its signature."""
    if dialect == "responses":
        return _with_items(entries, recall)
    restore = _with_fields if dialect == "chat" else _with_blocks
    return [restore(entry, recall) if as_object(entry).get("role") == "assistant" else entry for entry in entries]


def _events(delivered: bytes, mark: re.Pattern[bytes]) -> Iterator[Json]:
    if delivered.lstrip()[:1] == b"{":
        yield as_object(parse(delivered))
        return
    position = 0
    while found := mark.search(delivered, position):
        start = delivered.rfind(b"\n", position, found.start()) + 1 or position
        position = delivered.find(b"\n", found.end()) + 1 or len(delivered)
        yield as_object(parse(delivered[start:position].removeprefix(b"data:")))


def _chat_fields(choice: Choice, events: list[Json], signed: dict[int, Json]) -> Json:
    """The message's own fields. Each call's go into `signed`, by its position."""
    fields: Json = {"reasoning_content": choice.reasoning} if choice.reasoning else {}
    for event in events:
        for part in objects_in(event.get("choices"))[:1]:
            message = as_object(part.get("delta") or part.get("message"))
            fields |= _signatures(message)
            for key in (key for key in _LISTS if message.get(key)):
                _join_pieces(fields.setdefault(key, []), objects_in(message[key]))
            for position, call in enumerate(objects_in(message.get("tool_calls"))):
                number: int = call["index"] if "delta" in part and type(call.get("index")) is int else position
                signed[number] = signed.get(number, {}) | _signatures(call)
    return fields


def _signatures(holder: Json) -> Json:
    return {key: holder[key] for key in SIGNATURE_KEYS if holder.get(key)}


def _join_pieces(blocks: list[Json], pieces: list[Json]) -> None:
    """A stream sends a block's text in pieces, and then its signature."""
    for piece in pieces:
        last = blocks[-1] if blocks else {}
        key = next((key for key in ("text", "thinking", "summary") if key in last), None)
        if key and not last.get("signature") and all(last.get(k) == piece.get(k) for k in ("type", "index")):
            last |= {k: v for k, v in piece.items() if v} | {key: as_text(last[key]) + as_text(piece.get(key))}
        else:
            blocks.append(dict(piece))


def _reasoning_items(events: list[Json]) -> list[Json]:
    done = [event.get("item") for event in events if event.get("type") == "response.output_item.done"]
    items = objects_in(done) + [item for event in events for item in objects_in(event.get("output"))]
    return [item for item in items if item.get("type") == "reasoning"]


def _thinking_blocks(events: list[Json]) -> list[Json]:
    blocks = [block for event in events for block in objects_in(event.get("content"))]
    pieces: list[dict[str, list[str]]] = [{} for _ in blocks]
    for event in events:
        if block := as_object(event.get("content_block")):
            blocks.append(block)
            pieces.append({})
        for key, piece in as_object(event.get("delta")).items():
            if key in ("thinking", "signature") and pieces:
                pieces[-1].setdefault(key, []).append(as_text(piece))
    whole = [
        block | {key: as_text(block.get(key)) + "".join(texts) for key, texts in more.items()}
        for block, more in zip(blocks, pieces, strict=True)
    ]
    return [block for block in whole if block.get("type") in THINKING]


def _with_fields(message: Json, recall: Recall) -> Json:
    calls = objects_in(message.get("tool_calls"))
    functions = [as_object(call.get("function")) for call in calls]
    kept = [
        recall(call_key(c.get("id"), f.get("name"), f.get("arguments"))) for c, f in zip(calls, functions, strict=True)
    ]
    if not calls:
        return message
    fields = next((one["before"] for one in kept if one.get("before")), Json())
    if not any(kept) and not any(map(_signatures, calls)):
        fields = {"reasoning_content": as_text(message.get("reasoning"))}
    signed = [as_object(one.get("call")) | call for one, call in zip(kept, calls, strict=True)]
    return message | {key: value for key, value in fields.items() if not message.get(key)} | {"tool_calls": signed}


def _with_blocks(message: Json, recall: Recall) -> Json:
    if not is_array(content := message.get("content")):
        return message
    blocks = objects_in(content)
    if any(block.get("type") in THINKING and (block.get("signature") or block.get("data")) for block in blocks):
        return message
    for block in blocks:
        if block.get("type") == "tool_use":
            if kept := recall(call_key(block.get("id"), block.get("name"), block.get("input"))).get("before"):
                return message | {"content": kept + [b for b in content if as_object(b).get("type") not in THINKING]}
    return message


def _with_items(entries: list[Any], recall: Recall) -> list[Any]:
    """Reasoning goes back to the start of its turn, before the assistant's words. A bare copy of it makes way."""
    restored: list[Any] = []
    turn = 0
    for entry in entries:
        item = entry if is_object(entry) else Json()
        if as_text(item.get("type")).endswith("_call"):
            key = call_key(item.get("call_id"), item.get("name"), item.get("arguments", item.get("input")))
            own = [one for one in restored[turn:] if as_object(one).get("type") == "reasoning"]
            if not any(one.get("encrypted_content") or one.get("content") for one in own):
                if kept := recall(key).get("before"):
                    restored[turn:] = kept + [one for one in restored[turn:] if one not in own]
        restored.append(entry)
        if item.get("role") != "assistant" and item.get("type") != "reasoning":
            turn = len(restored)
    return restored
