"""Hypothesis strategies for sound replies, as OpenAI would write them."""

import json
from dataclasses import dataclass
from itertools import pairwise

from hypothesis import strategies as st

from wirelint.validator import Capture, Request
from wirelint.validator.faults import Wire
from wirelint.validator.faults.wire import DONE_FRAME

from .client import Said

# "get" is a tool and the start of another; nested "a" keys give arguments that look cumulative.
TOOLS = {"get": ["a"], "get_weather": ["a"], "ping": []}
UNKNOWN = {"x_vendor": {"kept": [1, "é"]}}

_texts = st.text(st.sampled_from('ab é☃😀"\\\n{}:'), min_size=1, max_size=12)
_values = st.recursive(st.integers(0, 99) | _texts, lambda inner: st.fixed_dictionaries({"a": inner}), max_leaves=3)


@dataclass
class Script:
    """A sound reply, and what it says."""

    wire: Wire
    choices: list[Said]

    @property
    def capture(self) -> Capture:
        wire = self.wire
        return Capture("script", Request(body=wire.request), wire.to_response(), wire.dialect)


@st.composite
def pieces(draw, text: str) -> list[str]:
    cuts = sorted(draw(st.sets(st.integers(0, len(text)), max_size=5)) | {0, len(text)})
    return [text[start:end] for start, end in pairwise(cuts)]


@st.composite
def choices(draw, *, with_tools=True) -> Said:
    said = Said(draw(st.just("") | _texts), draw(st.just("") | _texts) if with_tools else "")
    for name in draw(st.lists(st.sampled_from(list(TOOLS)), max_size=3)) if with_tools else ():
        arguments = {key: draw(_values) for key in TOOLS[name]}
        said.calls.append([name, json.dumps(arguments, ensure_ascii=False, separators=(",", ":"))])
    said.text += "" if said.text.strip() or said.calls else "a"
    said.finish = "tool_calls" if said.calls else "stop"
    if draw(st.integers(0, 3)) == 0:
        said.finish = "length"
        if said.calls:
            said.calls[-1][1] = said.calls[-1][1][: draw(st.integers(1, len(said.calls[-1][1])))]
    return said


def parameters(name: str) -> dict:
    return {"type": "object", "required": TOOLS[name]}


@st.composite
def chat(draw) -> Script:
    said = draw(st.lists(choices(), min_size=1, max_size=draw(st.sampled_from([1, 1, 3]))))
    tools = [{"type": "function", "function": {"name": name, "parameters": parameters(name)}} for name in TOOLS]
    request = {"model": "m", "n": len(said), "tools": tools, "stream": draw(st.integers(0, 4)) > 0}
    if len(said) == 1:
        request["max_tokens"] = 50 if said[0].finish == "length" else 60
    usage = {"prompt_tokens": 5, "completion_tokens": 50, "total_tokens": 55}
    envelope = {"id": "chatcmpl-1", "object": "chat.completion", "created": 1700000000, "model": "m", **UNKNOWN}
    if not request["stream"]:
        parts = [{"index": n, "message": _message(one), "finish_reason": one.finish} for n, one in enumerate(said)]
        return Script(Wire("chat", request, [envelope | {"choices": parts, "usage": usage}], is_stream=False), said)

    envelope["object"] = "chat.completion.chunk"
    queues = [
        [{"index": n, "delta": delta, "finish_reason": None} for delta in draw(_deltas(one))]
        + [{"index": n, "delta": {}, "finish_reason": one.finish}]
        for n, one in enumerate(said)
    ]
    order = draw(st.permutations([n for n, queue in enumerate(queues) for _ in queue]))
    events = [envelope | {"choices": [queues[n].pop(0)]} for n in order]
    if draw(st.booleans()):
        events = [event | {"obfuscation": "x" * (number % 3)} for number, event in enumerate(events)]
    if draw(st.booleans()):
        request["stream_options"] = {"include_usage": True}
        events.append(envelope | {"choices": [], "usage": usage})
    return Script(Wire("chat", request, [*events, DONE_FRAME]), said)


