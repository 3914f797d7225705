"""The kinds of exchange that agents make, as a request and the events of its reply."""

import json
import random
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from wirelint.proxy.recording import is_stream
from wirelint.validator import End, read_captures
from wirelint.validator.wire import frames_of

_ENVELOPE = {"id": "chatcmpl-" + "0" * 24, "object": "chat.completion.chunk", "created": 1700000000, "model": "m"}
_ENVELOPE |= {"service_tier": "default", "system_fingerprint": "fp_0123456789"}
_WORDS = [" the", " file", " is", ",", " not", " there", ".\n", " `main", "`", " so", " I", " é", ' "a"', " read", ":"]
_CODE = 'def read(path: str) -> list[str]:\n    """Lines, if len(x) < 2."""\n    return [s for s in open(path)]\n'
_PROMPT = 500_000  # Tokens. With fewer, the largest request would rightly be reported as cut.
DONE = b"data: [DONE]\n\n"


@dataclass(frozen=True)
class Exchange:
    request: bytes
    events: list[bytes]
    path: str = "/v1/chat/completions"


def event(data: dict, name: str = "") -> bytes:
    text = json.dumps(data, ensure_ascii=False, separators=(",", ":"))
    return f"{name and f'event: {name}{chr(10)}'}data: {text}\n\n".encode()


def chunk(delta: dict, choice: dict | None = None, **beside: object) -> bytes:
    part = {"index": 0, "delta": delta, "logprobs": None, "finish_reason": None} | (choice or {})
    return event(_ENVELOPE | {"choices": [{key: value for key, value in part.items() if value is not ...}]} | beside)


def opening(index: int = 0) -> bytes:
    return chunk({"role": "assistant", "content": ""}, {"index": index})


def closing(reason: str = "stop", index: int = 0) -> bytes:
    return chunk({}, {"index": index, "finish_reason": reason})


def word(number: int) -> str:
    return _WORDS[number % len(_WORDS)]


def text(number: int) -> bytes:
    return chunk({"content": word(number)}, obfuscation="x" * (number % 7))


def faulty(number: int) -> bytes:
    return chunk({"content": word(number)}, {"finish_reason": ...})


def reasoning(number: int) -> bytes:
    return chunk({"reasoning": word(number), "reasoning_content": word(number)})


def usage(number: int) -> dict:
    return {"prompt_tokens": _PROMPT, "total_tokens": _PROMPT + 1 + number, "completion_tokens": number + 1}


def logprobs(number: int) -> bytes:
    scores = [
        {"token": word(number + rank), "logprob": -(rank + 1) / (number + 3), "bytes": [*word(number + rank).encode()]}
        for rank in range(20)
    ]
    return chunk({"content": word(number)}, {"logprobs": {"content": [scores[0] | {"top_logprobs": scores}]}})


def unknown_field(number: int) -> bytes:
    """A server's own field that changes with each event."""
    return chunk({"content": word(number)}, timings={"predicted_n": number})


def chat(pieces: Iterable[bytes], last: Iterable[bytes] = (), **asked: object) -> Exchange:
    request = {"model": "m", "messages": [{"role": "user", "content": "Count. " * 100}], "stream": True}
    request |= {"stream_options": {"include_usage": True}} | asked
    counts = event(_ENVELOPE | {"choices": [], "usage": usage(200)})
    return Exchange(json.dumps(request).encode(), [opening(), *pieces, *(last or [closing()]), counts, DONE])


def run(make: Callable[[int], bytes], count: int = 200) -> Iterator[bytes]:
    return map(make, range(count))


def functions(count: int) -> list[dict]:
    """About 2 kB each."""
    fields = {f"field_{n}": {"type": "string", "description": "What goes into this field. " * 5} for n in range(8)}
    parameters = {"type": "object", "properties": fields, "required": ["field_0"]}
    return [{"name": f"tool_{n}", "description": "Does a thing. " * 35, "parameters": parameters} for n in range(count)]


