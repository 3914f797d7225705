"""Faults in a Messages reply."""

import copy
import json

from ..protocol import Json, as_object, as_text, is_object, objects_in, parse, with_brackets_closed
from .registry import Effect, fault
from .responses import of_type, remove
from .wire import DONE_FRAME, Wire

MESSAGES = ("messages",)


def _endings(wire: Wire, *reasons: str) -> list[Json]:
    """The objects that hold one of these stop reasons."""
    holders = objects_in([event.get("delta") for event in wire.chunks]) if wire.is_stream else wire.objects
    return [holder for holder in holders if holder.get("stop_reason") in reasons]


def _body_blocks(wire: Wire) -> list[Json]:
    return [block for body in wire.objects if not wire.is_stream for block in objects_in(body.get("content"))]


def _input_deltas(wire: Wire) -> list[Json]:
    """The input deltas of the last block."""
    deltas = [event for event in wire.chunks if as_object(event.get("delta")).get("partial_json")]
    starts = [wire.position(event) for event in of_type(wire, "block_start")]
    return [event for event in deltas if starts and wire.position(event) > starts[-1]]


@fault(rule="done-missing", dialects=MESSAGES)
def message_stop_missing(wire: Wire) -> None:
    if stops := of_type(wire, "message_stop"):
        del wire.events[wire.position(stops[0]) :]


@fault(dialects=MESSAGES)
def done_marker_unexpected(wire: Wire) -> None:
    if of_type(wire, "message_stop"):
        wire.events.append(DONE_FRAME)


@fault(rule="finish-reason-missing", dialects=MESSAGES)
def stop_reason_missing(wire: Wire) -> None:
    for ending in _endings(wire, "end_turn", "tool_use"):
        ending["stop_reason"] = None


@fault(Effect.FAILED, rule="finish-reason-missing", dialects=MESSAGES)
def message_delta_missing(wire: Wire) -> None:
    remove(wire, of_type(wire, "message_delta"))


@fault(rule="finish-reason-alias", dialects=MESSAGES)
def stop_reason_alias(wire: Wire) -> None:
    words = {"end_turn": "stop", "max_tokens": "length", "tool_use": "tool_calls"}
    for ending in _endings(wire, *words):
        ending["stop_reason"] = words[ending["stop_reason"]]


@fault(rule="stop-after-tool-calls", dialects=MESSAGES)
def end_turn_after_tool_use(wire: Wire) -> None:
    for ending in _endings(wire, "tool_use"):
        ending["stop_reason"] = "end_turn"


@fault(Effect.TRUNCATED, rule="length-overwritten", dialects=MESSAGES)
def max_tokens_overwritten(wire: Wire) -> None:
    """A message cut inside a tool's input stops for `tool_use`."""
    text = "".join(as_text(event["delta"]["partial_json"]) for event in _input_deltas(wire))
    for ending in _endings(wire, "max_tokens") if text and not is_object(parse(with_brackets_closed(text))) else ():
        ending["stop_reason"] = "tool_use"


@fault(rule="terminal-chunk-repeated", dialects=MESSAGES)
def message_delta_repeated(wire: Wire) -> None:
    for event in of_type(wire, "message_delta"):
        again = copy.deepcopy(event) | {"delta": {"stop_reason": "end_turn", "stop_sequence": None}}
        if as_object(event.get("delta")).get("stop_reason"):
            wire.events.insert(wire.position(event) + 1, again)


@fault(dialects=MESSAGES)
def message_usage_missing(wire: Wire) -> None:
    for event in of_type(wire, "message_start"):
        as_object(event.get("message")).pop("usage", None)


@fault(dialects=MESSAGES)
def delta_type_wrong(wire: Wire) -> None:
    """Text deltas go to the preceding thinking block."""
    kinds = [as_object(event.get("content_block")).get("type") for event in of_type(wire, "block_start")]
    if kinds == ["thinking", "text"] and len(stops := of_type(wire, "block_stop")) == 2:
        remove(wire, [stops[0], of_type(wire, "block_start")[1]])
        for event in of_type(wire, "block_delta", "block_stop"):
            event["index"] = of_type(wire, "block_start")[0].get("index")


@fault(Effect.DAMAGED, dialects=MESSAGES)
def stop_sequence_mismatch(wire: Wire) -> None:
    for ending in _endings(wire, "end_turn"):
        ending["stop_reason"] = "stop_sequence"


@fault(dialects=MESSAGES)
def tool_input_not_an_object(wire: Wire) -> None:
    for block in _body_blocks(wire):
        if is_object(block.get("input")):
            block["input"] = json.dumps(block["input"])


@fault(dialects=MESSAGES)
def content_not_a_list(wire: Wire) -> None:
    if [block.get("type") for block in _body_blocks(wire)] == ["text"]:
        wire.objects[0]["content"] = _body_blocks(wire)[0].get("text")


@fault(Effect.DAMAGED, dialects=MESSAGES)
def thinking_unsigned(wire: Wire) -> None:
    for block in _body_blocks(wire):
        if "signature" in block:
            block["signature"] = ""


@fault(dialects=MESSAGES)
def event_type_missing(wire: Wire) -> None:
    for event in of_type(wire, "block_stop"):
        data = json.dumps({"index": event.get("index")}).encode()
        wire.events[wire.position(event)] = b"event: content_block_stop\ndata: %s\n\n" % data


@fault(Effect.DAMAGED, dialects=MESSAGES)
def blocks_overlap(wire: Wire) -> None:
    """The second of two calls starts before the last piece of the first."""
    starts = of_type(wire, "block_start")[-2:]
    if [as_object(start.get("content_block")).get("type") for start in starts] == ["tool_use", "tool_use"]:
        before = wire.events[wire.position(starts[0]) : wire.position(starts[1])]
        if pieces := [event for event in objects_in(before) if as_object(event.get("delta")).get("partial_json")]:
            wire.events.insert(wire.position(pieces[-1]), wire.events.pop(wire.position(starts[1])))


@fault(dialects=MESSAGES)
def text_type_wrong(wire: Wire) -> None:
    for event in of_type(wire, "block_delta"):
        if (delta := as_object(event.get("delta"))).get("type") == "text_delta":
            delta["type"] = "text"


@fault(dialects=MESSAGES)
def block_stopped_early(wire: Wire) -> None:
    deltas, stops = _input_deltas(wire), of_type(wire, "block_stop")
    if len(deltas) > 1 and stops and wire.position(stops[-1]) > wire.position(deltas[-1]):
        wire.events.insert(wire.position(deltas[-1]), wire.events.pop(wire.position(stops[-1])))
