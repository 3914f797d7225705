"""Builds the request body for a prompt, in each dialect."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import ClassVar

from ...validator.dialects import DIALECTS, Spec
from ...validator.protocol import Call, Json, as_object, is_object, objects_in, parse
from .prompt import TOOL_RESULT, Prompt


class RequestBuilder(ABC):
    spec: ClassVar[Spec]
    features: ClassVar[frozenset[str]]
    """Those of `Prompt.features` that the dialect can express."""

    @abstractmethod
    def conversation(self, prompt: Prompt) -> object: ...

    @abstractmethod
    def parameters(self, prompt: Prompt, *, stream: bool) -> Json:
        """The dialect's own parameters. Those that are None are not sent."""

    def temperature(self, prompt: Prompt) -> float | None:
        """None where the dialect allows none, so that the server samples as it likes."""
        return prompt.temperature


class _WithTurns(RequestBuilder):
    def conversation(self, prompt: Prompt) -> list[Json]:
        return list(self._turns(prompt))

    def _turns(self, prompt: Prompt) -> Iterator[Json]:
        for example in prompt.examples:
            yield self.user(example.question)
            if example.calls:
                yield from self.calls(example.calls, example.thought)
                yield from self.results(example.calls)
            yield self.assistant(example.thought + example.answer)
        yield self.user(prompt.question)
        if prompt.prior_reply:
            yield from self.replayed(prompt.prior_reply.body)
            yield from self.results(prompt.prior_reply.calls)

    def user(self, text: str) -> Json:
        return {"role": "user", "content": text}

    def assistant(self, text: str) -> Json:
        return {"role": "assistant", "content": text}

    @abstractmethod
    def calls(self, calls: Iterable[Call], text: str) -> list[Json]: ...

    @abstractmethod
    def results(self, calls: Iterable[Call]) -> list[Json]: ...

    @abstractmethod
    def replayed(self, body: Json) -> list[Json]:
        """A reply as a client sends it back: untouched, because it may hold signatures."""


class _Chat(_WithTurns):
    spec = DIALECTS["chat"]
    features = frozenset({"tools", "stop", "n", "logprobs", "json", "reasoning", "omit_usage", "limit_key"})

    def conversation(self, prompt: Prompt) -> list[Json]:
        system: list[Json] = [{"role": "system", "content": prompt.system}] if prompt.system else []
        return system + super().conversation(prompt)

    def parameters(self, prompt: Prompt, *, stream: bool) -> Json:
        named = prompt.named_tool and {"type": "function", "function": {"name": prompt.named_tool}}
        return {
            **_sampling(prompt, stream=stream),
            "logprobs": True if prompt.logprobs else None,
            "top_logprobs": prompt.logprobs,
            "tools": [{"type": "function", "function": tool} for tool in prompt.tools] or None,
            "tool_choice": named or prompt.tool_choice,
            "parallel_tool_calls": prompt.parallel_calls,
            "response_format": _json_format(prompt, under="json_schema"),
            "reasoning_effort": "low" if prompt.reasoning else None,
        }

    def calls(self, calls: Iterable[Call], text: str) -> list[Json]:
        entries = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
            for call in calls
        ]
        return [{"role": "assistant", "content": text, "tool_calls": entries}]

    def results(self, calls: Iterable[Call]) -> list[Json]:
        return [{"role": "tool", "tool_call_id": call.id, "content": TOOL_RESULT} for call in calls]

    def replayed(self, body: Json) -> list[Json]:
        return [as_object(choice.get("message")) for choice in objects_in(body.get("choices"))[:1]]


class _Completions(RequestBuilder):
    spec = DIALECTS["completions"]
    features = frozenset({"stop", "n", "logprobs", "omit_usage"})

    def conversation(self, prompt: Prompt) -> str:
        """ChatML is the template that the most models know, and a model ends a turn only in one that it knows."""
        turns = [f"system\n{prompt.system}"] if prompt.system else []
        for example in prompt.examples:
            turns += [f"user\n{example.question}", f"assistant\n{example.thought}{example.answer}"]
        return "<|im_start|>" + "<|im_end|>\n<|im_start|>".join([*turns, f"user\n{prompt.question}", "assistant\n"])

    def parameters(self, prompt: Prompt, *, stream: bool) -> Json:
        return {**_sampling(prompt, stream=stream), "logprobs": prompt.logprobs}


