"""A reply as the server sent it: its events joined as a client would join them, with nothing mended.

The validator's own `Reply` will not do for this, since each of its checks reads what the earlier ones have mended.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

from ..proxy.recording import frames_of, is_stream
from ..validator import Capture
from ..validator.captures import dialect_of
from ..validator.dialects import DIALECTS, gather, gather_message
from ..validator.protocol import DONE, Json, as_object, as_text, encode, is_array, is_object, objects_in, parse
from ..validator.wire import BOM, unglue

_CHAT_KEYS = {
    "reasoning_content": "reasoning",
    "reasoning": "reasoning",
    "content": "text",
    "text": "text",
    "refusal": "refusal",
}
_PROSE = {"text": "text", "output_text": "text", "refusal": "refusal", "thinking": "reasoning"}


@dataclass(frozen=True)
class Part:
    """`kind` is reasoning, text, refusal, call, finish, error, or the server's own word for something else."""

    kind: str
    text: str
    name: str = ""
    id: str = ""


@dataclass
class SentReply:
    """`sections` are its choices, by their titles. A reply with only one has the title ""."""

    sections: dict[str, list[Part]] = field(default_factory=dict[str, list[Part]])
    usage: dict[str, str] = field(default_factory=dict[str, str])
    unreadable: int = 0
    """How many events are left out, because they are not JSON objects."""

    @property
    def text(self) -> str:
        return " ".join(f"{part.name} {part.text}" for parts in self.sections.values() for part in parts)

    @property
    def meaning(self) -> list[object]:
        """What twins must have in common. Only the first choice is compared, since later ones may be sampled."""
        return _meaning(next(iter(self.sections.values()), list[Part]()))


def sent_reply(capture: Capture) -> SentReply | None:
    """None if the exchange is in no dialect, or its body holds no JSON object."""
    response, dialect = capture.response, dialect_of(capture) or ""
    if dialect not in DIALECTS:
        return None
    body, is_streamed = response.body.removeprefix(BOM), is_stream(response)
    pieces = [data for frame in frames_of(body) if frame.data for data in unglue(frame.data)] if is_streamed else [body]
    values = [parse(piece) for piece in pieces if piece.strip() != DONE]
    if not (events := objects_in(values)):
        return None
    read = {"responses": _read_responses, "messages": _read_messages}.get(dialect, _read_choices)
    try:
        sections, whole = read(events, is_streamed)
        if errors := [Part("error", _shown(error)) for error in map(_error_in, events) if error]:
            sections.setdefault("", []).extend(errors)
        return SentReply(sections, dict(_counts(as_object(whole.get("usage")))), len(values) - len(events))
    except RecursionError:
        return None


_Read = tuple[dict[str, list[Part]], Json]


def _read_choices(events: list[Json], is_streamed: bool) -> _Read:
    body = gather(events, "") if is_streamed else events[0]
    choices = objects_in(body.get("choices"))
    titles = [f"Choice {number}" for number in range(len(choices))] if choices[1:] else [""]
    return {title: list(_in_choice(choice)) for title, choice in zip(titles, choices, strict=False)}, body


def _in_choice(choice: Json) -> Iterator[Part]:
    message = as_object(choice.get("message")) or choice
    yield from dict.fromkeys(Part(kind, _shown(message[key])) for key, kind in _CHAT_KEYS.items() if message.get(key))
    for call in [*objects_in(message.get("tool_calls")), *objects_in([message.get("function_call")])]:
        yield _call(call | as_object(call.get("function") or call.get("custom")))
    yield Part("finish", _shown(choice.get("finish_reason")))


def _read_messages(events: list[Json], is_streamed: bool) -> _Read:
    body = gather_message(_in_blocks(events)) if is_streamed else events[0]
    parts = [part for block in objects_in(body.get("content")) for part in _in_item(block)]
    return {"": [*parts, Part("finish", _shown(body.get("stop_reason")))]} if "content" in body else {}, body


