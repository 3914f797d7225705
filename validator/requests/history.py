"""Finds the client's faults in a conversation. It runs on every request, so it checks only structure, not text."""

from collections.abc import Iterator

from ..dialects import Spec
from ..protocol import Conversation, Part, is_object, parse, quote
from .diagnosis import Diagnosis
from .foreign import foreign_shape


def history_faults(spec: Spec, conversation: Conversation) -> Iterator[Diagnosis]:
    yield from filter(None, [foreign_shape(spec, conversation)])
    for part in [part for turn in conversation.turns for part in turn.parts if part.flaw]:
        if part.kind == "call":
            yield Diagnosis("history-call-malformed", "default", part.flaw, (part.place,))
        else:
            yield Diagnosis("reasoning-not-sent-back", "signature", paths=(part.place,))
    for call, result in [(tie.call, tie.result) for tie in conversation.ties if not (tie.call and tie.result)]:
        if call:
            yield Diagnosis("call-unanswered", "default", quote(call.id), (call.place,), (call.id,))
        elif result:
            case, place = "default" if result.id else "no-id", (*result.place, spec.result_id_key)
            yield Diagnosis("result-without-call", case, quote(result.id), (place,), (result.id,))


def unreadable_arguments(conversation: Conversation) -> Iterator[Diagnosis]:
    """Find past calls whose arguments are not a JSON object. OpenAI accepts those, so use this only after a refusal."""
    for call in filter(has_unreadable_arguments, conversation.parts("call")):
        flaw = f"has the arguments {quote(call.text)}, which are not a JSON object"
        within = ("function",) if "function" in call.source else ()
        yield Diagnosis("history-call-malformed", "default", flaw, ((*call.place, *within, "arguments"),))


def has_unreadable_arguments(call: Part) -> bool:
    return bool(call.id) and not (call.flaw or call.free_form or is_object(parse(call.text)))