def history(size: int, each: int = 4500) -> list[dict]:
    """An agent reads files, and `each` is the size of a call with its result."""
    turns: list[dict] = [{"role": "user", "content": "Find the bug."}]
    for number in range(size // each):
        call = {"id": f"call_{number}", "type": "function", "function": {"name": "tool_1", "arguments": '{"a":"b"}'}}
        turns.append({"role": "assistant", "content": "I will read the next file.", "tool_calls": [call]})
        turns.append({"role": "tool", "tool_call_id": call["id"], "content": f"{number}\n{_CODE * (each // 118 - 2)}"})
    return turns


def with_tools(count: int, pieces: int = 50, **asked: object) -> Exchange:
    return chat(run(text, pieces), tools=[{"type": "function", "function": one} for one in functions(count)], **asked)


def four_choices() -> Exchange:
    pieces = (chunk({"content": word(number)}, {"index": number % 4}) for number in range(200))
    return chat([*map(opening, (1, 2, 3)), *pieces], [closing(index=index) for index in range(4)], n=4)


def running_usage() -> Exchange:
    pieces = run(lambda number: chunk({"content": word(number)}, usage=usage(number)))
    options = {"include_usage": True, "continuous_usage_stats": True}
    return chat(pieces, stream_options=options)


def echoing_responses() -> Exchange:
    """Each of three events repeats 145 kB of the request."""
    asked = {"instructions": _CODE * 240, "tools": [{"type": "function", **one} for one in functions(60)]}
    response = {"id": "resp_1", "object": "response", "created_at": 1700000000, "model": "m", "output": [], **asked}
    response |= {"status": "in_progress", "tool_choice": "auto", "parallel_tool_calls": True}
    address = {"item_id": "msg_1", "output_index": 0, "content_index": 0}
    part = {"type": "output_text", "text": "".join(map(word, range(50))), "annotations": []}
    item = {"id": "msg_1", "type": "message", "role": "assistant", "status": "completed", "content": [part]}
    counts = {"input_tokens": _PROMPT, "output_tokens": 50, "total_tokens": _PROMPT + 50}
    steps = [
        *((step, {"response": response}) for step in ("created", "in_progress")),
        ("output_item.added", {"output_index": 0, "item": item | {"status": "in_progress", "content": []}}),
        ("content_part.added", address | {"part": part | {"text": ""}}),
        *(("output_text.delta", address | {"delta": word(number), "logprobs": []}) for number in range(50)),
        ("output_text.done", address | {"text": part["text"], "logprobs": []}),
        ("content_part.done", address | {"part": part}),
        ("output_item.done", {"output_index": 0, "item": item}),
        ("completed", {"response": response | {"status": "completed", "output": [item], "usage": counts}}),
    ]
    events = [
        event({"type": f"response.{step}", "sequence_number": number} | fields, f"response.{step}")
        for number, (step, fields) in enumerate(steps)
    ]
    request = json.dumps({"model": "m", "input": "Hi", "stream": True} | asked)
    return Exchange(request.encode(), events, "/v1/responses")


def heavy_bodies() -> dict[str, Exchange]:
    """Replies that take long to check."""

    def calling(*arguments: object, **beside: object) -> Exchange:
        calls = [
            {"id": f"call_{n}", "type": "function", "function": {"name": "tool_1", "arguments": json.dumps(one)}}
            for n, one in enumerate(arguments)
        ]
        choice = {"index": 0, "message": {"role": "assistant", "tool_calls": calls}, "finish_reason": "tool_calls"}
        body = _ENVELOPE | {"object": "chat.completion", "choices": [choice], "usage": usage(200)} | beside
        return Exchange(with_tools(2, stream=False).request, [json.dumps(body).encode()])

    return {
        "An argument of 3 MB of code": calling({"field_0": _CODE * 28_000}),
        "An argument of 3 MB of small objects": calling({"field_0": "a", "rows": [{"k": 1}] * 300_000}),
        "4,000 calls": calling(*({"field_0": str(n)} for n in range(4000))),
        "10,000 calls": calling(*({"field_0": str(n)} for n in range(10_000))),
        "12 MB of small values": calling({"field_0": "a"}, extra=[[]] * 3_000_000),
        "60 MB of small values": calling({"field_0": "a"}, extra=[[]] * 15_000_000),
    }


def recorded(file: Path, count: int) -> list[Exchange]:
    """A fixed sample of the file's whole streams."""
    streams = [
        Exchange(json.dumps(one.request.body).encode(), [frame.raw for frame in frames_of(one.response.body)], path)
        for one in read_captures(file.read_bytes())
        if is_stream(one.response) and one.response.end is End.CLEAN and one.request.body
        if (path := one.request.path.partition("?")[0])
    ]
    return random.Random(0).sample(streams, min(count, len(streams)))
