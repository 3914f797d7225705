"""Sound replies as lists of events, and how a list goes on the wire."""

import json
from dataclasses import dataclass
from typing import Any

from wirelint.validator import End, Response

Events = list[dict[str, Any]]

REASONING = "The word must be in that file."
SIGNATURE = "c2lnbmVkIGJ5IHRoZSBzZXJ2ZXI="


@dataclass(frozen=True)
class Turn:
    """What the model says: text, or with `tool` that tool's arguments. `tokens` is what usage reports for it."""

    serial: int
    output: str
    tool: str | None = None
    limit: int | None = None
    wants_usage: bool = True
    tokens: int = 20
    reasons: bool = False
    signs: bool = False

    @property
    def halves(self) -> tuple[str, str]:
        middle = len(self.output) // 2
        return self.output[:middle], self.output[middle:]


def chunk(turn: Turn, delta: dict[str, Any], finish: str | None = None) -> dict[str, Any]:
    envelope = {"id": f"chatcmpl-{turn.serial}", "object": "chat.completion.chunk", "created": 1700000000, "model": "m"}
    return envelope | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}


def chat_output(turn: Turn, index: int = 0) -> Events:
    """The role and the output, with a call at `index`."""
    if turn.tool is None:
        deltas = [{"content": half} for half in turn.halves]
    else:
        opener = {"id": f"call_{turn.serial}", "type": "function", "function": {"name": turn.tool, "arguments": ""}}
        if turn.signs:
            opener["extra_content"] = {"google": {"thought_signature": SIGNATURE}}
        pieces = [opener, *({"function": {"arguments": half}} for half in turn.halves)]
        deltas = [{"tool_calls": [{"index": index, **piece}]} for piece in pieces]
    thought = [{"reasoning_content": REASONING}] if turn.reasons else []
    return [chunk(turn, delta) for delta in ({"role": "assistant", "content": ""}, *thought, *deltas)]


def chat_usage(turn: Turn) -> dict[str, Any]:
    counts = {"prompt_tokens": 100, "completion_tokens": turn.tokens, "total_tokens": 100 + turn.tokens}
    return chunk(turn, {}) | {"choices": [], "usage": counts}


def chat_ending(turn: Turn, finish: str | None = None) -> Events:
    last = chunk(turn, {}, finish or ("tool_calls" if turn.tool else "stop"))
    return [last, chat_usage(turn)] if turn.wants_usage else [last]


def chat(turn: Turn) -> Events:
    return chat_output(turn) + chat_ending(turn)


def life_cycle(turn: Turn, kind: str, status: str | None, **fields: Any) -> dict[str, Any]:
    envelope = {"id": f"resp_{turn.serial}", "object": "response", "created_at": 1700000000, "model": "m"}
    settings = {"output": [], "tools": [], "tool_choice": "auto", "parallel_tool_calls": True}
    return {"type": f"response.{kind}", "response": envelope | settings | {"status": status} | fields}


def item_events(turn: Turn, index: int = 0) -> Events:
    """One output item at `index`, from added to done."""
    item_id = f"{'fc' if turn.tool else 'msg'}_{turn.serial}"
    if turn.tool:
        empty = {"type": "function_call", "call_id": f"call_{turn.serial}", "name": turn.tool, "arguments": ""}
        whole = empty | {"arguments": turn.output}
        inner = [("function_call_arguments.delta", {"delta": half}) for half in turn.halves]
        inner += [("function_call_arguments.done", {"name": turn.tool, "arguments": turn.output})]
    else:
        part = {"type": "output_text", "text": turn.output, "annotations": []}
        empty = {"type": "message", "role": "assistant", "content": []}
        whole = empty | {"content": [part]}
        inner = [("content_part.added", {"part": part | {"text": ""}})]
        inner += [("output_text.delta", {"delta": half, "logprobs": []}) for half in turn.halves]
        inner += [("output_text.done", {"text": turn.output, "logprobs": []}), ("content_part.done", {"part": part})]
        inner = [(kind, fields | {"content_index": 0}) for kind, fields in inner]
    events = [
        ("output_item.added", {"item": empty | {"id": item_id, "status": "in_progress"}}),
        *((kind, fields | {"item_id": item_id}) for kind, fields in inner),
        ("output_item.done", {"item": whole | {"id": item_id, "status": "completed"}}),
    ]
    return [{"type": f"response.{kind}", "output_index": index, **fields} for kind, fields in events]


def reasoning_events(turn: Turn) -> Events:
    """A reasoning item, first in the output."""
    item = {"type": "reasoning", "id": f"rs_{turn.serial}", "summary": []}
    said = {"content": [{"type": "reasoning_text", "text": REASONING}]} if turn.reasons else {}
    signed = {"encrypted_content": SIGNATURE} if turn.signs else {}
    return [
        {"type": "response.output_item.added", "output_index": 0, "item": item},
        {"type": "response.output_item.done", "output_index": 0, "item": item | said | signed},
    ]


def responses(turn: Turn, items: Events | None = None, status: str | None = "completed") -> Events:
    if items is None:
        items = reasoning_events(turn) + item_events(turn, 1) if turn.reasons or turn.signs else item_events(turn)
    output = [event["item"] for event in items if event["type"] == "response.output_item.done"]
    details = {"input_tokens_details": {"cached_tokens": 0}, "output_tokens_details": {"reasoning_tokens": 0}}
    usage = {"input_tokens": 100, "output_tokens": turn.tokens, "total_tokens": 100 + turn.tokens, **details}
    last = life_cycle(turn, "completed", status, output=output, usage=usage)
    return [life_cycle(turn, "created", "in_progress"), *items, last]


def stream(events: Events, end: End = End.CLEAN, *, done: bool = False) -> Response:
    frames = [
        f"event: {event['type']}\ndata: {json.dumps(event | {'sequence_number': number})}\n\n"
        if "type" in event
        else f"data: {json.dumps(event)}\n\n"
        for number, event in enumerate(events)
    ]
    body = "".join(frames) + ("data: [DONE]\n\n" if done else "")
    return Response(200, {"content-type": "text/event-stream"}, body.encode(), end)


def sound(turn: Turn, dialect: str) -> Response:
    return stream(chat(turn), done=True) if dialect == "chat" else stream(responses(turn))
