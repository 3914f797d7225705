"""Checks of the dialects' readers and writers, for generated requests and recorded ones alike."""

from dataclasses import replace
from itertools import groupby

from wirelint.validator.dialects import Draft
from wirelint.validator.protocol import Part, Shape, Usage, shape_of, text_of


def said(parts):
    """All that the model holds of these parts."""
    return [
        (part.kind, part.meaning if part.kind == "call" else part.all_text, part.id, part.signature or None)
        if part.kind not in ("other", "stored")
        else part.source
        for part in parts
        if part.all_text or part.signature or part.kind not in ("text", "reasoning", "refusal")
    ]


def reworded(conversation):
    """With other words in each text and result, other names for tools and calls, and other ids."""

    def part(old):
        if old.kind == "call" and old.id and old.name and not old.flaw:
            return replace(old, id=f"{old.id}!", name=f"{old.name}!")
        if old.kind == "result" and old.id:
            return replace(
                old,
                id=f"{old.id}!",
                text=old.text and f"{old.text}!",
                content=old.content and [*map(part, old.content)],
            )
        return replace(old, text=f"{old.text}!") if old.kind == "text" else old

    def turn(old):
        return replace(old, parts=list(map(part, old.parts)))

    tools = [tool._replace(name=f"{tool.name}!") if tool.name else tool for tool in conversation.tools]
    instructions = conversation.instructions and turn(conversation.instructions)
    return replace(conversation, turns=list(map(turn, conversation.turns)), tools=tools, instructions=instructions)


def contents(conversation):
    turns = [turn for turn in (conversation.instructions, *conversation.turns) if turn]
    return [(turn.role, said(turn.parts)) for turn in turns], [
        (tool.name, tool.parameters) for tool in conversation.tools
    ]


def check_request(spec, body):
    """It is written back as it was, and that is not because the writer only hands back what was read."""
    conversation = spec.read_conversation(body)
    assert spec.write_conversation(conversation) == body
    changed = reworded(conversation)
    assert contents(spec.read_conversation(spec.write_conversation(changed))) == contents(changed)


def check_reply(spec, body):
    """Each choice's parts come back from a body and from a stream that were written from them."""
    for choice in spec.read_reply(body).choices:
        for turn in choice.turns:
            assert spec.write_turn(turn, 0) == [turn.source]
        for stream in (False, True):
            events = spec.write_reply(Draft(spec.read_request({"stream": stream}), choice, Usage(1, 1, 2), 1, 1, "m"))
            (again,) = spec.read_reply(spec.gather(events) if stream else events[0]).choices
            can_hold = stream or spec.body_holds_cut_arguments
            expected = [part if can_hold or not _is_cut(part) else replace(part, text="{}") for part in choice.parts]
            assert said(_joined(again.parts)) == said(_joined(expected))


def _is_cut(part):
    return part.kind == "call" and shape_of(part.text) is Shape.CUT


def _joined(parts):
    """Chat has one string for the texts that a faulty server sent as a list."""
    for is_text, run in groupby(parts, lambda part: part.kind == "text"):
        some = list(run)
        yield from [Part("text", text_of(some))] if is_text else some
