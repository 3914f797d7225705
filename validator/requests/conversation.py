"""Rewrites a conversation for a server that is fussy about its form. Every word of it stays, except old reasoning."""

from hashlib import sha256
from typing import Any

from ..protocol import Json, as_object, as_text, is_array, is_object, objects_in

INSTRUCTING = ("system", "developer")
REASONING_KEYS = ("reasoning_content", "reasoning", "reasoning_text", "reasoning_details", "thinking_blocks")
SIGNATURE_KEYS = ("extra_content", "thought_signature", "provider_specific_fields")
"""Where servers of Chat put a signature, on a call or on its message."""
THINKING = ("thinking", "redacted_thinking")

_CALLS = ("function_call", "custom_tool_call", "tool_use")
_TEXT_PARTS = ("text", "input_text", "output_text")
_BRIDGE = "OK."

Entries = list[Any]


def has_calls(entry: object) -> bool:
    fields = as_object(entry)
    holders = [fields, *objects_in(fields.get("content"))]
    return bool(fields.get("tool_calls")) or any(holder.get("type") in _CALLS for holder in holders)


def carries_reasoning(entry: Json) -> bool:
    return without_reasoning([entry]) != [entry]


def without_reasoning(entries: Entries) -> Entries:
    """A call or a message of Responses loses its id too, since OpenAI ties that to the reasoning before it."""
    kept: Entries = []
    is_tied = False
    for entry in entries:
        fields = as_object(entry)
        is_tied = fields.get("type") == "reasoning" or (is_tied and fields.get("role") in ("assistant", None))
        if fields.get("role") == "assistant":
            entry = _without(fields, (*REASONING_KEYS, *SIGNATURE_KEYS))
            if is_array(calls := entry.get("tool_calls")):
                entry["tool_calls"] = [_without(call, SIGNATURE_KEYS) if is_object(call) else call for call in calls]
            if is_array(blocks := entry.get("content")) and blocks:
                entry["content"] = [block for block in blocks if as_object(block).get("type") not in THINKING]
                if not entry["content"] and not entry.get("tool_calls"):
                    continue
        if fields.get("type") != "reasoning":
            kept.append(_without(entry, ("id",)) if is_tied and fields.get("type") in ("message", *_CALLS) else entry)
    return kept


def with_role(entries: Entries, old: str, new: str) -> Entries:
    return [entry | {"role": new} if is_object(entry) and entry.get("role") == old else entry for entry in entries]


def with_one_system(body: Json, key: str) -> Json:
    """Instructions at the start become one. Those further on stay where they are, as the user's."""
    entries: Entries = body[key]
    count = next((at for at, entry in enumerate(entries) if _role(entry) not in INSTRUCTING), len(entries))
    rest = [entry | {"role": "user"} if _role(entry) in INSTRUCTING else entry for entry in entries[count:]]
    opening = [entry.get("content") for entry in entries[:count]]
    apart = next((name for name in ("instructions", "system") if body.get(name)), None)
    if apart and count and isinstance(text := _as_string(_joined([body[apart], *opening])), str):
        return body | {apart: text, key: rest}
    return body | {key: [entries[0] | {"content": _joined(opening)}, *rest] if count > 1 else entries[:count] + rest}


def alternating(entries: Entries) -> Entries:
    """Join messages of one role in a row, and put a word from the assistant between a result and the user."""
    runs: list[Entries] = []
    for entry in entries:
        last = runs[-1][-1] if runs else None
        if _role(entry) == _role(last) and _role(entry) in ("user", "assistant") and not has_calls(last):
            runs[-1].append(entry)
            continue
        if _role(entry) == "user" and (_role(last) == "tool" or as_object(last).get("type") == "function_call_output"):
            runs.append([{"role": "assistant", "content": _BRIDGE}])
        runs.append([entry])
    return [run[-1] | {"content": _joined([one.get("content") for one in run])} if run[1:] else run[0] for run in runs]


def with_string_content(entries: Entries) -> Entries:
    """Content that is all text becomes one string, and none becomes an empty one."""

    def plain(entry: Json) -> Json:
        key = "content" if "role" in entry else "output"
        return entry | {key: _as_string(entry.get(key))} if key == "content" or key in entry else entry

    return [plain(entry) if is_object(entry) else entry for entry in entries]


def with_typed_items(entries: Entries) -> Entries:
    """Write out the short form of a message in Responses."""

    def typed(entry: Json) -> Json:
        if isinstance(text := entry.get("content"), str):
            part: Json = {"type": "input_text", "text": text}
            entry = entry | {"content": [part | {"type": "output_text"} if _role(entry) == "assistant" else part]}
        return {"type": "message"} | entry

    return [typed(entry) if _role(entry) else entry for entry in entries]


def with_short_ids(entries: Entries) -> Entries:
    """Nine letters and digits, which is all that some chat templates accept. Same id, same result."""

    def shortened(holder: Any, *keys: str) -> Any:
        ids = {key: as_text(holder.get(key)) for key in keys} if is_object(holder) else {}
        odd = {key: old for key, old in ids.items() if old and not (len(old) == 9 and old.isalnum())}
        return holder | {k: sha256(ascii(old).encode()).hexdigest()[:9] for k, old in odd.items()} if odd else holder

    def one(entry: Json) -> Json:
        entry = dict(shortened(entry, "tool_call_id", "call_id"))
        if is_array(calls := entry.get("tool_calls")):
            entry["tool_calls"] = [shortened(call, "id") for call in calls]
        if is_array(blocks := entry.get("content")):
            keys = {"tool_use": ["id"], "tool_result": ["tool_use_id"]}
            entry["content"] = [shortened(b, *keys.get(as_text(as_object(b).get("type")), ())) for b in blocks]
        return entry

    return [one(entry) if is_object(entry) else entry for entry in entries]


def _role(entry: object) -> str:
    return as_text(as_object(entry).get("role"))


def _without(holder: Json, keys: tuple[str, ...]) -> Json:
    return {key: value for key, value in holder.items() if key not in keys}


def _as_string(content: Any) -> Any:
    if not is_array(content):
        return "" if content is None else content
    is_text = all(as_object(part).get("type") in _TEXT_PARTS and type(part.get("text")) is str for part in content)
    return "\n\n".join(part["text"] for part in content) if is_text else content


def _joined(contents: list[Any]) -> Any:
    """A string if all are strings, and otherwise parts, of the type that their dialect has for text."""
    contents = list(filter(None, contents))
    if all(isinstance(content, str) for content in contents):
        return "\n\n".join(contents)
    kinds = [as_text(part.get("type")) for content in contents for part in objects_in(content)]
    kind = next((f"{side}_text" for side in ("output", "input") if f"{side}_text" in kinds), "text")
    kind = "input_text" if {"input_image", "input_file"}.intersection(kinds) else kind
    return [part for one in contents for part in (one if is_array(one) else [{"type": kind, "text": one}])]
