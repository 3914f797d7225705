"""A reply from /v1/messages."""

import hashlib
from collections.abc import Iterator

from ..conversation import Json
from ..errors import ApiError
from ..events import Arguments, CallStart, Content, Event, Finish, Reasoning
from ..generation import Job
from ..requests import MessagesRequest
from .writer import Writer, new_id, whole_arguments

_ERROR_TYPES = {404: "not_found_error", 413: "request_too_large", 429: "rate_limit_error"}


class MessagesWriter(Writer):
    def __init__(self, model: str, request: MessagesRequest, jobs: list[Job]) -> None:
        self._max_tokens = request.max_tokens
        self._blocks: list[Json] = []
        self._pieces: list[str] = []  # of the last block
        # The cache counts are only for content marked with `cache_control`, which has no effect here.
        cache = {"cache_creation_input_tokens": 0, "cache_read_input_tokens": 0}
        self._message: Json = {
            "id": new_id("msg_"),
            "type": "message",
            "role": "assistant",
            "model": model,
            "stop_reason": None,
            "stop_sequence": None,
            "usage": {"input_tokens": len(jobs[0].prompt), **cache, "output_tokens": 0},
        }

    def start(self) -> Iterator[Json]:
        yield {"type": "message_start", "message": self.body()}

    def write(self, index: int, event: Event) -> Iterator[Json]:
        current = self._blocks[-1]["type"] if self._blocks else None
        match event:
            case Content():
                if current != "text":
                    yield from self._begin({"type": "text", "text": ""})
                yield self._add("text_delta", "text", event.text)
            case Reasoning():
                if current != "thinking":
                    yield from self._begin({"type": "thinking", "thinking": "", "signature": ""})
                yield self._add("thinking_delta", "thinking", event.text)
            case CallStart():
                yield from self._begin({"type": "tool_use", "id": new_id("toolu_"), "name": event.name, "input": {}})
                yield self._add("input_json_delta", "partial_json", "")
            case Arguments():
                yield self._add("input_json_delta", "partial_json", event.text)
            case Finish():
                yield from self._close()
                ending, usage = self._ending(event), self._message["usage"] | {"output_tokens": event.tokens}
                self._message |= ending | {"usage": usage}
                yield {"type": "message_delta", "delta": ending, "usage": usage}
                yield {"type": "message_stop"}

    def body(self) -> Json:
        return self._message | {"content": list(self._blocks)}

    @staticmethod
    def error_body(error: ApiError) -> Json:
        kind = "api_error" if error.status >= 500 else _ERROR_TYPES.get(error.status, "invalid_request_error")
        return {"type": "error", "error": {"type": kind, "message": str(error)}, "request_id": new_id("req_")}

    def _begin(self, block: Json) -> Iterator[Json]:
        yield from self._close()
        self._blocks.append(dict(block))
        yield {"type": "content_block_start", "index": len(self._blocks) - 1, "content_block": block}

    def _add(self, kind: str, key: str, text: str) -> Json:
        self._pieces.append(text)
        return self._delta({"type": kind, key: text})

    def _delta(self, delta: Json) -> Json:
        return {"type": "content_block_delta", "index": len(self._blocks) - 1, "delta": delta}

    def _close(self) -> Iterator[Json]:
        if not self._blocks:
            return
        block, text, self._pieces = self._blocks[-1], "".join(self._pieces), []
        if block["type"] == "tool_use":
            block["input"] = whole_arguments(text) or {}  # truncated arguments cannot be an object
        else:
            block[block["type"]] = text
        if block["type"] == "thinking":
            # Clients send back only thinking that is signed. Nothing checks the signature.
            block["signature"] = hashlib.sha256(text.encode()).hexdigest()
            yield self._delta({"type": "signature_delta", "signature": block["signature"]})
        yield {"type": "content_block_stop", "index": len(self._blocks) - 1}

    def _ending(self, finish: Finish) -> Json:
        if finish.reason == "length":
            reason = "max_tokens" if finish.tokens == self._max_tokens else "model_context_window_exceeded"
        else:
            reason = "tool_use" if finish.reason == "tool_calls" else "stop_sequence" if finish.stop else "end_turn"
        return {"stop_reason": reason, "stop_sequence": finish.stop if reason == "stop_sequence" else None}
