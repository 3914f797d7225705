"""How a sound server reads each dialect's requests and writes its replies."""

import json
import re
from contextlib import suppress

from wirelint.validator.faults.wire import DONE_FRAME

from .model import Job, Said, tokens_of

CREATED = 1_700_000_000
_ALSO_READ = ("instructions", "system", "tools")


class Chat:
    route, input_key, input_types = "chat/completions", "messages", (list,)
    objects = ("chat.completion", "chat.completion.chunk")

    def __init__(self, request: dict, number: int):
        self.request, self.number = request, number
        self.input_tokens = len(json.dumps([request.get(key) for key in (self.input_key, *_ALSO_READ)]).split())

    def job(self, limit: int) -> Job:
        request, last = self.request, self.request["messages"][-1]
        choice = request.get("tool_choice", "auto")
        return Job(
            ask=last["content"] if last["role"] == "user" and isinstance(last["content"], str) else "",
            limit=limit,
            tools={tool["function"]["name"]: tool for tool in request.get("tools", ())},
            choice=choice if isinstance(choice, str) else choice["function"]["name"],
            parallel=request.get("parallel_tool_calls", True),
            json="response_format" in request,
            thinks="reasoning_effort" in request,
            stop=_listed(request.get("stop", [])),
        )

    def body(self, said: Said) -> dict:
        choices = [self._whole(index, said) | {"index": index, "finish_reason": said.finish} for index in self._indexes]
        return self._envelope(self.objects[0]) | {"choices": choices, "usage": self._usage(said)}

    def events(self, said: Said) -> list:
        envelope, events = self._envelope(self.objects[1]), []
        for index in self._indexes:
            *pieces, last = self._pieces(index, said)
            parts = [*(piece | {"finish_reason": None} for piece in pieces), last | {"finish_reason": said.finish}]
            events += [envelope | {"choices": [{"index": index} | part]} for part in parts]
        if self.request.get("stream_options"):
            events.append(envelope | {"choices": [], "usage": self._usage(said)})
        return [*events, DONE_FRAME]

    @staticmethod
    def error(message: str, code: str | None) -> dict:
        return {"error": {"message": message, "type": "invalid_request_error", "param": None, "code": code}}

    @property
    def _indexes(self) -> range:
        return range(self.request.get("n", 1))

    def _envelope(self, kind: str) -> dict:
        return {"id": f"reply-{self.number}", "object": kind, "created": CREATED, "model": self.request["model"]}

    def _usage(self, said: Said) -> dict:
        read, spent = self.input_tokens, said.tokens * len(self._indexes)
        return {"prompt_tokens": read, "completion_tokens": spent, "total_tokens": read + spent}

    def _call(self, index: int, position: int, name: str, arguments: str) -> dict:
        function = {"name": name, "arguments": arguments}
        return {"id": f"call_{self.number}_{index}_{position}", "type": "function", "function": function}

    def _whole(self, index: int, said: Said) -> dict:
        message = {"role": "assistant", "content": said.text} | (_thought(said.reasoning) if said.reasoning else {})
        if said.calls:
            message["tool_calls"] = [self._call(index, position, *call) for position, call in enumerate(said.calls)]
        return {"message": message, "logprobs": self._logprobs(said.text)}

    def _pieces(self, index: int, said: Said) -> list[dict]:
        deltas = [{"role": "assistant", "content": ""}, *map(_thought, tokens_of(said.reasoning))]
        deltas += [{"content": token} for token in tokens_of(said.text)]
        for position, (name, arguments) in enumerate(said.calls):
            entries = [
                self._call(index, position, name, ""),
                *({"function": {"arguments": a}} for a in _cut(arguments)),
            ]
            deltas += [{"tool_calls": [{"index": position} | entry]} for entry in entries]
        return [{"delta": delta, "logprobs": self._logprobs(delta.get("content", ""))} for delta in [*deltas, {}]]

    def _logprobs(self, text: str) -> dict | None:
        if not (text and self.request.get("logprobs")):
            return None
        scores = [{"token": token, "logprob": -0.5, "bytes": list(token.encode())} for token in tokens_of(text)]
        return {"content": [score | {"top_logprobs": [score]} for score in scores], "refusal": None}


