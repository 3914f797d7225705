"""The scenarios that check the prompt that reached the model ("hearing"), loaded from specs/hearing.yaml."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, Literal

import msgspec

from ... import specs
from ...validator.dialects import Spec
from ...validator.protocol import Conversation, Json, Part, Tool, Turn, is_array, is_object


@dataclass(frozen=True)
class Hearing:
    """A prompt scenario: the conversation to send, and what to look for in the prompt.

    The keys of `texts`, `words` and `order` name parts of the request.
    """

    summary: str
    conversation: str | tuple[str, ...]
    texts: Mapping[str, str] = field(default_factory=dict[str, str])
    """Texts that must be in the prompt exactly as, and no more often than, the template writes them."""
    words: Mapping[str, str] = field(default_factory=dict[str, str])
    """Words that only need to be in the prompt."""
    order: Mapping[str, Sequence[Sequence[str]]] = field(default_factory=dict[str, Sequence[Sequence[str]]])
    check: Literal["start", "layout", "same-template", "empty", "thinking", "prefill"] | None = None
    thinking: bool | None = None
    switches: Mapping[str, Sequence[Json]] = field(default_factory=dict[str, Sequence[Json]])
    """For each dialect, the fields that set `thinking`."""
    counted: bool = False
    """Whether token counts can check it on an ordinary model. That needs texts which every template keeps."""
    dialects: tuple[str, ...] = ()
    quick: bool = False

    @property
    def conversations(self) -> list[Json]:
        names = [self.conversation] if isinstance(self.conversation, str) else self.conversation
        return [_document()["conversations"][name] for name in names]

    @property
    def scripts(self) -> tuple[str, ...]:
        """The scripts whose replies are fetched from the server and sent back as history."""
        return tuple(turn["own"] for one in self.conversations for turn in one["turns"] if "own" in turn)


@cache
def hearings() -> dict[str, Hearing]:
    return msgspec.convert(_document()["scenarios"], dict[str, Hearing])


def conversation_of(
    entry: Json, spec: Spec, own: Conversation | None = None, edit: Callable[[str], str] = str
) -> Conversation:
    """Build a conversation from its entry in hearing.yaml.

    `own` is a real exchange with the server, which replaces the turn that names a script. `edit` is applied to each
    text.
    """
    turns: list[Turn] = []
    for said in _edited(entry["turns"], edit):
        turns += own.turns if own and "own" in said else [_turn(said)]
    listed = _edited(entry.get("tools", []), edit)
    tools = own.tools if own else [Tool(one["name"], one["parameters"], one["description"]) for one in listed]
    # Like a real client, put the first system prompt (on Messages, all leading ones) in the instructions field.
    first = [turn for at, turn in enumerate(turns) if all(one.role == "system" for one in turns[: at + 1])]
    if spec.instructions_key and first and (spec.takes_instructions_in_parts or not first[0].in_parts):
        first = first if spec.takes_instructions_in_parts else first[:1]
        parts = [part for turn in first for part in turn.parts]
        return Conversation(turns[len(first) :], replace(first[0], parts=parts, in_parts=len(parts) > 1), tools)
    return Conversation(turns, None, tools)


def _turn(said: Json) -> Turn:
    if "results" in said:
        results = [_result(f"call{n:05}", content) for n, content in enumerate(said["results"])]
        return Turn("tool", results)
    role = next((key for key in said if key != "calls"), "assistant")
    content: Any = said.get(role, [])
    parts = [Part("text", text) for text in ([content] if isinstance(content, str) else content)]
    calls = [
        Part.call(f"call{n:05}", one["name"], json.dumps(one["arguments"], ensure_ascii=False))
        for n, one in enumerate(said.get("calls", ()))
    ]
    return Turn(role, parts + calls, in_parts=len(parts) > 1)


def _result(call_id: str, content: str | list[str]) -> Part:
    if isinstance(content, str):
        return Part("result", content, call_id)
    return Part("result", "", call_id, content=[Part("text", text) for text in content])


def _edited(value: object, edit: Callable[[str], str]) -> Any:
    """A copy of a JSON value, with `edit` applied to each string but the keys."""
    if is_object(value):
        return {key: _edited(item, edit) for key, item in value.items()}
    if is_array(value):
        return [_edited(item, edit) for item in value]
    return edit(value) if isinstance(value, str) else value


@cache
def _document() -> Json:
    return specs.load("hearing.yaml")
