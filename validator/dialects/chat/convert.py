"""Converts between a Chat stream and the equivalent body."""

from collections.abc import Iterable

from ...protocol import Json, as_object, is_array, is_object, objects_in
from .conversation import REASONING_KEYS

_JOINED = frozenset({"content", *REASONING_KEYS, "refusal", "arguments", "input", "text", "data", "transcript"})


class _Pieces(list[str]):
    """The pieces of a text being assembled. Appending to a string would copy it for each piece."""


class _Calls(dict[str, Json]):
    """The calls being assembled, by their index."""


class Gatherer:
    """Assembles chunks into a body. Call `add` with each chunk, and then `body` once."""

    def __init__(self) -> None:
        self._body: Json = {}
        self._choices: dict[object, Json] = {}

    def add(self, chunk: Json) -> None:
        self._body |= {key: value for key, value in chunk.items() if value is not None}
        for part in objects_in(chunk.get("choices")):
            _merge(self._choices.setdefault(str(part.get("index")), {}), part)

    def body(self) -> Json:
        for choice in self._choices.values():
            _finish(choice)
            if "delta" in choice:
                message = choice["message"] = {"content": None} | as_object(choice.pop("delta"))
                for call in objects_in(message.get("tool_calls")):
                    call.pop("index", None)
        self._body.pop("obfuscation", None)
        return self._body | {"choices": list(self._choices.values())}


def gather(chunks: Iterable[Json], kind: str) -> Json:
    gatherer = Gatherer()
    for chunk in chunks:
        gatherer.add(chunk)
    return gatherer.body() | {"object": kind}


def scatter(body: Json, kind: str, *, usage_chunk: bool, is_for_one: bool = False) -> list[Json]:
    """Split a body into chunks. Each choice gets its own, unless the client asked for one choice (`is_for_one`).

    Such a client reads the first choice of each chunk, and would join the texts of choices that came in turn.
    """
    envelope = {key: value for key, value in body.items() if key not in ("choices", "usage")} | {"object": kind}
    chunks: list[Json] = []
    pairs = [_output_and_finish(choice) for choice in objects_in(body.get("choices"))]
    for group in [pairs] if is_for_one else ([pair] for pair in pairs):
        chunks += (envelope | {"choices": list(parts)} for parts in zip(*group, strict=True))
    if body.get("usage") and chunks:
        if usage_chunk:
            chunks.append(envelope | {"choices": []})
        chunks[-1]["usage"] = body["usage"]
    return chunks


def _output_and_finish(choice: Json) -> tuple[Json, Json]:
    output = {key: value for key, value in choice.items() if key != "message"} | {"finish_reason": None}
    finish = {"index": choice.get("index"), "logprobs": None, "finish_reason": choice.get("finish_reason")}
    if "message" not in choice:
        return output, finish | {"text": ""}
    delta = dict(as_object(choice["message"]))
    if calls := objects_in(delta.get("tool_calls")):
        delta["tool_calls"] = [call | {"index": index} for index, call in enumerate(calls)]
    return output | {"delta": delta}, finish | {"delta": {}}


def _merge(whole: Json, piece: Json) -> None:
    for key, value in piece.items():
        before = whole.get(key)
        if key == "tool_calls" and is_array(value):
            calls = whole[key] = before if isinstance(before, _Calls) else _Calls()
            for entry in objects_in(value):
                _merge(calls.setdefault(str(entry.get("index")), {}), entry)
        elif is_object(value):
            whole[key] = as_object(before)
            _merge(whole[key], value)
        elif is_array(value):
            whole[key] = before if is_array(before) else []
            whole[key] += value
        elif key in _JOINED and isinstance(value, str):
            pieces = whole[key] = before if isinstance(before, _Pieces) else _Pieces()
            pieces.append(value)
        elif value is not None or before is None:
            whole[key] = value


def _finish(whole: Json) -> Json:
    for key, value in whole.items():
        if isinstance(value, _Pieces):
            whole[key] = "".join(value)
        elif isinstance(value, _Calls):
            whole[key] = [_finish(call) for call in value.values()]
        elif is_object(value):
            _finish(value)
    return whole
