"""Faults that leave a reply well formed but untrue, which shows only beside another reply."""

import re

from wirelint.validator.faults.chat_fields import WITH_CHOICES, recount
from wirelint.validator.faults.responses import of_type, remove, responses_in
from wirelint.validator.protocol.jsontext import Json, as_object, as_text, objects_in

from .registry import ServedWire, gate_fault

_MARKER = "<tool_call>"


def _has_calls(wire: ServedWire) -> bool:
    return any(message.get("tool_calls") for message in wire.messages)


def _drop_cut_calls(wire: ServedWire) -> None:
    for message in wire.messages if "length" in wire.finishes else ():
        message.pop("tool_calls", None)


@gate_fault(rule="twins-differ")
def half_marker_dropped(wire: ServedWire) -> None:
    """A stream's parser holds back what may begin a call, and forgets it at the limit."""
    if wire.is_stream and wire.finishes == ["length"]:
        held = next((_MARKER[:size] for size in range(1, len(_MARKER)) if wire.text.endswith(_MARKER[:size])), "")
        wire.edit_text(lambda text: text.removesuffix(held))


@gate_fault(rule="twins-differ", dialects=(*WITH_CHOICES, "messages"))
def tail_lost(wire: ServedWire) -> None:
    """The last piece of a stream's text is never sent."""
    pieces = [event for event in of_type(wire, "block_delta") if as_object(event.get("delta")).get("text")]
    for event, part in wire.streamed_parts:
        pieces += [event] if part.get("text") or as_object(part.get("delta")).get("content") else []
    remove(wire, pieces[1:][-1:])


@gate_fault(rule="twin-spacing-differs")
def body_untrimmed(wire: ServedWire) -> None:
    if not wire.is_stream:
        wire.edit_text(lambda text: f"\n{text}")


@gate_fault(rule="twin-usage-differs", dialects=WITH_CHOICES)
def end_token_counted_in_streams(wire: ServedWire) -> None:
    if wire.is_stream and "length" not in wire.finishes:
        recount(wire, lambda spent: spent + 1)


@gate_fault(rule="length-overwritten", dialects=())
def cut_reported_as_whole(wire: ServedWire) -> None:
    """No reply ends as cut."""
    for _, part in wire.parts:
        if part.get("finish_reason") == "length":
            part["finish_reason"] = "stop"
    for ending in [*wire.objects, *objects_in([event.get("delta") for event in wire.chunks])]:
        if ending.get("stop_reason") == "max_tokens":
            ending["stop_reason"] = "end_turn"
    for response in responses_in(wire):
        if response.get("status") == "incomplete":
            response |= {"status": "completed", "incomplete_details": None}
    for event in of_type(wire, "response.incomplete"):
        event["type"] = "response.completed"


@gate_fault(rule="length-overwritten")
def cut_after_call_reported_as_whole(wire: ServedWire) -> None:
    """A reply that is cut just after a whole call ends as `tool_calls`."""
    entries = [entry for message in wire.messages for entry in objects_in(message.get("tool_calls"))]
    if entries and as_text(as_object(entries[-1].get("function")).get("arguments")).endswith("}"):
        for _, part in wire.parts:
            part["finish_reason"] = part.get("finish_reason") and "tool_calls"


@gate_fault()
def cut_call_differs(wire: ServedWire) -> None:
    if not wire.is_stream:
        _drop_cut_calls(wire)


@gate_fault()
def cut_call_withheld(wire: ServedWire) -> None:
    _drop_cut_calls(wire)


@gate_fault(dialects=("responses",))
def cut_call_completed(wire: ServedWire) -> None:
    """Every call's item is `completed`, even in a Response that is not."""
    items = objects_in([event.get("item") for event in of_type(wire, "response.output_item.done")])
    for item in items + [item for response in responses_in(wire) for item in objects_in(response.get("output"))]:
        if item.get("type") == "function_call":
            item["status"] = "completed"


@gate_fault()
def held_text_lost(wire: ServedWire) -> None:
    """With tools, both modes hold back a "<" and forget it when the reply ends."""
    if wire.request.get("tools"):
        wire.edit_text(lambda text: text.removesuffix("<"))


@gate_fault(rule="stop-string-mishandled", dialects=("messages",))
def stop_sequence_as_end_turn(wire: ServedWire) -> None:
    for ending in [*wire.objects, *objects_in([event.get("delta") for event in wire.chunks])]:
        if ending.get("stop_reason") == "stop_sequence":
            ending |= {"stop_reason": "end_turn", "stop_sequence": None}


@gate_fault()
def stop_string_mishandled(wire: ServedWire) -> None:
    """With a stop string, the text loses its last word as well."""
    if wire.request.get("stop"):
        wire.edit_text(lambda text: re.sub(r" \S*$", "", text))


@gate_fault(dialects=WITH_CHOICES)
def usage_omits_choices(wire: ServedWire) -> None:
    recount(wire, lambda spent: spent // max(1, len(wire.finishes)))


@gate_fault(dialects=WITH_CHOICES)
def top_logprobs_ignored(wire: ServedWire) -> None:
    for _, part in wire.parts:
        logprobs = as_object(part.get("logprobs"))
        for holder in [logprobs, *objects_in(logprobs.get("content"))]:
            if "top_logprobs" in holder:
                holder["top_logprobs"] = []


@gate_fault(rule="state-shared")
def parser_state_shared(wire: ServedWire) -> None:
    """One parser serves every request, so what a cut call left in it begins the next reply."""
    for last in wire.earlier[-1:]:
        if last.finishes == ["length"] and _has_calls(last):
            wire.edit_text(lambda text: f'"}}{text}')


@gate_fault()
def streams_mixed(wire: ServedWire) -> None:
    for other in wire.overlapping[-1:] if wire.is_stream else ():
        wire.edit_text(lambda text, other=other: text + other.text)


@gate_fault()
def reply_id_reused(wire: ServedWire) -> None:
    for event, _ in wire.parts:
        event["id"] = "chatcmpl-0"


@gate_fault(rule="sdk-failed")
def delta_list_unindexed(wire: ServedWire) -> None:
    """An extension that the openai package cannot add up: it expects an index in each entry of a list."""
    for message in wire.messages if wire.is_stream else ():
        entry: Json = {"type": "trace"}
        message["steps"] = [entry]
