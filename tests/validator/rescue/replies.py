"""Writes what a model said as a server with no parsers would send it, and reads what rescue mode makes of that."""

import json
from dataclasses import dataclass, field

from tests.support.streams import by_event, run
from wirelint.validator import Capture, Level, Request, check
from wirelint.validator.dialects.messages.convert import block_events
from wirelint.validator.dialects.responses.convert import item_events
from wirelint.validator.faults import Wire
from wirelint.validator.faults.wire import DONE_FRAME

DIALECTS = ("chat", "responses", "messages")
TOOLS = {
    "get_weather": {"city": {"type": "string"}, "days": {"type": "integer"}},
    "get_time": {},
    "save": {"path": {"type": "string"}, "body": {"type": "string"}},
    "edit": {"edits": {"type": "array", "items": {"type": "object", "properties": {"line": {"type": "integer"}}}}},
}
PARIS = ("get_weather", {"city": "Paris"})
HERMES = '<tool_call>\n{"name": "get_weather", "arguments": {"city": "Paris"}}\n</tool_call>'


@dataclass
class Got:
    text: str = ""
    calls: list = field(default_factory=list)
    reasoning: str = ""
    finish: str = ""

    def __post_init__(self):
        self.finish = self.finish or ("tool_calls" if self.calls else "stop")


def sent(text, dialect="chat", *, reasoning="", calls=(), finish="stop", stream=True, tools=None, **request) -> Capture:
    """`text`, `reasoning` and each call's arguments are a string or a list of pieces."""
    if tools is None:
        tools = {name: {"type": "object", "properties": properties} for name, properties in TOOLS.items()}
    parts = [("reasoning", reasoning), ("text", text), *calls]
    parts = [(kind, [pieces] if isinstance(pieces, str) else list(pieces)) for kind, pieces in parts if pieces]
    asked, events, body = _WRITERS[dialect](parts, "tool_calls" if calls and finish == "stop" else finish, tools)
    asked |= {"model": "m", "stream": stream} | request
    wire = Wire(dialect, asked, events if stream else [body], stream)
    wire.events = [DONE_FRAME if event == "done" else event for event in wire.events]
    return Capture("sent", Request(body=asked), wire.to_response(), dialect)


def rescued(capture, **options) -> Got:
    """The delivered reply must be sound, and the same on both paths."""
    result = run(capture, "rescue", reads=by_event(capture) or None, **options)
    assert "internal-error" not in result.rules, result.findings
    assert run(capture, "rescue", shortcut=False, **options).delivered == result.delivered
    return read(result.delivered)


def read(capture) -> Got:
    result = check(capture)
    errors = [finding for finding in result.findings if finding.level is Level.ERROR]
    assert [one for one in errors if one.rule not in ("tool-choice-ignored", "response-format-ignored")] == []
    (choice,) = result.reply.choices
    calls = [(call.name, json.loads(call.arguments)) for call in choice.calls]
    return Got(choice.text, calls, choice.reasoning, choice.finish)


def _chat(parts, finish, tools):
    declared = [{"type": "function", "function": {"name": name, "parameters": one}} for name, one in tools.items()]
    deltas, message = [{"role": "assistant", "content": ""}], {"role": "assistant", "content": None}
    for kind, pieces in parts:
        if key := {"text": "content", "reasoning": "reasoning_content"}.get(kind):
            deltas += [{key: piece} for piece in pieces]
            message[key] = "".join(pieces)
            continue
        index = len(message.setdefault("tool_calls", []))
        call = {"id": f"call_{index}", "type": "function", "function": {"name": kind, "arguments": ""}}
        deltas.append({"tool_calls": [{"index": index, **call}]})
        deltas += [{"tool_calls": [{"index": index, "function": {"arguments": piece}}]} for piece in pieces]
        message["tool_calls"].append(call | {"function": {"name": kind, "arguments": "".join(pieces)}})
    envelope = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1700000000, "model": "m"}
    choices = [{"delta": delta, "finish_reason": None} for delta in deltas] + [{"delta": {}, "finish_reason": finish}]
    body = {"object": "chat.completion", "choices": [{"index": 0, "message": message, "finish_reason": finish}]}
    body["usage"] = {"prompt_tokens": 5, "completion_tokens": 3, "total_tokens": 8}
    events = [envelope | {"choices": [{"index": 0, **choice}]} for choice in choices]
    return {"messages": [{"role": "user", "content": "Hi"}], "tools": declared}, [*events, "done"], envelope | body


def _responses(parts, finish, tools):
    declared = [{"type": "function", "name": name, "parameters": one} for name, one in tools.items()]
    opening = {"id": "resp_1", "object": "response", "created_at": 1700000000, "model": "m", "status": "in_progress"}
    opening |= {"output": [], "tools": [], "tool_choice": "auto", "parallel_tool_calls": True}
    events, items = [{"type": "response.created", "response": opening}], []
    for index, (kind, pieces) in enumerate(parts):
        whole = "".join(pieces)
        item = {"type": "function_call", "call_id": f"call_{index}", "name": kind, "arguments": whole}
        if kind == "text":
            part = {"type": "output_text", "text": whole, "annotations": []}
            item = {"type": "message", "role": "assistant", "content": [part]}
        elif kind == "reasoning":
            item = {"type": "reasoning", "summary": [{"type": "summary_text", "text": whole}]}
        items.append(item | {"id": f"item_{index}", "status": "completed"})
        for event in item_events(index, items[-1]):
            events += [event | {"delta": piece} for piece in pieces] if "delta" in event else [event]
    final = opening | {"status": "incomplete" if finish == "length" else "completed", "output": items}
    final["usage"] = {"input_tokens": 5, "output_tokens": 3, "total_tokens": 8}
    final["incomplete_details"] = {"reason": "max_output_tokens"} if finish == "length" else None
    events.append({"type": f"response.{final['status']}", "response": final})
    return {"input": "Hi", "tools": declared}, [one | {"sequence_number": n} for n, one in enumerate(events)], final


def _messages(parts, finish, tools):
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": "m", "content": []}
    events, blocks = [{"type": "message_start", "message": message | {"usage": {"input_tokens": 5}}}], []
    for index, (kind, pieces) in enumerate(parts):
        whole = "".join(pieces)
        if kind in ("text", "reasoning"):
            key = "text" if kind == "text" else "thinking"
            blocks.append({"type": key, key: whole} | ({"signature": ""} if key == "thinking" else {}))
        else:
            key = "partial_json"
            blocks.append({"type": "tool_use", "id": f"call_{index}", "name": kind, "input": json.loads(whole)})
        start, delta, stop = block_events(index, blocks[-1])
        events += [start, {"type": "ping"}, *(delta | {"delta": delta["delta"] | {key: one}} for one in pieces), stop]
    ending = {"stop_reason": {"stop": "end_turn", "length": "max_tokens", "tool_calls": "tool_use"}[finish]}
    events += [{"type": "message_delta", "delta": ending, "usage": {"output_tokens": 3}}, {"type": "message_stop"}]
    request = {"messages": [{"role": "user", "content": "Hi"}]}
    request["tools"] = [{"name": name, "input_schema": one} for name, one in tools.items()]
    return request, events, message | ending | {"content": blocks, "usage": {"input_tokens": 5, "output_tokens": 3}}


_WRITERS = {"chat": _chat, "responses": _responses, "messages": _messages}
