"""Faults in a chat reply's envelope, role, content and usage."""

import copy
from collections.abc import Callable

from ..protocol import Json, as_object, as_text, is_count, is_object
from .registry import Effect, dropping, fault, register
from .wire import Wire

WITH_CHOICES = ("chat", "completions")


def _body(wire: Wire) -> list[Json]:
    return [] if wire.is_stream else wire.objects


register("id-missing", dropping("id"), dialects=WITH_CHOICES)
register("created-missing", dropping("created"), dialects=WITH_CHOICES)
register("model-missing", dropping("model"), dialects=WITH_CHOICES)
register("role-missing", dropping("role", lambda wire: wire.messages))
register("body-usage-missing", dropping("usage", _body), Effect.DAMAGED, dialects=WITH_CHOICES)


@fault(dialects=WITH_CHOICES)
def id_changed(wire: Wire) -> None:
    for number, chunk in enumerate(wire.chunks):
        chunk["id"] = f"reply-{number}"


@fault(dialects=WITH_CHOICES)
def created_changed(wire: Wire) -> None:
    for number, chunk in enumerate(wire.chunks):
        chunk["created"] = 1_700_000_000 + number


@fault(dialects=WITH_CHOICES)
def model_changed(wire: Wire) -> None:
    for chunk in wire.chunks[1:]:
        chunk["model"] = "another-model"


@fault(dialects=WITH_CHOICES)
def created_invalid(wire: Wire) -> None:
    for event in wire.objects:
        if is_count(event.get("created")):
            event["created"] *= 1000


@fault()
def object_wrong(wire: Wire) -> None:
    for event in wire.objects:
        if "object" in event:
            event["object"] = "completion"


@fault(dialects=WITH_CHOICES)
def envelope_blank(wire: Wire) -> None:
    if wire.chunks:
        blank: Json = {
            "id": "",
            "object": "",
            "created": 0,
            "model": "",
            "choices": [],
            "prompt_filter_results": [],
        }
        wire.events.insert(wire.position(wire.chunks[0]), blank)


@fault(dialects=WITH_CHOICES)
def choices_not_a_list(wire: Wire) -> None:
    for chunk in wire.chunks:
        if chunk.get("choices") == []:
            chunk["choices"] = None


@fault(dialects=WITH_CHOICES)
def choice_index_missing(wire: Wire) -> None:
    for _, part in wire.parts if wire.request.get("n", 1) == 1 else ():
        part.pop("index", None)


@fault(dialects=WITH_CHOICES)
def choice_index_wrong(wire: Wire) -> None:
    for number, (_, part) in enumerate(wire.parts if wire.request.get("n", 1) == 1 else ()):
        part["index"] = number + 1


@fault(Effect.DAMAGED, dialects=WITH_CHOICES)
def schema_violation(wire: Wire) -> None:
    for event, _ in wire.parts:
        event["system_fingerprint"] = 7


@fault(Effect.FAILED, dialects=WITH_CHOICES)
def choices_missing(wire: Wire) -> None:
    for event, _ in wire.parts if not wire.is_stream else ():
        event["choices"] = []


@fault(Effect.DAMAGED, dialects=WITH_CHOICES)
def choices_too_few(wire: Wire) -> None:
    """`n` is ignored."""
    for event, part in wire.parts if wire.request.get("n", 1) > 1 else ():
        if part.get("index") and wire.is_stream:
            del wire.events[wire.position(event)]
        elif part.get("index"):
            event["choices"] = event["choices"][:1]


@fault(Effect.DAMAGED, dialects=WITH_CHOICES)
def choice_unexpected(wire: Wire) -> None:
    for event, part in wire.parts if wire.request.get("n", 1) == 1 and not wire.is_stream else ():
        event["choices"].append(copy.deepcopy(part) | {"index": 1})


@fault()
def delta_missing(wire: Wire) -> None:
    for _, part in wire.streamed_parts:
        if part.get("delta") == {}:
            del part["delta"]


@fault()
def output_misplaced(wire: Wire) -> None:
    for _, part in wire.parts if not wire.is_stream else ():
        if (message := as_object(part.get("message"))).get("tool_calls"):
            part["tool_calls"] = message.pop("tool_calls")