def _call(number: int, name: str, arguments: str) -> dict:
    return {"id": f"call_{number}", "type": "function", "function": {"name": name, "arguments": arguments}}


def _message(said: Said) -> dict:
    message = {"role": "assistant", "content": said.text, "reasoning_content": said.reasoning}
    calls = [_call(number, *call) for number, call in enumerate(said.calls)]
    return message | {"tool_calls": calls} if calls else message


@st.composite
def _deltas(draw, said: Said) -> list[dict]:
    deltas = [{"role": "assistant", "content": ""}]
    deltas += [{"reasoning_content": piece} for piece in draw(pieces(said.reasoning))]
    deltas += [{"content": piece} for piece in draw(pieces(said.text))]
    for index, (name, arguments) in enumerate(said.calls):
        deltas.append({"tool_calls": [{"index": index, **_call(index, name, "")}]})
        for piece in draw(pieces(arguments)):
            deltas.append({"tool_calls": [{"index": index, "function": {"arguments": piece}}]})
    return deltas


@st.composite
def completions(draw) -> Script:
    said = draw(st.lists(choices(with_tools=False), min_size=1, max_size=2))
    request = {"model": "m", "prompt": "Hi", "n": len(said), "stream": draw(st.integers(0, 4)) > 0}
    usage = {"prompt_tokens": 5, "completion_tokens": 50, "total_tokens": 55}
    envelope = {"id": "cmpl-1", "object": "text_completion", "created": 1700000000, "model": "m", **UNKNOWN}
    if not request["stream"]:
        parts = [{"index": n, "text": one.text, "finish_reason": one.finish} for n, one in enumerate(said)]
        return Script(Wire("completions", request, [envelope | {"choices": parts, "usage": usage}], False), said)
    events = []
    for n, one in enumerate(said):
        *texts, last = ["", *draw(pieces(one.text)), *[""] * draw(st.integers(not one.text, 1))]
        events += [envelope | {"choices": [{"index": n, "text": text, "finish_reason": None}]} for text in texts]
        events.append(envelope | {"choices": [{"index": n, "text": last, "finish_reason": one.finish}]})
    if draw(st.booleans()):
        request["stream_options"] = {"include_usage": True}
        events.append(envelope | {"choices": [], "usage": usage})
    return Script(Wire("completions", request, [*events, DONE_FRAME]), said)


@st.composite
def responses(draw) -> Script:
    said = draw(choices())
    tools = [{"type": "function", "name": name, "parameters": parameters(name)} for name in TOOLS]
    request = {"model": "m", "tools": tools, "stream": draw(st.integers(0, 4)) > 0}
    request["max_output_tokens"] = 50 if said.finish == "length" else 60
    runs = []  # Each item, with the prefix of its text's events, that text's key and its list.
    if said.reasoning:
        summary = [{"type": "summary_text", "text": said.reasoning}]
        runs.append(({"type": "reasoning", "summary": summary}, "reasoning_summary_text", "summary"))
    if said.text:
        content = [{"type": "output_text", "text": said.text, "annotations": [], "logprobs": []}]
        runs.append(({"type": "message", "role": "assistant", "content": content}, "output_text", "content"))
    for number, (name, arguments) in enumerate(said.calls):
        call = {"type": "function_call", "call_id": f"call_{number}", "name": name, "arguments": arguments}
        runs.append((call, "function_call_arguments", None))
    status = "incomplete" if said.finish == "length" else "completed"
    opening = {"id": "resp_1", "object": "response", "created_at": 1700000000, "model": "m", **UNKNOWN}
    opening |= {
        "status": "in_progress",
        "output": [],
        "tools": tools,
        "tool_choice": "auto",
        "parallel_tool_calls": True,
    }
    events = [{"type": f"response.{step}", "response": opening} for step in ("created", "in_progress")]
    for index, (item, prefix, key) in enumerate(runs):
        item |= {"id": f"item_{index}", "status": status if index == len(runs) - 1 else "completed"}
        events += draw(_item_events(index, item, prefix, key))
    final = opening | {"status": status, "output": [item for item, *_ in runs]}
    final["usage"] = {"input_tokens": 5, "output_tokens": 50, "total_tokens": 55}
    final["incomplete_details"] = {"reason": "max_output_tokens"} if status == "incomplete" else None
    if not request["stream"]:
        return Script(Wire("responses", request, [final], is_stream=False), [said])
    events.append({"type": f"response.{status}", "response": final})
    numbered = [json.loads(json.dumps(event | {"sequence_number": n})) for n, event in enumerate(events)]
    return Script(Wire("responses", request, numbered), [said])


