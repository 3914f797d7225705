"""Converts between a Messages stream and the equivalent body."""

from collections.abc import Iterable, Sequence

from ...protocol import Json, as_object, as_text, encode, objects_in, parse

DELTAS = {  # For each type of delta: the type of its block, and the key of its text.
    "text_delta": ("text", "text"),
    "citations_delta": ("text", ""),
    "thinking_delta": ("thinking", "thinking"),
    "signature_delta": ("thinking", ""),
    "input_json_delta": ("tool_use", "partial_json"),
}
_TEXT_KEYS = ("text", "thinking", "signature")
_ENDING_KEYS = ("stop_reason", "stop_sequence")


def gather(events: Iterable[Json]) -> Json:
    """Assemble events into a body. A delta without a start gets a block, and a start at a used index adds another."""
    message: Json = {}
    blocks: list[tuple[Json, list[Json]]] = []
    by_index: dict[str, tuple[Json, list[Json]]] = {}
    for event in events:
        kind, index, delta = event.get("type"), str(event.get("index")), as_object(event.get("delta"))
        if kind == "content_block_start" or (kind == "content_block_delta" and index not in by_index):
            block = as_object(event.get("content_block")) or {"type": DELTAS.get(as_text(delta.get("type")), "?")[0]}
            by_index[index] = dict(block), []
            blocks.append(by_index[index])
        if kind == "message_start":
            message = dict(as_object(event.get("message")))
        elif kind == "content_block_delta":
            by_index[index][1].append(delta)
        elif kind == "content_block_stop" and event.get("incomplete") is True and index in by_index:
            by_index.pop(index)[0].clear()
        elif kind == "message_delta":
            counts = {key: value for key, value in as_object(event.get("usage")).items() if value is not None}
            beside = {key: value for key, value in event.items() if key not in ("type", "delta")}
            message |= beside | delta | {"usage": as_object(message.get("usage")) | counts}
    for block, deltas in (blocks := [pair for pair in blocks if pair[0]]):
        _add_deltas(block, deltas)
        if text := _joined(deltas, "partial_json"):
            # A body has no place for half an object. It goes in a field of its own, so that it is not lost.
            block |= {"input": value} if (value := parse(text)) is not None else {"partial_json": text}
    return message | {"content": [block for block, _ in blocks]}


def scatter(body: Json) -> list[Json]:
    opening: Json = {**body, "content": [], **dict.fromkeys(_ENDING_KEYS)}
    events: list[Json] = [{"type": "message_start", "message": opening}]
    for index, block in enumerate(objects_in(body.get("content"))):
        events += block_events(index, block)
    ending = {key: body.get(key) for key in _ENDING_KEYS}
    events.append({"type": "message_delta", "delta": ending, "usage": as_object(body.get("usage"))})
    return [*events, {"type": "message_stop"}]


def block_events(index: int, block: Json, pieces: Sequence[str] | None = None) -> list[Json]:
    """The events that stream a whole block. `pieces` splits its text or input into several deltas."""
    start, deltas = dict(block), list[Json]()
    for key in _TEXT_KEYS if block.get("type") in ("text", "thinking") else ():
        if as_text(block.get(key)):
            start[key] = ""
            texts = pieces if pieces and key != "signature" else [block[key]]
            deltas += [{"type": f"{key}_delta", key: text} for text in texts]
    if block.get("type") == "tool_use":
        start["input"] = {}
        texts = pieces or [encode(block.get("input")).decode()]
        deltas += [{"type": "input_json_delta", "partial_json": text} for text in texts]
    return [
        {"type": "content_block_start", "index": index, "content_block": start},
        *({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas),
        {"type": "content_block_stop", "index": index},
    ]


def _add_deltas(block: Json, deltas: list[Json]) -> None:
    for key in _TEXT_KEYS:
        if text := _joined(deltas, key):
            block[key] = as_text(block.get(key)) + text
    if citations := [delta["citation"] for delta in deltas if "citation" in delta]:
        block["citations"] = [*objects_in(block.get("citations")), *citations]


def _joined(deltas: list[Json], key: str) -> str:
    return "".join(as_text(delta.get(key)) for delta in deltas)
