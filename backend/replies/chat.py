"""A reply from /v1/chat/completions."""

from collections import Counter
from collections.abc import Iterable

from ..conversation import Json
from ..events import Arguments, CallStart, Content, Event, Finish, Logprob, Reasoning
from ..generation import Job
from ..requests import ChatRequest
from .choices import ChoicesWriter
from .writer import logprob_entry, new_id


class ChatWriter(ChoicesWriter):
    ID_PREFIX = "chatcmpl-"
    BODY_OBJECT = "chat.completion"
    CHUNK_OBJECT = "chat.completion.chunk"

    def __init__(self, model: str, request: ChatRequest, jobs: list[Job]) -> None:
        super().__init__(model, jobs, streams_usage=request.streams_usage)
        self._calls: Counter[int] = Counter()

    def _streamed_choices(self, index: int, event: Event) -> list[Json]:
        blank: Json = {"index": index, "delta": {}, "logprobs": None, "finish_reason": None}
        choices: list[Json] = []
        if not self._events[index]:
            content = None if isinstance(event, CallStart) else ""
            choices.append(blank | {"delta": {"role": "assistant", "content": content, "refusal": None}})
        return [*choices, blank | self._chunk_fields(index, event)]

    def _chunk_fields(self, index: int, event: Event) -> Json:
        match event:
            case Content():
                return {"delta": {"content": event.text}, "logprobs": self._logprobs(event.logprobs)}
            case Reasoning():
                return {"delta": {"reasoning_content": event.text}}
            case CallStart():
                self._calls[index] += 1
                return {"delta": {"tool_calls": [{"index": self._calls[index] - 1} | _new_call(event.name)]}}
            case Arguments():
                call = {"index": self._calls[index] - 1, "function": {"arguments": event.text}}
                return {"delta": {"tool_calls": [call]}}
            case Finish():
                return {"finish_reason": event.reason}

    def _whole_choice(self, index: int, events: list[Event], finish: Finish) -> Json:
        contents = [event for event in events if isinstance(event, Content)]
        message: Json = {"role": "assistant", "content": "".join(c.text for c in contents), "refusal": None}
        if reasoning := "".join(event.text for event in events if isinstance(event, Reasoning)):
            message["reasoning_content"] = reasoning
        if calls := _gathered_calls(events):
            message |= {"content": message["content"] or None, "tool_calls": calls}
        logprobs = self._logprobs(logprob for content in contents for logprob in content.logprobs)
        return {"index": index, "message": message, "logprobs": logprobs, "finish_reason": finish.reason}

    def _logprobs(self, logprobs: Iterable[Logprob]) -> Json | None:
        return {"content": list(map(logprob_entry, logprobs)), "refusal": None} if self._wants_logprobs else None


def _new_call(name: str) -> Json:
    return {"id": new_id("call_"), "type": "function", "function": {"name": name, "arguments": ""}}


def _gathered_calls(events: list[Event]) -> list[Json]:
    calls: list[Json] = []
    for event in events:
        if isinstance(event, CallStart):
            calls.append(_new_call(event.name))
        elif isinstance(event, Arguments):
            calls[-1]["function"]["arguments"] += event.text
    return calls
