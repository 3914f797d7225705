"""Faults in a chat reply's text, reasoning and log probabilities."""

from ..protocol import Json, as_object, as_text, is_array, objects_in, parse, stop_strings
from .chat_fields import WITH_CHOICES, recount
from .registry import Effect, fault
from .wire import Wire


def _append(wire: Wire, suffix: str) -> None:
    wire.edit_text(lambda text: text + suffix)


def _reasoned(wire: Wire) -> list[Json]:
    """The deltas or messages that have reasoning under both of its keys."""
    return [
        message for message in wire.messages if as_text(message.get("reasoning")) and "reasoning_content" in message
    ]


@fault(Effect.DAMAGED)
def surrogate_unpaired(wire: Wire) -> None:
    _append(wire, "\ud83d")


@fault(Effect.DAMAGED)
def replacement_character(wire: Wire) -> None:
    """Non-ASCII characters become U+FFFD, as if each byte were decoded by itself."""
    wire.edit_text(lambda text: "".join(c if c.isascii() else "\ufffd\ufffd" for c in text))


@fault(Effect.DAMAGED)
def end_token_leaked(wire: Wire) -> None:
    if wire.finishes == ["stop"]:
        _append(wire, "<|im_end|>")


@fault(Effect.DAMAGED)
def template_marker_leaked(wire: Wire) -> None:
    if wire.finishes == ["tool_calls"]:
        _append(wire, "<tool_call>")


@fault(Effect.DAMAGED)
def stop_string_leaked(wire: Wire) -> None:
    for stop in stop_strings(wire.request.get("stop"))[:1]:
        _append(wire, stop)


@fault(Effect.DAMAGED)
def response_format_ignored(wire: Wire) -> None:
    if wire.request.get("response_format"):
        wire.edit_text(lambda text: f"Here you are: {text}")


@fault(Effect.DAMAGED)
def json_in_reasoning(wire: Wire) -> None:
    if wire.request.get("response_format") and not any(message.get("reasoning") for message in wire.messages):
        for message in wire.messages:
            if as_text(message.get("content")):
                message["reasoning_content"], message["content"] = message["content"], ""


@fault(Effect.DAMAGED)
def response_off_schema(wire: Wire) -> None:
    if wire.request.get("response_format") and parse(wire.text):
        wire.edit_text(lambda _: '{"unheard_of": true}')


@fault()
def reasoning_field_single(wire: Wire) -> None:
    for message in _reasoned(wire):
        del message["reasoning_content"]


@fault(Effect.DAMAGED)
def reasoning_fields_differ(wire: Wire) -> None:
    for message in _reasoned(wire):
        message["reasoning"] += "?"


@fault(Effect.DAMAGED, dialects=WITH_CHOICES)
def logprobs_missing(wire: Wire) -> None:
    for _, part in wire.parts:
        if part.get("logprobs"):
            part["logprobs"] = None


@fault()
def logprobs_legacy_layout(wire: Wire) -> None:
    for _, part in wire.parts:
        if scores := objects_in(as_object(part.get("logprobs")).get("content")):
            columns = {"tokens": "token", "token_logprobs": "logprob"}
            part["logprobs"] = {column: [score.get(key) for score in scores] for column, key in columns.items()}


@fault(dialects=("completions",))
def logprobs_chat_layout(wire: Wire) -> None:
    for _, part in wire.parts:
        tokens, scores = (as_object(part.get("logprobs")).get(key) for key in ("tokens", "token_logprobs"))
        if is_array(tokens) and is_array(scores):
            pairs = zip(tokens, scores, strict=False)
            part["logprobs"] = {"content": [{"token": token, "logprob": score} for token, score in pairs]}


def _empty(wire: Wire) -> bool:
    """Remove all output from a reply that ends naturally. Return whether the reply was one."""
    has_one_end = wire.finishes in (["stop"], ["tool_calls"]) and not wire.request.get("stop")
    for _, part in wire.parts if has_one_end else ():
        key = "delta" if wire.is_stream else "message"
        part[key] = {name: value for name, value in as_object(part.get(key)).items() if name == "role"}
        part["finish_reason"] = part.get("finish_reason") and "stop"
    return has_one_end


@fault(Effect.DAMAGED)
def reply_empty(wire: Wire) -> None:
    if _empty(wire):
        recount(wire, lambda _: 1)


@fault(Effect.DAMAGED)
def tokens_not_delivered(wire: Wire) -> None:
    if wire.usages and _empty(wire):
        recount(wire, lambda spent: max(spent, 10))


@fault(Effect.DAMAGED)
def reasoning_in_text(wire: Wire) -> None:
    """The server has no reasoning parser."""
    wire.edit_text(lambda text: f"<think>Let me see.</think>{text}")


@fault(Effect.DAMAGED)
def tool_call_in_text(wire: Wire) -> None:
    """The server has no tool-call parser, and the model writes calls as Hermes does."""
    _write_calls_as_text(wire, then="")


@fault(Effect.DAMAGED)
def tool_call_shown(wire: Wire) -> None:
    """The server has no tool-call parser, and the model goes on talking after its calls."""
    _write_calls_as_text(wire, then="\nOne moment.")


def _write_calls_as_text(wire: Wire, then: str) -> None:
    written: dict[object, list[str]] = {}
    for message in wire.messages if wire.finishes == ["tool_calls"] else ():
        for place, entry in enumerate(objects_in(message.pop("tool_calls", None))):
            function = as_object(entry.get("function"))
            name, arguments = written.get(key := str(entry.get("index", place)), ["", ""])
            written[key] = [name + as_text(function.get("name")), arguments + as_text(function.get("arguments"))]
    if written:
        calls = (f'{{"name": "{name}", "arguments": {arguments}}}' for name, arguments in written.values())
        last = next(part for _, part in wire.parts if part.get("finish_reason"))
        last["finish_reason"], message = "stop", wire.messages[max(len(wire.messages) - 2, 0)]
        markup = "".join(f"\n<tool_call>\n{call}\n</tool_call>" for call in calls)
        message["content"] = as_text(message.get("content")) + markup + then
