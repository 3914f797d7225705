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


SCRIPTS = {"chat": chat()}