def _in_blocks(events: list[Json]) -> Iterator[Json]:
    """`gather` expects sound events. It would lose a block that has no start, a reused index or an unfinished end."""
    numbers: dict[str, int] = {}
    for number, event in enumerate(events):
        kind, index = event.get("type"), str(event.get("index"))
        if kind == "content_block_start" or (kind == "content_block_delta" and index not in numbers):
            numbers[index] = number
            yield {"type": "content_block_start", "index": number, "content_block": event.get("content_block")}
        if kind not in ("content_block_start", "content_block_stop"):
            yield event | {"index": numbers.get(index)}


def _read_responses(events: list[Json], is_streamed: bool) -> _Read:
    """A stream says all of its output twice, in deltas and in its last event, and the two need not agree."""
    bodies = objects_in([event.get("response") for event in events]) if is_streamed else events
    body = bodies[-1] if bodies else Json()
    output = [part for item in objects_in(body.get("output")) for part in _in_item(item)]
    reason = as_object(body.get("incomplete_details")).get("reason")
    finish = Part("finish", _shown(body.get("status")) + (f": {_shown(reason)}" if reason else ""))
    deltas = _in_deltas(events)
    if not deltas or _meaning(deltas) == _meaning(output):
        return {"": [*output, finish]} if "output" in body else {}, body
    return {"": [*deltas, finish]} | ({"The last event says otherwise": output} if output else {}), body


def _in_deltas(events: list[Json]) -> list[Part]:
    items: dict[str, Json] = {}
    pieces: dict[tuple[str, str], list[str]] = {}
    for event in events:
        index = str(event.get("output_index"))
        items.setdefault(index, {}).update(as_object(event.get("item")))
        if isinstance(event.get("delta"), str) and (summary := DIALECTS["responses"].summarise(event)):
            kind = "refusal" if "refusal" in as_text(event.get("type")) else summary.kind
            pieces.setdefault((index, kind), []).append(summary.text)
    return [
        _call(items[index] | {"arguments": "".join(texts)}) if kind == "call" else Part(kind, "".join(texts))
        for (index, kind), texts in pieces.items()
    ]


def _in_item(item: Json) -> Iterator[Part]:
    """A block of Messages, or an output item of Responses."""
    kind = as_text(item.get("type"))
    if kind == "message":
        yield from (part for inner in objects_in(item.get("content")) for part in _in_item(inner))
    elif kind == "reasoning":
        for key in ("content", "summary"):
            if text := "".join(_shown(inner.get("text")) for inner in objects_in(item.get(key))):
                yield Part("reasoning", text)
    elif "name" in item or "partial_json" in item:
        yield _call(item)
    elif kind in _PROSE or not kind:
        yield from (Part(_PROSE[key], _shown(item[key])) for key in _PROSE if item.get(key))
    else:
        yield Part(kind, _shown(item))


def _call(call: Json) -> Part:
    arguments = next((call[key] for key in ("partial_json", "arguments", "input") if key in call), None)
    return Part("call", _shown(arguments), _shown(call.get("name")), _shown(call.get("call_id") or call.get("id")))


def _error_in(event: Json) -> object:
    error = event.get("error") or as_object(event.get("response")).get("error")
    error = error or (event if "error" in (event.get("type"), event.get("object")) else event.get("detail"))
    return as_object(error).get("message") or error


def _counts(usage: Json) -> Iterator[tuple[str, str]]:
    for key, value in usage.items():
        if is_object(value):
            yield from ((f"{key}.{inner}", count) for inner, count in _counts(value))
        elif value is not None and not is_array(value):
            yield key, _shown(value)


def _meaning(parts: list[Part]) -> list[object]:
    """Without ids, white space at the edges, and the way that a call's JSON is written."""
    return [
        (part.kind, part.name, (part.kind == "call" and parse(part.text or "{}")) or part.text.strip() or "{}")
        for part in parts
        if part.text.strip() or part.name
    ]


def _shown(value: object) -> str:
    return value if isinstance(value, str) else "" if value is None else encode(value).decode()
