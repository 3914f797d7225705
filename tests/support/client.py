"""A strict client, written apart from the validator so that it can judge what the validator delivers."""

import json
import re
from dataclasses import dataclass, field

import jsonschema

from wirelint.validator import Capture, End
from wirelint.validator.checks.schema import protocol_schema


@dataclass
class Said:
    """One choice. A call is its name and its arguments' text."""

    text: str = ""
    reasoning: str = ""
    calls: list[list[str]] = field(default_factory=list)
    finish: str | None = None


class ApiError(Exception):
    pass


_VALIDATORS = {}


def conforms(data, schema: str):
    """The slow, independent validator is the oracle for the fast one."""
    if schema not in _VALIDATORS:
        _VALIDATORS[schema] = jsonschema.Draft202012Validator(protocol_schema(schema))
    _VALIDATORS[schema].validate(data)


def sse_events(body: bytes) -> list[tuple[str | None, str]]:
    events, name, data = [], None, []
    for line in re.split(r"\r\n|\r|\n", body.decode())[:-1]:
        key, _, value = line.partition(":")
        if not line:
            events += [(name, "\n".join(data))] if data else []
            name, data = None, []
        elif key == "data":
            data.append(value.removeprefix(" "))
        elif key == "event":
            name = value.strip()
    return events


def strict_json(text):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return json.loads(text, parse_constant=refuse)


def receive(capture: Capture) -> list[Said]:
    """Raises ApiError for a reply that fails properly, and AssertionError for one that breaks the protocol."""
    response = capture.response
    if response.status != 200:
        raise ApiError(strict_json(response.body)["error"]["message"])
    read_body, read_stream = READERS[capture.dialect]
    if not capture.request.body.get("stream"):
        assert (response.end, response.headers["content-type"]) == (End.CLEAN, "application/json")
        return read_body(strict_json(response.body))
    assert response.headers["content-type"] == "text/event-stream"
    events = [(name, data if data == "[DONE]" else strict_json(data)) for name, data in sse_events(response.body)]
    if events[-1][1] != "[DONE]" and events[-1][1].get("type") == "response.failed":
        assert response.end is End.CLEAN and events[-1][1]["response"]["error"]["message"]
        raise ApiError(events[-2][1]["error"]["message"])
    if events[-1][1] != "[DONE]" and "error" in events[-1][1]:
        assert response.end is End.CUT
        raise ApiError(events[-1][1]["error"]["message"])
    assert response.end is End.CLEAN
    return read_stream(events)


def _chat_body(body) -> list[Said]:
    conforms(body, "chat#body")
    choices = []
    for index, choice in enumerate(body["choices"]):
        message = choice["message"]
        calls = message.get("tool_calls") or []
        assert choice["index"] == index
        assert len({call["id"] for call in calls if call["type"] == "function"}) == len(calls)
        said = [[call["function"]["name"], call["function"]["arguments"]] for call in calls]
        choices.append(
            Said(message.get("content") or "", message.get("reasoning_content", ""), said, choice["finish_reason"])
        )
    return choices


def _chat_stream(events) -> list[Said]:
    *chunks, done = [data for _, data in events]
    assert done == "[DONE]"
    assert len({(chunk["id"], chunk["created"], chunk["model"]) for chunk in chunks}) == 1
    assert sum(bool(chunk.get("usage")) for chunk in chunks) <= 1
    choices, ids = {}, set()
    for chunk in chunks:
        conforms(chunk, "chat#chunk")
        for part in chunk["choices"]:
            delta = part["delta"]
            assert (delta.get("role") == "assistant") == (part["index"] not in choices)
            said = choices.setdefault(part["index"], Said())
            assert said.finish is None or not (part["finish_reason"] or any(delta.values()))
            said.finish = said.finish or part["finish_reason"]
            said.text += delta.get("content") or ""
            said.reasoning += delta.get("reasoning_content") or ""
            for entry in delta.get("tool_calls") or []:
                if entry["index"] == len(said.calls):
                    assert entry["type"] == "function"
                    assert (part["index"], entry["id"]) not in ids
                    ids.add((part["index"], entry["id"]))
                    said.calls.append([entry["function"]["name"], ""])
                else:
                    assert not entry.get("id")
                    assert not entry["function"].get("name")
                said.calls[entry["index"]][1] += entry["function"].get("arguments") or ""
    assert all(said.finish for said in choices.values())
    return [choices[index] for index in range(len(choices))]


def _completions_body(body) -> list[Said]:
    conforms(body, "completions#body")
    return [Said(choice["text"], finish=choice["finish_reason"]) for choice in body["choices"]]


