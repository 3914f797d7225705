"""Compares the streamed and the non-streamed reply to the same request."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from ...validator.protocol import Choice, Json, Shape, parse, shape_of
from ..scripts import format_calls, is_subsequence
from ..server import Answer

TRAITS = {"a template marker in its text": "text", "text": "text", "reasoning": "reasoning", "a tool call": "call"}
"""The kinds of output that `traits` looks for, and the part of a reply that each is in."""


@dataclass(frozen=True)
class Difference:
    """One difference between the streamed and the non-streamed reply.

    `is_loss` says that one is the other with something left out, which sampling seldom explains.
    """

    rule: str
    part: str
    facts: Json
    is_loss: bool = True


def differences(stream: Answer, body: Answer) -> list[Difference]:
    """The differences in what a deterministic server must keep the same."""
    is_spent = stream.met_its_limit or body.met_its_limit
    choices = zip(stream.reply.choices, body.reply.choices, strict=False)
    pairs = [_with_finishes(streamed, whole, is_spent=is_spent) for streamed, whole in choices]
    if not body.spec.body_holds_cut_arguments:
        pairs = [(streamed, _with_cut_input(whole, streamed)) for streamed, whole in pairs]
    found = [difference for streamed, whole in pairs for difference in _between(streamed, whole)]
    if all(difference.is_loss for difference in found):
        found += _in_usage("output", stream.usage.output, body.usage.output)
    return found


def input_differences(stream: Answer, body: Answer) -> list[Difference]:
    """Compare the input token counts, unless a cache was used: Messages leaves cached tokens out of its count."""
    if stream.usage.input_apart or body.usage.input_apart:
        return []
    return _in_usage("input", stream.usage.input, body.usage.input)


def traits(answer: Answer) -> set[str]:
    """The kinds of output in a reply. Even on a nondeterministic server they must not depend on streaming."""
    choice = answer.choice
    has = answer.breaks("template-marker-leaked"), choice.text.strip(), choice.reasoning.strip(), choice.calls
    return {trait for trait, present in zip(TRAITS, has, strict=True) if present}


def settled_text(text: str) -> str:
    """Strip white space and any trailing U+FFFD.

    A limit may split a character, whose first bytes a server may send as U+FFFD or drop.
    """
    return text.rstrip("\ufffd").strip()


def _with_finishes(stream: Choice, body: Choice, *, is_spent: bool) -> tuple[Choice, Choice]:
    """Fill in a missing finish reason from the other reply, so the rest is still compared. Another rule reports it."""
    finish = stream.finish or body.finish or ("length" if is_spent else "stop")
    return replace(stream, finish=stream.finish or finish), replace(body, finish=body.finish or finish)


def _between(stream: Choice, body: Choice) -> Iterator[Difference]:
    if stream.finish == body.finish == "length" and abs(len(stream.calls) - len(body.calls)) == 1:
        mode, has = ("stream", stream) if len(stream.calls) > len(body.calls) else ("body", body)
        yield Difference("cut-call-differs", "calls", {"mode": mode, "name": has.calls[-1].name})
        stream, body = (_without_cut_call(choice, has) for choice in (stream, body))
    for part in ("reasoning", "text", "refusal"):
        yield from _in_text(part, getattr(stream, part), getattr(body, part))
    if [call.meaning for call in stream.calls] != [call.meaning for call in body.calls]:
        yield _unequal("call", format_calls(stream.calls), format_calls(body.calls))
    if stream.finish != body.finish and not (stream.calls and {stream.finish, body.finish} == {"stop", "tool_calls"}):
        yield Difference("twins-differ", "finish", {"stream": stream.finish, "body": body.finish})


def _with_cut_input(body: Choice, stream: Choice) -> Choice:
    """Copy the stream's truncated arguments into the body.

    A Messages body holds a tool's input as an object, so it cannot hold half of one.
    """
    if body.finish != "length" or not body.calls or len(body.calls) != len(stream.calls):
        return body
    if shape_of(cut := stream.calls[-1].arguments) is Shape.COMPLETE and parse(body.calls[-1].arguments):
        return body
    return replace(
        body, parts=tuple(replace(part, text=cut) if part is body.calls[-1] else part for part in body.parts)
    )


def _without_cut_call(choice: Choice, has_it: Choice) -> Choice:
    """Remove the unfinished call that only one mode parsed. The other mode may have it as text."""
    if choice is has_it:
        return replace(choice, parts=tuple(part for part in choice.parts if part is not choice.calls[-1]))
    return choice.with_text(has_it.text) if choice.text.strip().startswith(has_it.text.strip()) else choice


def _in_text(part: str, stream: str, body: str) -> Iterator[Difference]:
    if settled_text(stream) != settled_text(body):
        yield _unequal(part, stream, body)
    elif stream.rstrip("\ufffd") != body.rstrip("\ufffd") and stream.strip():
        yield Difference("twin-spacing-differs", part, {"stream": stream, "body": body})


def _unequal(part: str, stream: str, body: str) -> Difference:
    short, long = sorted((stream, body), key=len)
    is_loss = is_subsequence(short, long)
    change = "changed" if not is_loss else "lost" if short == stream else "added"
    return Difference("twins-differ", part, {"stream": stream, "body": body, "change": change}, is_loss)


def _in_usage(part: str, stream: int | None, body: int | None) -> list[Difference]:
    if stream is None or body is None or stream == body:
        return []
    return [Difference("twin-usage-differs", part, {"stream": stream, "body": body})]
