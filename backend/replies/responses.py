"""A reply from /v1/responses."""

import time
from collections.abc import Iterable, Iterator
from itertools import count

from ..conversation import Json
from ..errors import ApiError
from ..events import Arguments, CallStart, Content, Event, Finish, Reasoning
from ..generation import Job
from ..requests import ResponsesRequest
from .items import CustomCallItem, FunctionCallItem, Item, MessageItem, ReasoningItem, SearchCallItem
from .writer import Writer, new_id

_CALL_ITEMS = {"function": FunctionCallItem, "custom": CustomCallItem, "tool_search": SearchCallItem}


class ResponsesWriter(Writer):
    def __init__(self, model: str, request: ResponsesRequest, jobs: list[Job]) -> None:
        self._input_tokens = len(jobs[0].prompt)
        self._offers = {offer.tool.name: offer for offer in request.offers()}
        self._items: list[Item] = []
        self._sequence = count()
        self._response: Json = {
            "id": new_id("resp_"),
            "object": "response",
            "created_at": int(time.time()),
            "status": "in_progress",
            "completed_at": None,
            "error": None,
            "incomplete_details": None,
            "model": model,
            "usage": None,
            **_settings(request),
        }

    def start(self) -> Iterator[Json]:
        return self._numbered([self._snapshot("created"), self._snapshot("in_progress")])

    def write(self, index: int, event: Event) -> Iterator[Json]:
        return self._numbered(self._payloads(event))

    def body(self) -> Json:
        return self._response | {"output": [item.fields() for item in self._items]}

    def failure(self, error: ApiError) -> Iterator[Json]:
        """Write an `error` event, on which the SDK raises, and `response.failed`, which is all that Codex reads."""
        nested = self.error_body(error)
        flat = {key: nested["error"][key] for key in ("code", "message", "param")}
        if self._items:
            self._items[-1].status = "incomplete"
        self._response |= {"status": "failed", "error": {"code": "server_error", "message": str(error)}}
        return self._numbered([{"type": "error", **flat, **nested}, self._snapshot("failed")])

    def _payloads(self, event: Event) -> Iterator[Json]:
        items = self._items
        match event:
            case Content():
                if not (items and isinstance(items[-1], MessageItem)):
                    yield from self._begin(MessageItem(len(items)))
                yield from items[-1].add(event.text, event.logprobs)
            case Reasoning():
                if not (items and isinstance(items[-1], ReasoningItem)):
                    yield from self._begin(ReasoningItem(len(items)))
                yield from items[-1].add(event.text)
            case CallStart():
                offer = self._offers[event.name]
                yield from self._begin(_CALL_ITEMS[offer.kind](len(items), offer))
            case Arguments():
                yield from items[-1].add(event.text)
            case Finish():
                if items:
                    yield from items[-1].close(cut=event.reason == "length")
                self._response |= _ending(event, self._input_tokens)
                yield self._snapshot(self._response["status"])

    def _begin(self, item: Item) -> Iterator[Json]:
        if self._items:
            yield from self._items[-1].close(cut=False)
        self._items.append(item)
        yield from item.open()

    def _snapshot(self, name: str) -> Json:
        return {"type": f"response.{name}", "response": self.body()}

    def _numbered(self, payloads: Iterable[Json]) -> Iterator[Json]:
        return (payload | {"sequence_number": next(self._sequence)} for payload in payloads)


def _settings(request: ResponsesRequest) -> Json:
    """The request's settings that a Response echoes."""
    function = {"parameters": None, "strict": False}
    return {
        "background": False,
        "instructions": request.instructions,
        "max_output_tokens": request.max_output_tokens,
        "metadata": request.metadata,
        "parallel_tool_calls": request.parallel_tool_calls,
        "previous_response_id": None,
        "reasoning": {"effort": request.reasoning.effort, "summary": None},
        "store": False,
        "temperature": request.temperature,
        "text": request.text | {"format": request.text.get("format") or {"type": "text"}},
        "tool_choice": request.tool_choice,
        "tools": [function | tool if tool["type"] == "function" else tool for tool in request.tools],
        "top_logprobs": request.top_logprobs,
        "top_p": request.top_p,
        "truncation": "disabled",
    }


def _ending(finish: Finish, input_tokens: int) -> Json:
    usage = {
        "input_tokens": input_tokens,
        "input_tokens_details": {"cached_tokens": finish.cached_tokens, "cache_write_tokens": 0},
        "output_tokens": finish.tokens,
        "output_tokens_details": {"reasoning_tokens": finish.reasoning_tokens},
        "total_tokens": input_tokens + finish.tokens,
    }
    if finish.reason == "length":
        return {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}, "usage": usage}
    return {"status": "completed", "completed_at": int(time.time()), "usage": usage}