class Completions(Chat):
    route, input_key, input_types = "completions", "prompt", (str, list)
    objects = ("text_completion", "text_completion")

    def job(self, limit: int) -> Job:
        ask = re.findall(r"user\n(.*?)<\|im_end", self.request["prompt"], re.S)[-1]
        return Job(ask, limit, stop=_listed(self.request.get("stop", [])))

    def _whole(self, index: int, said: Said) -> dict:
        return self._text(said.text)

    def _pieces(self, index: int, said: Said) -> list[dict]:
        return [self._text(token) for token in [*tokens_of(said.text), ""]]

    def _text(self, text: str) -> dict:
        tokens = tokens_of(text)
        scores = {"tokens": tokens, "token_logprobs": [-0.5] * len(tokens), "top_logprobs": [{t: -0.5} for t in tokens]}
        return {"text": text, "logprobs": scores if text and self.request.get("logprobs") else None}


class Responses(Chat):
    route, input_key, input_types = "responses", "input", (str, list)

    def job(self, limit: int) -> Job:
        request, choice = self.request, self.request.get("tool_choice", "auto")
        return Job(
            ask=ask if isinstance(ask := request["input"][-1].get("content"), str) else "",
            limit=limit,
            tools={tool["name"]: tool for tool in request.get("tools", ()) if tool["type"] == "function"},
            choice=choice if isinstance(choice, str) else choice["name"],
            parallel=request.get("parallel_tool_calls", True),
            json="text" in request,
            thinks="reasoning" in request,
        )

    def body(self, said: Said) -> dict:
        items = []
        if said.reasoning:
            items.append({"type": "reasoning", "summary": [{"type": "summary_text", "text": said.reasoning}]})
        if said.text:
            part = {"type": "output_text", "text": said.text, "annotations": [], "logprobs": []}
            items.append({"type": "message", "role": "assistant", "content": [part]})
        for position, (name, arguments) in enumerate(said.calls):
            call_id = f"call_{self.number}_{position}"
            items.append({"type": "function_call", "call_id": call_id, "name": name, "arguments": arguments})
        status, read = "incomplete" if said.finish == "length" else "completed", self.input_tokens
        for position, item in enumerate(items):
            item |= {"id": f"item_{self.number}_{position}", "status": status if item is items[-1] else "completed"}
        return self._opening() | {
            "status": status,
            "output": items,
            "usage": {"input_tokens": read, "output_tokens": said.tokens, "total_tokens": read + said.tokens},
            "incomplete_details": {"reason": "max_output_tokens"} if status == "incomplete" else None,
        }

    def events(self, said: Said) -> list:
        final = self.body(said)
        events = [{"type": f"response.{step}", "response": self._opening()} for step in ("created", "in_progress")]
        for index, item in enumerate(final["output"]):
            events += [event | {"output_index": index} for event in self._item_events(item)]
        events.append({"type": f"response.{final['status']}", "response": final})
        return [event | {"sequence_number": number} for number, event in enumerate(events)]

    def _opening(self) -> dict:
        echoed = {"model": None, "tools": [], "tool_choice": "auto", "parallel_tool_calls": True}
        opening = {"id": f"resp_{self.number}", "object": "response", "created_at": CREATED, "status": "in_progress"}
        return opening | {key: self.request.get(key, default) for key, default in echoed.items()} | {"output": []}

    @staticmethod
    def _item_events(item: dict) -> list[dict]:
        if item["type"] == "function_call":
            name, empty, address = "response.function_call_arguments", {"arguments": ""}, {}
            inner = [{"type": f"{name}.delta", "delta": piece} for piece in _cut(item["arguments"])]
            inner.append({"type": f"{name}.done", "name": item["name"], "arguments": item["arguments"]})
        else:
            key, frame, name = {
                "message": ("content", "response.content_part", "response.output_text"),
                "reasoning": ("summary", "response.reasoning_summary_part", "response.reasoning_summary_text"),
            }[item["type"]]
            (part,), empty, address = item[key], {key: []}, {f"{key}_index": 0}
            inner = [
                {"type": f"{frame}.added", "part": part | {"text": ""}},
                *({"type": f"{name}.delta", "delta": token, "logprobs": []} for token in tokens_of(part["text"])),
                {"type": f"{name}.done", "text": part["text"], "logprobs": []},
                {"type": f"{frame}.done", "part": part},
            ]
        return [
            {"type": "response.output_item.added", "item": item | empty | {"status": "in_progress"}},
            *(event | address | {"item_id": item["id"]} for event in inner),
            {"type": "response.output_item.done", "item": item},
        ]


