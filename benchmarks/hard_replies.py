"""Replies that would take quadratic time if each event cost as much as all those before it."""

import json
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

Json = dict[str, Any]

PIECE = 5
"""Characters in a piece of arguments or text."""

_PATHS = {"chat": "/v1/chat/completions", "responses": "/v1/responses", "messages": "/v1/messages"}
_RESPONSE: Json = {"id": "r", "object": "response", "created_at": 1, "model": "m", "output": []}
_ITEM = {"id": "fc", "type": "function_call", "call_id": "c", "name": "write"}


class HardReply(NamedTuple):
    """`build` makes a capture of a given size. `shows` is a rule that it breaks."""

    size: int
    unit: str
    build: Callable[[int], Json]
    shows: str


def _capture(dialect: str, events: Iterable[Json], **request: object) -> Json:
    names = "" if dialect == "chat" else "event: {type}\n"
    body = "".join(f"{names.format_map(event)}data: {json.dumps(event)}\n\n" for event in events)
    return {
        "name": "hard",
        "request": {"path": _PATHS[dialect], "body": {"model": "m", "stream": True, **request}},
        "response": {
            "headers": {"content-type": "text/event-stream"},
            "body": body + ("data: [DONE]\n\n" if dialect == "chat" else ""),
        },
    }


def _chat(deltas: Iterable[Json], finish: str = "tool_calls", **request: object) -> Json:
    envelope = {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "m"}
    choices = [{"index": 0, "delta": delta, "finish_reason": None} for delta in [{"role": "assistant"}, *deltas]]
    last: Json = {"index": 0, "delta": {}, "finish_reason": finish}
    return _capture("chat", (envelope | {"choices": [choice]} for choice in [*choices, last]), **request)


def _entry(index: int, text: str, name: str = "", **more: str) -> Json:
    return {
        "tool_calls": [{"index": index, **more, "function": {"arguments": text} | ({"name": name} if name else {})}]
    }


def chat_call(pieces: Iterable[str], name: str = "") -> Json:
    """With a `name`, each piece repeats it."""
    return _chat([_entry(0, "", "write", id="c", type="function"), *(_entry(0, piece, name) for piece in pieces)])


def _responses(events: Iterable[Json], arguments: str) -> Json:
    item = _ITEM | {"arguments": arguments, "status": "completed"}
    whole: list[Json] = [
        {"type": "response.created", "response": _RESPONSE | {"status": "in_progress"}},
        *events,
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": _RESPONSE | {"status": "completed", "output": [item]}},
    ]
    return _capture("responses", (event | {"sequence_number": number} for number, event in enumerate(whole)))


def responses_call(pieces: Iterable[str], whole: str, *, opened: bool = True) -> Json:
    added = {"type": "response.output_item.added", "output_index": 0, "item": _ITEM | {"arguments": ""}}
    delta = {"type": "response.function_call_arguments.delta", "item_id": "fc", "output_index": 0}
    return _responses([added] * opened + [delta | {"delta": piece} for piece in pieces], whole)


def _messages(events: Iterable[Json], reason: str, **request: object) -> Json:
    usage = {"input_tokens": 1, "output_tokens": 1}
    message: Json = {"id": "m", "type": "message", "role": "assistant", "model": "m", "content": [], "usage": usage}
    ending = {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
    whole = [{"type": "message_start", "message": message}, *events, ending, {"type": "message_stop"}]
    return _capture("messages", whole, **request)


def _start(index: int, block: Json | None = None) -> Json:
    block = block or {"type": "tool_use", "id": f"c{index}", "name": "write", "input": {}}
    return {"type": "content_block_start", "index": index, "content_block": block}


def _block(start: Json, deltas: Iterable[Json]) -> list[Json]:
    events = [{"type": "content_block_delta", "index": 0, "delta": delta} for delta in deltas]
    return [start, *events, {"type": "content_block_stop", "index": 0}]


def messages_call(pieces: Iterable[str]) -> Json:
    deltas = ({"type": "input_json_delta", "partial_json": piece} for piece in pieces)
    return _messages(_block(_start(0), deltas), "tool_use")


def arguments(size: int) -> str:
    return json.dumps({"text": ("if (x) { y[0] = 1; }\n" * size)[: size * 21 // 22]})


def cut(text: str) -> list[str]:
    return [text[at : at + PIECE] for at in range(0, len(text), PIECE)]


def _resent(size: int) -> list[str]:
    return cut(arguments(size)) * 2


def _gathered_messages(delta: Json, count: int) -> Json:
    return _messages(_block(_start(0, {"type": "text", "text": ""}), [delta] * count), "end_turn", stream=False)


def _calls_without_ids(count: int) -> Json:
    prompt = [{"role": "user", "content": "x" * 2000 * count}]
    return _chat((_entry(index, "{}", "write", type="function") for index in range(count)), messages=prompt)


_RESENT, _GATHERED = "tool-arguments-resent", "stream-instead-of-body"
_LONG_TEXT = "word " * 80

HARD_REPLIES = {
    "arguments resent, Chat": HardReply(40_000, "bytes", lambda n: chat_call(_resent(n)), _RESENT),
    "arguments resent, each with the name": HardReply(
        40_000, "bytes", lambda n: chat_call(_resent(n), "write"), _RESENT
    ),
    "arguments resent, Responses": HardReply(
        40_000, "bytes", lambda n: responses_call(_resent(n), arguments(n)), _RESENT
    ),
    "arguments resent, Messages": HardReply(40_000, "bytes", lambda n: messages_call(_resent(n)), _RESENT),
    "a cumulative piece, repeated": HardReply(
        3000, "events", lambda n: chat_call(['{"a', *['{"a":1'] * n, '{"a":1}']), "tool-arguments-cumulative"
    ),
    "placeholders": HardReply(
        3000, "events", lambda n: chat_call([*["{}"] * n, '{"a":1}']), "tool-arguments-placeholder"
    ),
    "white space after a placeholder": HardReply(
        3000, "events", lambda n: chat_call(["{}", *[" "] * n, '{"a":1}']), "tool-arguments-placeholder"
    ),
    "a broken piece, repeated": HardReply(3000, "events", lambda n: chat_call(["x"] * n), "tool-arguments-invalid"),
    "text that may begin a stop string": HardReply(
        3000,
        "events",
        lambda n: _chat([*[{"content": "\n"}] * n, {"content": "END"}], "stop", stop="\nEND"),
        "stop-string-leaked",
    ),
    "arguments before their item": HardReply(
        20_000,
        "bytes",
        lambda n: responses_call(cut(arguments(n)), arguments(n), opened=False),
        "opening-event-missing",
    ),
    "calls without ids, after a long prompt": HardReply(400, "calls", _calls_without_ids, "tool-id-missing"),
    "blocks left open": HardReply(
        400, "blocks", lambda n: _messages(map(_start, range(n)), "tool_use"), "blocks-overlap"
    ),
    "text gathered into a body, Chat": HardReply(
        3000, "events", lambda n: _chat([{"content": _LONG_TEXT}] * n, "stop", stream=False), _GATHERED
    ),
    "text gathered into a body, Messages": HardReply(
        3000, "events", lambda n: _gathered_messages({"type": "text_delta", "text": _LONG_TEXT}, n), _GATHERED
    ),
    "citations gathered into a body": HardReply(
        3000, "events", lambda n: _gathered_messages({"type": "citations_delta", "citation": {}}, n), _GATHERED
    ),
}
