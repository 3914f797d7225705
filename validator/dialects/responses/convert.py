"""From a Responses body to the stream that says the same. The other way is just the last event's `response`."""

from collections.abc import Iterator

from ...protocol import Json, as_text, objects_in
from .channels import Channel, empty_fields
from .item import texts_in
from .sequence import KEY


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
    texts = texts_in(item)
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
