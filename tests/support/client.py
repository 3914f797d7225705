"""A strict client, written apart from the validator so that it can judge what the validator delivers."""

import json
import re
from dataclasses import dataclass, field

import jsonschema

from wirelint.validator import Capture, End
from wirelint.validator.common.schema import protocol_schema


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


READERS = {"chat": (_chat_body, _chat_stream)}