def _completions_stream(events) -> list[Said]:
    *chunks, done = [data for _, data in events]
    assert done == "[DONE]"
    assert len({(chunk["id"], chunk["created"], chunk["model"]) for chunk in chunks}) == 1
    choices = {}
    for chunk in chunks:
        conforms(chunk, "completions#chunk")
        for part in chunk["choices"]:
            said = choices.setdefault(part["index"], Said())
            assert said.finish is None or not (part["finish_reason"] or part["text"])
            said.finish = said.finish or part["finish_reason"]
            said.text += part["text"]
    return [choices[index] for index in range(len(choices))]


def _response_body(response) -> list[Said]:
    conforms(response, "responses#response")
    said = Said()
    for item in response["output"]:
        text = "".join(part["text"] for part in item.get("content") or item.get("summary", ()))
        said.text += text * (item["type"] == "message")
        said.reasoning += text * (item["type"] == "reasoning")
        said.calls += [[item["name"], item["arguments"]]] if item.get("call_id") else []
    said.finish = {"incomplete": "length", "completed": "tool_calls" if said.calls else "stop"}[response["status"]]
    return [said]


def _response_stream(events) -> list[Said]:
    assert [(name, data["sequence_number"]) for name, data in events] == [
        (d["type"], n) for n, (_, d) in enumerate(events)
    ]
    first, *middle, last = [data for _, data in events]
    assert (first["type"], first["response"]["output"]) == ("response.created", [])
    assert (last["type"], last["response"]["id"]) == (f"response.{last['response']['status']}", first["response"]["id"])
    items, texts, steps = [], [], []
    for event in (event for event in middle if "response" not in event):
        step = ".".join(event["type"].split("_")[-1].split(".")[-2:])
        if step == "item.added":
            assert event["output_index"] == len(items)
            items.append(event["item"]), texts.append(""), steps.append([])
        index = event["output_index"]
        assert event.get("item_id", event.get("item", {}).get("id")) == items[index]["id"]
        assert event.get("content_index", 0) == event.get("summary_index", 0) == 0
        texts[index] += event.get("delta", "")
        steps[index] += [] if "delta" in event else [step]
        if step == "item.done":
            items[index] = event["item"]
    for item, text, seen in zip(items, texts, steps, strict=True):
        inner = ["arguments.done"] if "arguments" in item else ["part.added", "text.done", "part.done"]
        assert seen == ["item.added", *inner, "item.done"]
        assert text == item.get("arguments", "".join(p["text"] for p in item.get("content") or item.get("summary", ())))
    (said,) = _response_body(last["response"])
    assert _response_body(last["response"] | {"output": items}) == [said]
    return [said]


_FINISHES = {"end_turn": "stop", "max_tokens": "length", "tool_use": "tool_calls"}


def _message_body(message) -> list[Said]:
    conforms(message, "messages#message")
    said = Said(finish=_FINISHES[message["stop_reason"]])
    for block in message["content"]:
        said.text += block.get("text", "")
        said.reasoning += block.get("thinking", "")
        if block["type"] == "tool_use":
            text = block.get("json") or json.dumps(block["input"], ensure_ascii=False, separators=(",", ":"))
            said.calls.append([block["name"], text])
    return [said]


def _message_stream(events) -> list[Said]:
    assert all(name == data["type"] for name, data in events)
    is_progress = [name == "ping" or data.get("delta", {}).get("stop_reason", "") is None for name, data in events]
    start, *middle, ending, stop = [data for (_, data), skips in zip(events, is_progress, strict=True) if not skips]
    assert [start["type"], ending["type"], stop["type"]] == ["message_start", "message_delta", "message_stop"]
    blocks, is_open = [], False
    for event in middle:
        assert is_open == (event["type"] != "content_block_start")
        blocks += [] if is_open else [event["content_block"]]
        assert event["index"] == len(blocks) - 1
        is_open = event["type"] != "content_block_stop"
        delta = event.get("delta", {})
        for key in delta.keys() & {"text", "thinking"}:
            blocks[-1][key] += delta[key]
        if "partial_json" in delta:
            assert blocks[-1]["type"] == "tool_use"
            blocks[-1]["json"] = blocks[-1].get("json", "") + delta["partial_json"]
    assert not is_open or (blocks[-1]["type"], ending["delta"]["stop_reason"]) == ("tool_use", "max_tokens")
    return _message_body(start["message"] | ending["delta"] | {"content": blocks})


READERS = {
    "chat": (_chat_body, _chat_stream),
    "completions": (_completions_body, _completions_stream),
    "responses": (_response_body, _response_stream),
    "messages": (_message_body, _message_stream),
}
