"""Converts between a Responses stream and the equivalent body."""

from collections.abc import Iterable, Iterator

from ...protocol import Json, as_object, as_text, objects_in
from .channels import BY_PREFIX, Channel, empty_fields
from .item import channel_texts
from .sequence import KEY


def gather(events: Iterable[Json]) -> Json:
    """The body for a stream, which is the `response` of the last event that has one."""
    return next(reversed(objects_in([event.get("response") for event in events])), Json())


def join_deltas(events: Iterable[Json]) -> Json:
    """Build the output from the deltas alone. It may differ from the output in the last event."""
    items: dict[str, Json] = {}
    pieces: dict[tuple[str, Channel], list[str]] = {}
    for event in events:
        index, channel = (
            str(event.get("output_index")),
            BY_PREFIX.get(as_text(event.get("type")).removesuffix(".delta")),
        )
        items.setdefault(index, {}).update(as_object(event.get("item")))
        if channel and isinstance(event.get("delta"), str):
            pieces.setdefault((index, channel), []).append(event["delta"])
    output: list[Json] = []
    for (index, channel), texts in pieces.items():
        told = {channel.list_key: [channel.part("".join(texts))]} if channel.list_key else {channel.key: "".join(texts)}
        output.append((items[index] if not channel.list_key else {}) | {"type": channel.item_kind} | told)
    return {"output": output}


def scatter(response: Json) -> list[Json]:
    opening: Json = {**response, "status": "in_progress", "output": [], "usage": None, "incomplete_details": None}
    events: list[Json] = [{"type": f"response.{step}", "response": opening} for step in ("created", "in_progress")]
    for index, item in enumerate(objects_in(response.get("output"))):
        events += item_events(index, item)
    events.append({"type": f"response.{response.get('status')}", "response": response})
    return [event | {KEY: number} for number, event in enumerate(events)]


def item_events(index: int, item: Json) -> Iterator[Json]:
    item.setdefault("id", f"item_{index}")
    opening = item | empty_fields(as_text(item.get("type"))) | ({"status": "in_progress"} if "status" in item else {})
    texts = channel_texts(item)
    opening |= {channel.list_key: list[Json]() for channel, _, _ in texts if channel.list_key}
    yield {"type": "response.output_item.added", "output_index": index, "item": opening}
    for channel, place, holder in texts:
        address = {"item_id": item["id"], "output_index": index} | (
            {channel.index_key: place} if channel.list_key else {}
        )
        yield from (event | address for event in _text_events(channel, holder))
    yield {"type": "response.output_item.done", "output_index": index, "item": item}


def _text_events(channel: Channel, holder: Json) -> Iterator[Json]:
    text = as_text(holder.get(channel.key))
    # Servers may leave out the events around a part of reasoning, but the Node SDK needs them.
    part_prefix = channel.part_prefix or (channel.list_key and "response.content_part")
    if part_prefix:
        yield {"type": f"{part_prefix}.added", "part": channel.part("")}
    yield channel.event("delta", delta=text)
    yield channel.event("done", **{channel.key: text})
    if part_prefix:
        yield {"type": f"{part_prefix}.done", "part": holder}
