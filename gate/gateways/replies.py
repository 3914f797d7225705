"""Checks that a valid reply passes through the gateway unchanged."""

from collections.abc import Iterator
from dataclasses import replace

from ...validator.dialects import spec_of
from ...validator.protocol import Choice
from ..scripts import Mismatch, compare
from .relayed import Relayed


def reply_mismatches(relayed: Relayed) -> Iterator[Mismatch]:
    """Compare the reply that the client got with the one that the upstream sent.

    A translating gateway may drop what the client's dialect cannot express, or what the client did not ask for.
    """
    answer, said = relayed.answer, relayed.said
    got, dialects = answer.choice, (answer.capture.dialect, relayed.sent.dialect)
    if not got.reasoning and _may_lack_reasoning(relayed):
        said = replace(said, parts=tuple(part for part in said.parts if part.kind != "reasoning"))
    refuses = any(part.kind == "refusal" for part in said.parts)
    if is_filtered(relayed) or refuses:
        yield from _in_refusal(
            relayed, got, has_field=refuses and all("refusal" in spec_of(one).parts for one in dialects)
        )
        got = replace(got, finish=None)
    for mismatch in compare(said.written, got):
        if mismatch.rule == "length-overwritten":
            mismatch = replace(mismatch, rule="output-changed")
        yield replace(mismatch, part="refusal") if refuses and mismatch.part == "text" else mismatch
    yield from _in_usage(relayed)


def is_filtered(relayed: Relayed) -> bool:
    reply = relayed.result.reply
    return bool(reply and reply.choices and reply.choices[0].finish == "content_filter")


def _may_lack_reasoning(relayed: Relayed) -> bool:
    """Whether the client's reply may lack the reasoning.

    It may if the gateway moved it to a custom field, or translated it for a client that is not owed any.
    """
    answer, thought = relayed.answer, "".join(relayed.said.written.passages("reasoning"))
    is_owed = answer.spec.shows_reasoning_if_asked and answer.prompt.reasoning
    is_elsewhere = thought.encode() in answer.capture.response.body
    return is_elsewhere or not (is_owed or answer.capture.dialect == relayed.sent.dialect)


def _in_refusal(relayed: Relayed, got: Choice, *, has_field: bool) -> Iterator[Mismatch]:
    """Check that a refusal or a filtered reply did not become a plain answer. Either may become the other."""
    if got.refusal or got.finish in ("content_filter", None):
        return
    if is_filtered(relayed):
        yield Mismatch("output-changed", "finish", "content_filter", got.finish or "")
    elif has_field and got.text:
        yield Mismatch("output-changed", "refusal", "a refusal", "an answer with its words")


def _in_usage(relayed: Relayed) -> Iterator[Mismatch]:
    """Compare the token usage. Invented counts are wrong even if the gateway never asked for the real ones."""
    true, got = relayed.said.usage(relayed.visit.asked), relayed.answer.usage
    expected, counted = (f"{usage.input} + {usage.output} tokens" for usage in (true, got))
    if relayed.answer.reply.usage is None:
        if not relayed.answer.breaks("usage-missing"):
            yield Mismatch("output-lost", "usage", expected, "")
    elif counted != expected:
        yield Mismatch("output-changed", "usage", expected, counted)