class Messages(Chat):
    route = "messages"

    def job(self, limit: int) -> Job:
        request, choice = self.request, self.request.get("tool_choice", {"type": "auto"})
        ask = request["messages"][-1]["content"]
        return Job(
            ask=ask if isinstance(ask, str) else "",
            limit=limit,
            tools={tool["name"]: tool for tool in request.get("tools", ())},
            choice=choice.get("name", choice["type"]),
            parallel=not choice.get("disable_parallel_tool_use"),
            thinks="thinking" in request,
            stop=request.get("stop_sequences", []),
        )

    def body(self, said: Said) -> dict:
        content = []
        for block, _, key, text in self._blocks(said):
            whole = {"input": _value(text)} if "input" in block else {key: text}
            content.append(block | whole | ({"signature": "c2ln"} if "signature" in block else {}))
        return self._message(content, self._ending(said), said.tokens)

    def events(self, said: Said) -> list:
        events = [{"type": "message_start", "message": self._message([], dict.fromkeys(self._ending(said)), 1)}]
        for index, (block, kind, key, text) in enumerate(self._blocks(said)):
            deltas = [{"type": kind, key: piece} for piece in (_cut if "input" in block else tokens_of)(text)]
            deltas += [{"type": "signature_delta", "signature": "c2ln"}] if "signature" in block else []
            events.append({"type": "content_block_start", "index": index, "content_block": block})
            events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
            events.append({"type": "content_block_stop", "index": index})
        ending = {"type": "message_delta", "delta": self._ending(said), "usage": {"output_tokens": said.tokens}}
        return [*events, ending, {"type": "message_stop"}]

    @staticmethod
    def error(message: str, code: str | None) -> dict:
        return {"type": "error", "error": {"type": "invalid_request_error", "message": message}}

    def _message(self, content: list, ending: dict, spent: int) -> dict:
        message = {"id": f"msg_{self.number}", "type": "message", "role": "assistant", "model": self.request["model"]}
        usage = {"input_tokens": self.input_tokens, "output_tokens": spent}
        return message | {"content": content, **ending, "usage": usage}

    @staticmethod
    def _ending(said: Said) -> dict:
        reason = {"stop": "end_turn", "length": "max_tokens", "tool_calls": "tool_use"}[said.finish]
        return {"stop_reason": "stop_sequence" if said.stop else reason, "stop_sequence": said.stop}

    def _blocks(self, said: Said):
        """Each block as it opens, with its deltas' type, key and text."""
        if said.reasoning:
            yield {"type": "thinking", "thinking": "", "signature": ""}, "thinking_delta", "thinking", said.reasoning
        if said.text:
            yield {"type": "text", "text": ""}, "text_delta", "text", said.text
        for position, (name, arguments) in enumerate(said.calls):
            block = {"type": "tool_use", "id": f"call_{self.number}_{position}", "name": name, "input": {}}
            yield block, "input_json_delta", "partial_json", arguments


DIALECTS = {"chat": Chat, "completions": Completions, "responses": Responses, "messages": Messages}


def _thought(text: str) -> dict:
    return {"reasoning": text, "reasoning_content": text}


def _listed(stop: str | list[str]) -> list[str]:
    return [stop] if isinstance(stop, str) else stop


def _cut(arguments: str) -> list[str]:
    return re.findall(r".{1,6}", arguments)


def _value(arguments: str) -> dict:
    """A body cannot hold half an input, so Anthropic's has an empty one."""
    with suppress(ValueError):
        return json.loads(arguments)
    return {}