@st.composite
def _item_events(draw, index: int, item: dict, prefix: str, key: str | None) -> list[dict]:
    address = {"item_id": item["id"], "output_index": index} | ({f"{key}_index": 0} if key else {})
    text_key, holder = ("text", item[key][0]) if key else ("arguments", item)
    inner = [{"type": f"response.{prefix}.delta", "delta": piece} for piece in draw(pieces(holder[text_key]))]
    inner.append({"type": f"response.{prefix}.done", text_key: holder[text_key]})
    if key:
        part = "response.content_part" if key == "content" else "response.reasoning_summary_part"
        inner = [
            {"type": f"{part}.added", "part": holder | {"text": ""}},
            *inner,
            {"type": f"{part}.done", "part": holder},
        ]
    empty = item | {"status": "in_progress"} | ({key: []} if key else {"arguments": ""})
    return [
        {"type": "response.output_item.added", "output_index": index, "item": empty},
        *(event | address for event in inner),
        {"type": "response.output_item.done", "output_index": index, "item": item},
    ]


@st.composite
def messages(draw) -> Script:
    said, is_stream = draw(choices()), draw(st.integers(0, 4)) > 0
    if not is_stream and said.finish == "length":
        said.calls = said.calls[:-1]  # A body cannot hold half an input.
    tools = [{"name": name, "input_schema": parameters(name)} for name in TOOLS]
    request = {"model": "m", "tools": tools, "stream": is_stream, "max_tokens": 50 if said.finish == "length" else 60}
    runs = []  # Each block as it opens, with its delta's type, key and text.
    if said.reasoning:
        runs.append(
            ({"type": "thinking", "thinking": "", "signature": ""}, "thinking_delta", "thinking", said.reasoning)
        )
    if said.text:
        runs.append(({"type": "text", "text": ""}, "text_delta", "text", said.text))
    for number, (name, arguments) in enumerate(said.calls):
        block = {"type": "tool_use", "id": f"call_{number}", "name": name, "input": {}}
        runs.append((block, "input_json_delta", "partial_json", arguments))
    reason = {"stop": "end_turn", "length": "max_tokens", "tool_calls": "tool_use"}[said.finish]
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": "m", "content": [], **UNKNOWN}
    if not is_stream:
        for block, _, key, text in runs:
            whole = {"input": json.loads(text)} if "input" in block else {key: text}
            message["content"].append(block | whole | ({"signature": "c2ln"} if "signature" in block else {}))
        message |= {"stop_reason": reason, "usage": {"input_tokens": 5, "output_tokens": 50}}
        return Script(Wire("messages", request, [message], is_stream=False), [said])
    events = [{"type": "message_start", "message": message | {"usage": {"input_tokens": 5, "output_tokens": 1}}}]
    for index, (block, kind, key, text) in enumerate(runs):
        deltas = [{"type": kind, key: piece} for piece in draw(pieces(text))]
        deltas += [{"type": "signature_delta", "signature": "c2ln"}] if "signature" in block else []
        events += [{"type": "content_block_start", "index": index, "content_block": block}, {"type": "ping"}]
        events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
        events.append({"type": "content_block_stop", "index": index})
    ending = {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": 50}, **UNKNOWN}
    return Script(Wire("messages", request, [*events, ending, {"type": "message_stop"}]), [said])


SCRIPTS = {"chat": chat(), "completions": completions(), "responses": responses(), "messages": messages()}
