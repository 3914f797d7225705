"""Between a Messages stream and the body that says the same."""

from collections.abc import Iterable

from ...protocol import Json, as_object, as_text, encode, objects_in, parse

_TEXT_KEYS = ("text", "thinking", "signature")
_ENDING_KEYS = ("stop_reason", "stop_sequence")


def gather(events: Iterable[Json]) -> Json:
    message: Json = {}
    blocks: dict[str, Json] = {}
    deltas: dict[str, list[Json]] = {}
    for event in events:
        kind, index, delta = event.get("type"), str(event.get("index")), as_object(event.get("delta"))
        if kind == "message_start":
            message = dict(as_object(event.get("message")))
        elif kind == "content_block_start":
            blocks[index], deltas[index] = dict(as_object(event.get("content_block"))), []
        elif kind == "content_block_delta" and index in blocks:
            deltas[index].append(delta)
        elif kind == "content_block_stop" and event.get("incomplete") is True and index in blocks:
            del blocks[index], deltas[index]
        elif kind == "message_delta":
            counts = {key: value for key, value in as_object(event.get("usage")).items() if value is not None}
            beside = {key: value for key, value in event.items() if key not in ("type", "delta")}
            message |= beside | delta | {"usage": as_object(message.get("usage")) | counts}
    for index, block in blocks.items():
        _add_deltas(block, deltas[index])
        if text := _joined(deltas[index], "partial_json"):
            # A body has no place for half an object. It goes in a field of its own, so that it is not lost.
            block |= {"input": value} if (value := parse(text)) is not None else {"partial_json": text}
    return message | {"content": list(blocks.values())}


def scatter(body: Json) -> list[Json]:
    opening: Json = {**body, "content": [], **dict.fromkeys(_ENDING_KEYS)}
    events: list[Json] = [{"type": "message_start", "message": opening}]
    for index, block in enumerate(objects_in(body.get("content"))):
        events += block_events(index, block)
    ending = {key: body.get(key) for key in _ENDING_KEYS}
    events.append({"type": "message_delta", "delta": ending, "usage": as_object(body.get("usage"))})
    return [*events, {"type": "message_stop"}]


def block_events(index: int, block: Json) -> list[Json]:
    start, deltas = dict(block), list[Json]()
    for key in _TEXT_KEYS if block.get("type") in ("text", "thinking") else ():
        if as_text(block.get(key)):
            start[key] = ""
            deltas.append({"type": f"{key}_delta", key: block[key]})
    if block.get("type") == "tool_use":
        start["input"] = {}
        deltas.append({"type": "input_json_delta", "partial_json": encode(block.get("input")).decode()})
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