class _Responses(_WithTurns):
    spec = DIALECTS["responses"]
    features = frozenset({"tools", "json", "reasoning"})

    def parameters(self, prompt: Prompt, *, stream: bool) -> Json:
        named = prompt.named_tool and {"type": "function", "name": prompt.named_tool}
        return {
            "instructions": prompt.system,
            "tools": [{"type": "function", "strict": False, **tool} for tool in prompt.tools] or None,
            "tool_choice": named or prompt.tool_choice,
            "parallel_tool_calls": prompt.parallel_calls,
            "text": {"format": _json_format(prompt)} if prompt.json else None,
            "reasoning": {"effort": "low", "summary": "auto"} if prompt.reasoning else None,
        }

    def conversation(self, prompt: Prompt) -> list[Json]:
        """An earlier output needs an id of its own."""
        items = enumerate(super().conversation(prompt))
        return [{"id": f"msg_{at}"} | item if item.get("type") == "message" else item for at, item in items]

    def assistant(self, text: str) -> Json:
        part: Json = {"type": "output_text", "text": text, "annotations": [], "logprobs": []}
        return {"type": "message", "role": "assistant", "status": "completed", "content": [part]}

    def calls(self, calls: Iterable[Call], text: str) -> list[Json]:
        items = [{"type": "function_call", "call_id": c.id, "name": c.name, "arguments": c.arguments} for c in calls]
        return [self.assistant(text), *items] if text else items

    def results(self, calls: Iterable[Call]) -> list[Json]:
        return [{"type": "function_call_output", "call_id": call.id, "output": TOOL_RESULT} for call in calls]

    def replayed(self, body: Json) -> list[Json]:
        return objects_in(body.get("output"))


class _Messages(_WithTurns):
    spec = DIALECTS["messages"]
    features = frozenset({"tools", "stop", "reasoning"})

    def parameters(self, prompt: Prompt, *, stream: bool) -> Json:
        parameters: Json = {
            "system": prompt.system,
            "stop_sequences": list(prompt.stop) or None,
            "tools": [self._tool(tool) for tool in prompt.tools] or None,
            "tool_choice": self._tool_choice(prompt),
        }
        if prompt.reasoning:
            parameters["thinking"] = {"type": "enabled", "budget_tokens": 1024}
        return parameters

    def temperature(self, prompt: Prompt) -> float | None:
        return None if prompt.reasoning else prompt.temperature

    def calls(self, calls: Iterable[Call], text: str) -> list[Json]:
        blocks = [{"type": "tool_use", "id": c.id, "name": c.name, "input": parse(c.arguments)} for c in calls]
        return [{"role": "assistant", "content": [{"type": "text", "text": text}, *blocks] if text else blocks}]

    def results(self, calls: Iterable[Call]) -> list[Json]:
        blocks = [{"type": "tool_result", "tool_use_id": call.id, "content": TOOL_RESULT} for call in calls]
        return [{"role": "user", "content": blocks}]

    def replayed(self, body: Json) -> list[Json]:
        return [{"role": "assistant", "content": body.get("content")}]

    @staticmethod
    def _tool(tool: Json) -> Json:
        return {"input_schema" if key == "parameters" else key: value for key, value in tool.items()}

    @staticmethod
    def _tool_choice(prompt: Prompt) -> Json | None:
        if prompt.tool_choice is None and prompt.parallel_calls is not False:
            return None
        choice: Json = {"type": "any" if prompt.tool_choice == "required" else prompt.tool_choice or "auto"}
        if prompt.named_tool:
            choice = {"type": "tool", "name": prompt.named_tool}
        return choice | ({"disable_parallel_tool_use": True} if prompt.parallel_calls is False else {})


def _sampling(prompt: Prompt, *, stream: bool) -> Json:
    return {
        "stream_options": {"include_usage": True} if stream and not prompt.omit_usage else None,
        "stop": prompt.stop[0] if len(prompt.stop) == 1 else list(prompt.stop) or None,
        "n": prompt.n,
    }


def _json_format(prompt: Prompt, under: str | None = None) -> Json | None:
    if not is_object(prompt.json):
        return {"type": "json_object"} if prompt.json else None
    declaration = {"name": "answer", "strict": True, "schema": prompt.json}
    return {"type": "json_schema", **({under: declaration} if under else declaration)}


BUILDERS = {builder.spec.name: builder for builder in (_Chat(), _Completions(), _Responses(), _Messages())}