@fault()
def role_invalid(wire: Wire) -> None:
    for message in wire.messages:
        if "role" in message:
            message["role"] = "model"


@fault()
def role_repeated(wire: Wire) -> None:
    for message in wire.messages:
        message["role"] = "assistant"


@fault()
def content_not_a_string(wire: Wire) -> None:
    for message in wire.messages:
        if as_text(message.get("content")):
            message["content"] = [{"type": "text", "text": message["content"]}]


@fault()
def character_split(wire: Wire) -> None:
    for event, part in wire.streamed_parts:
        delta = part.get("delta")
        text = as_text(delta.get("content")) if is_object(delta) else ""
        if is_object(delta) and text.isprintable() and not text[-1:].isascii() and not part.get("finish_reason"):
            data = text.encode()
            rest = copy.deepcopy(event)
            delta["content"] = data[:-1].decode(errors="surrogateescape")
            rest["choices"] = [part | {"delta": {"content": data[-1:].decode(errors="surrogateescape")}}]
            wire.events.insert(wire.position(event) + 1, rest)


@fault(dialects=WITH_CHOICES)
def usage_misplaced(wire: Wire) -> None:
    if wire.streamed_parts and (last := wire.chunks[-1]).get("usage") and not last.get("choices"):
        wire.parts[-1][0]["usage"] = last["usage"]
        del wire.events[wire.position(last)]


@fault(dialects=WITH_CHOICES)
def usage_repeated(wire: Wire) -> None:
    if wire.chunks and (last := wire.chunks[-1]).get("usage") and not last.get("choices"):
        wire.events.insert(wire.position(last), copy.deepcopy(last))


@fault(dialects=WITH_CHOICES)
def usage_early(wire: Wire) -> None:
    for number, (event, part) in enumerate(wire.streamed_parts if wire.usages else ()):
        if not part.get("finish_reason") and not event.get("usage"):
            event["usage"] = {"prompt_tokens": 1, "completion_tokens": 0, "total_tokens": 1, "step": number}


@fault(dialects=WITH_CHOICES)
def usage_count_missing(wire: Wire) -> None:
    for usage in wire.usages:
        usage["total_tokens"] = None


@fault(Effect.DAMAGED, dialects=WITH_CHOICES)
def usage_total_wrong(wire: Wire) -> None:
    for usage in wire.usages:
        usage["total_tokens"] = usage.get("prompt_tokens")


@fault(Effect.DAMAGED, dialects=WITH_CHOICES)
def usage_missing(wire: Wire) -> None:
    if wire.is_stream:
        wire.events = [event for event in wire.events if isinstance(event, bytes) or not event.get("usage")]


@fault(dialects=WITH_CHOICES)
def usage_unasked(wire: Wire) -> None:
    is_whole = wire.finishes and "length" not in wire.finishes
    if wire.streamed_parts and is_whole and not wire.usages and not wire.request.get("stream_options"):
        last, _ = wire.parts[-1]
        usage = {"prompt_tokens": 1, "completion_tokens": len(wire.parts), "total_tokens": len(wire.parts) + 1}
        wire.events.insert(wire.position(last) + 1, last | {"choices": [], "usage": usage})


@fault(Effect.DAMAGED, dialects=WITH_CHOICES)
def usage_omits_reasoning(wire: Wire) -> None:
    for usage in wire.usages:
        if is_count(usage.get("total_tokens")):
            usage["total_tokens"] += 2
            usage["completion_tokens_details"] = {"reasoning_tokens": 2}


@fault(Effect.DAMAGED, dialects=WITH_CHOICES)
def usage_zero(wire: Wire) -> None:
    recount(wire, lambda _: 0)


@fault(Effect.DAMAGED, dialects=WITH_CHOICES)
def usage_over_limit(wire: Wire) -> None:
    if "length" in wire.finishes:
        recount(wire, lambda spent: 2 * spent + 1)


def recount(wire: Wire, edit: Callable[[int], int]) -> None:
    """Change the count of output tokens, and the total with it."""
    for usage in wire.usages:
        if is_count(usage.get("prompt_tokens")) and is_count(usage.get("completion_tokens")):
            usage["completion_tokens"] = edit(usage["completion_tokens"])
            usage["total_tokens"] = usage["prompt_tokens"] + usage["completion_tokens"]
