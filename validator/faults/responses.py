"""Faults in a Responses reply, and those that Messages shares with it."""

import copy

from ..protocol import Json, as_object, as_text, is_count, is_object, objects_in, parse, with_brackets_closed
from .registry import Edit, Effect, dropping, fault, register
from .wire import Wire

RESPONSES = ("responses",)
NAMED_EVENTS = ("responses", "messages")


def of_type(wire: Wire, *endings: str) -> list[Json]:
    return [event for event in wire.chunks if as_text(event.get("type")).endswith(endings)]


def remove(wire: Wire, events: list[Json]) -> None:
    for event in events:
        del wire.events[wire.position(event)]
    for number, event in enumerate(wire.chunks):
        if "sequence_number" in event:
            event["sequence_number"] = number


def responses_in(wire: Wire) -> list[Json]:
    return objects_in([event.get("response") for event in wire.chunks]) if wire.is_stream else wire.objects


def _items(wire: Wire) -> list[Json]:
    """Every copy of every item: in the events and in the response's output."""
    listed = [item for response in responses_in(wire) for item in objects_in(response.get("output"))]
    return objects_in([event.get("item") for event in wire.chunks]) + listed


def _removing(*endings: str) -> Edit:
    return lambda wire: remove(wire, of_type(wire, *endings))


register("part-never-opened", _removing("part.added"), rule="opening-event-missing", dialects=RESPONSES)
register(
    "reply-never-opened",
    _removing("response.created", "message_start"),
    rule="opening-event-missing",
    dialects=NAMED_EVENTS,
)
register("closing-event-missing", _removing("block_stop", "output_item.done"), dialects=NAMED_EVENTS)
register(
    "text-never-closed",
    _removing("text.done", "part.done", "arguments.done"),
    rule="closing-event-missing",
    dialects=RESPONSES,
)
register("sequence-number-missing", dropping("sequence_number", lambda wire: wire.chunks), dialects=RESPONSES)
register("item-id-missing", dropping("item_id", lambda wire: wire.chunks), dialects=RESPONSES)
register("call-id-missing", dropping("call_id", _items), rule="tool-id-missing", dialects=RESPONSES)
register("deltas-missing", _removing("output_text.delta", "arguments.delta"), dialects=RESPONSES)


@fault(dialects=NAMED_EVENTS)
def event_name_wrong(wire: Wire) -> None:
    wire.reframe = lambda frame: frame.partition(b"\n")[2] if frame.startswith(b"event: ") else frame


@fault(dialects=NAMED_EVENTS)
def opening_event_missing(wire: Wire) -> None:
    starts = [
        event for event in of_type(wire, "block_start") if as_object(event.get("content_block")).get("text") == ""
    ]
    remove(wire, starts + of_type(wire, "output_item.added"))


@fault(dialects=NAMED_EVENTS)
def event_repeated(wire: Wire) -> None:
    for event in of_type(wire, "block_stop", "output_item.done"):
        wire.events.insert(wire.position(event), copy.deepcopy(event))
    remove(wire, [])


@fault(dialects=NAMED_EVENTS)
def index_wrong(wire: Wire) -> None:
    for event in wire.chunks:
        for key in ("index", "output_index", "content_index"):
            if is_count(event.get(key)):
                event[key] = 2 * event[key] + 1


@fault(rule="index-wrong", dialects=NAMED_EVENTS)
def index_missing(wire: Wire) -> None:
    for event in wire.chunks:
        for key in ("index", "output_index", "content_index", "summary_index"):
            event.pop(key, None)


@fault(dialects=RESPONSES)
def required_field_missing(wire: Wire) -> None:
    for response in responses_in(wire):
        response.pop("tools", None)
        if response.get("output") == []:
            del response["output"]


@fault(dialects=RESPONSES)
def sequence_number_wrong(wire: Wire) -> None:
    for number, event in enumerate(wire.chunks):
        event["sequence_number"] = number + 1


@fault(dialects=RESPONSES)
def item_id_changed(wire: Wire) -> None:
    for number, holder in enumerate([*wire.chunks, *_items(wire)] if wire.is_stream else ()):
        for key in holder.keys() & {"id", "item_id"}:
            holder[key] = f"opaque_{number}"


@fault(rule="tool-name-late", dialects=RESPONSES)
def call_named_late(wire: Wire) -> None:
    for event in of_type(wire, "output_item.added"):
        as_object(event.get("item")).pop("name", None)


@fault(rule="tool-arguments-not-a-string", dialects=RESPONSES)
def call_arguments_parsed(wire: Wire) -> None:
    for item in _items(wire) if not wire.is_stream else ():
        if is_object(value := parse(as_text(item.get("arguments")))):
            item["arguments"] = value


@fault(dialects=RESPONSES)
def final_output_differs(wire: Wire) -> None:
    for response in responses_in(wire) if wire.is_stream else ():
        response["output"] = []


@fault(dialects=RESPONSES)
def done_differs_from_deltas(wire: Wire) -> None:
    """The last delta of a text is lost."""
    deltas = of_type(wire, "output_text.delta")
    if len(deltas) > 1 and wire.position(deltas[-2]) + 1 == wire.position(deltas[-1]):
        remove(wire, deltas[-1:])


@fault(Effect.DAMAGED, dialects=RESPONSES)
def delta_after_done(wire: Wire) -> None:
    """The last delta of a text comes again, after the end of its item."""
    deltas, ends = of_type(wire, "output_text.delta"), of_type(wire, "output_item.done")
    if deltas and ends and wire.position(ends[-1]) > wire.position(deltas[-1]):
        wire.events.insert(wire.position(ends[-1]) + 1, dict(deltas[-1]))
        remove(wire, [])


@fault(dialects=RESPONSES)
def terminal_status_wrong(wire: Wire) -> None:
    for event in of_type(wire, "response.incomplete"):
        event["type"] = "response.completed"


@fault(Effect.FAILED, rule="reply-failed", dialects=RESPONSES)
def response_failed(wire: Wire) -> None:
    for event in of_type(wire, "response.completed", "response.incomplete"):
        event["type"] = "response.failed"
        event["response"] |= {"status": "failed", "error": {"code": "server_error", "message": "Out of memory"}}


@fault(Effect.TRUNCATED, rule="length-overwritten", dialects=RESPONSES)
def incomplete_overwritten(wire: Wire) -> None:
    """A response cut inside a call's arguments is `completed`."""
    for response in responses_in(wire):
        last = as_object(next(reversed(objects_in(response.get("output"))), None))
        closed = with_brackets_closed(as_text(last.get("arguments")) or "{}")
        if response.get("status") == "incomplete" and not is_object(parse(closed)):
            response |= {"status": "completed", "incomplete_details": None}
            for item in objects_in([last, *(event.get("item") for event in wire.chunks)]):
                if item.get("status") == "incomplete":
                    item["status"] = "completed"
            for event in of_type(wire, "response.incomplete"):
                event["type"] = "response.completed"
