"""Rescue mode's editor for Chat. Text and reasoning share a delta, so only extracted calls need a new chunk."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from ...checks import is_cut_short
from ...markup import Scanner
from ...protocol import Event, Json, Spot, as_object, as_text, is_count, objects_in
from ...rescue import Addition, Editor, Passage, Piece, Reader, Track, end, pause, put
from .conversation import reasoning_in

_ENVELOPE = ("id", "object", "created", "model")


@dataclass
class _Choice:
    answer: Passage[Scanner] | None = None
    text: Track | None = None
    calls: dict[str, Track | None] = field(default_factory=dict[str, Track | None])
    has_finished: bool = False


class ChatEditor(Editor):
    def __init__(self, dialect: Reader) -> None:
        super().__init__(dialect)
        self._choices: dict[int, _Choice] = {}
        self._additions: dict[Event, list[tuple[Json, int, Addition]]] = {}

    def _inspect(self, event: Event) -> None:
        for part in objects_in(event.data.get("choices")):
            index = part["index"] if is_count(part.get("index")) else 0
            choice = self._choices.get(index) or self._choices.setdefault(index, _Choice())
            if choice.has_finished:
                continue
            delta = as_object(part.get("delta"))
            if delta.get("content"):
                choice.text = choice.text or Track(self._answer_of(choice))
                self._feed(choice.text, Spot(event, delta, "content"))
            for entry in objects_in(delta.get("tool_calls")) or objects_in([delta.get("function_call")]):
                pause(choice.answer)
                function, key = as_object(entry.get("function", entry)), str(entry.get("index"))
                if key not in choice.calls:
                    choice.calls[key] = self._new_arguments(function.get("name"))
                self._feed(choice.calls[key], Spot(event, function, "arguments"))
            if reason := as_text(part.get("finish_reason")):
                self._end_choice(event, part, index, cut_short=is_cut_short(reason))

    def _answer_of(self, choice: _Choice) -> Passage[Scanner]:
        choice.answer = choice.answer or self._new_answer()
        return choice.answer

    def _end_choice(self, event: Event, part: Json, index: int, *, cut_short: bool) -> None:
        choice = self._choices[index]
        choice.has_finished = True
        for call in choice.calls.values():
            end(call)
        place = sum(other < index for other in self._choices)
        addition = self._finish(self._answer_of(choice), place, event, cut_short=cut_short)
        if any(addition):
            self._additions.setdefault(event, []).append((part, len(choice.calls), addition))

    def _edit(self, event: Event, pieces: list[Piece]) -> Iterator[Event]:
        edited = [piece for piece in pieces if piece.is_edited]
        for (_, holder, key), text, reasoning, _ in edited:
            put(event, holder, key, text or (None if key == "content" else ""))
            if reasoning:
                has_short_key = bool(holder.get("reasoning")) or self._exchange.will_repair("reasoning-field-single")
                whole = reasoning_in(holder) + reasoning
                for name in ("reasoning_content", "reasoning")[: 1 + has_short_key]:
                    put(event, holder, name, whole)
        for part, first, addition in self._additions.pop(event, ()):
            envelope = {key: event.data[key] for key in _ENVELOPE if key in event.data}
            added = {"index": part.get("index"), "delta": self._delta(addition, first), "finish_reason": None}
            yield Event.made(envelope | {"choices": [added]})
            if addition.calls and part["finish_reason"] == "stop":
                is_legacy = self._exchange.request.legacy_functions
                put(event, part, "finish_reason", "function_call" if is_legacy else "tool_calls")
        if not (edited and _says_nothing(event.data)):
            yield event

    def _delta(self, addition: Addition, first: int) -> Json:
        if addition.text:
            return {"content": addition.text}
        functions = [{"name": call.name, "arguments": call.arguments} for call in addition.calls]
        if self._exchange.request.legacy_functions:
            return {"function_call": functions[0]}
        return {
            "tool_calls": [
                {"index": index, "id": call.id, "type": "function", "function": function}
                for index, (call, function) in enumerate(zip(addition.calls, functions, strict=True), first)
            ]
        }


def _says_nothing(chunk: Json) -> bool:
    parts = objects_in(chunk.get("choices"))
    beside = (value for part in parts for key, value in part.items() if key not in ("index", "delta"))
    inside = (value for part in parts for value in as_object(part.get("delta")).values())
    return not (chunk.get("usage") or any(beside) or any(inside))
