"""/v1/chat/completions."""

import secrets
from collections import Counter
from collections.abc import Iterable

from .calls import CallReader, JsonCall, NativeCall
from .errors import invalid
from .events import Arguments, CallStart, Content, Event, Finish, Logprob, Reasoning
from .grammar import constrains_calls, has_fixed_shape, matcher_for
from .job import plan_choices
from .markup import OPENING, REASONING, Markup
from .model import Model
from .parser import Syntax
from .prompt import render_prompt, tool_definitions
from .request import ChatRequest
from .wire import Exchange, Json


class Chat(Exchange):
    ID_PREFIX = "chatcmpl-"
    BODY_OBJECT = "chat.completion"
    CHUNK_OBJECT = "chat.completion.chunk"

    def __init__(self, model: Model, request: ChatRequest) -> None:
        if not model.has_chat_template:
            raise invalid("model", "this model has no chat template, so it serves only /v1/completions")
        prompt = render_prompt(request, model.markup, model.apply_template)
        reasoning_open = model.markup.leaves_reasoning_open(prompt)
        jobs = plan_choices(
            model,
            request,
            model.encode(prompt),
            chat_syntax(request, model.markup, reasoning_open=reasoning_open, trim=model.adds_leading_space),
            prompt_param="messages",
            limit=min(filter(None, (request.max_tokens, request.max_completion_tokens)), default=None),
            top_logprobs=request.top_logprobs if request.logprobs else None,
            matcher=matcher_for(request, model.markup, model.grammar_tokenizer, reasoning_open=reasoning_open),
        )
        super().__init__(model.name, request, jobs)
        self._wants_logprobs = request.logprobs
        self._opened: set[int] = set()
        self._calls: Counter[int] = Counter()

    def streamed_choices(self, index: int, event: Event) -> list[Json]:
        blank: Json = {"index": index, "delta": {}, "logprobs": None, "finish_reason": None}
        choices: list[Json] = []
        if index not in self._opened:
            self._opened.add(index)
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

    def whole_choice(self, index: int, events: list[Event], finish: Finish) -> Json:
        contents = [event for event in events if isinstance(event, Content)]
        message: Json = {"role": "assistant", "content": "".join(c.text for c in contents), "refusal": None}
        if reasoning := "".join(event.text for event in events if isinstance(event, Reasoning)):
            message["reasoning_content"] = reasoning
        if calls := _gathered_calls(events):
            message |= {"content": message["content"] or None, "tool_calls": calls}
        logprobs = self._logprobs(logprob for content in contents for logprob in content.logprobs)
        return {"index": index, "message": message, "logprobs": logprobs, "finish_reason": finish.reason}

    def _logprobs(self, logprobs: Iterable[Logprob]) -> Json | None:
        if not self._wants_logprobs:
            return None
        content = [_token(one) | {"top_logprobs": list(map(_token, one.alternatives))} for one in logprobs]
        return {"content": content, "refusal": None}


def chat_syntax(request: ChatRequest, markup: Markup, *, reasoning_open: bool, trim: bool = False) -> Syntax:
    """How to read what the model writes under the grammar that `matcher_for` gives the same request."""
    tools = request.callable_tools

    def open_call(offset: int) -> CallReader:
        if markup.parse_call is None or constrains_calls(request, markup):
            return JsonCall(markup, [tool.function.name for tool in tools])
        definitions, several = tool_definitions(tools), request.may_call_several
        return NativeCall(markup.parse_call, markup.call_end, definitions, several=several, offset=offset)

    if has_fixed_shape(request):
        transitions, state = markup.fixed_transitions(calls=bool(tools)), OPENING
    else:
        transitions, state = markup.free_transitions(calls=bool(tools)), markup.initial_state
    return Syntax(
        stops=request.stops,
        transitions=transitions,
        initial_state=REASONING if reasoning_open else state,
        trim_start=trim,
        open_call=open_call,
    )


def _new_call(name: str) -> Json:
    function = {"name": name, "arguments": ""}
    return {"id": f"call_{secrets.token_hex(12)}", "type": "function", "function": function}


def _gathered_calls(events: list[Event]) -> list[Json]:
    calls: list[Json] = []
    for event in events:
        if isinstance(event, CallStart):
            calls.append(_new_call(event.name))
        elif isinstance(event, Arguments):
            calls[-1]["function"]["arguments"] += event.text
    return calls


def _token(logprob: Logprob) -> Json:
    return {"token": logprob.token, "logprob": logprob.value, "bytes": list(logprob.piece)}
