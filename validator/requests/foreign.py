"""Finds a body, a block or a tool that is written in a different dialect from the request's route."""

from collections.abc import Iterator
from functools import cache

from ..dialects import Spec
from ..protocol import Conversation, Json, Path, as_object, as_text
from .diagnosis import Diagnosis
from .refusal import table


def foreign_shape(spec: Spec, conversation: Conversation) -> Diagnosis | None:
    owners = _owners(spec.name)
    for mark, place in _marks(spec, conversation):
        if mark in owners:
            case = "body" if mark[0] == "body" else "default"
            subject = f'{mark[0]} {"with" if mark[0] != "block" else "of the type"} "{mark[1]}", as in {owners[mark]}'
            return Diagnosis("request-dialect-wrong", case, subject, (place,))
    return None


@cache
def _owners(dialect: str) -> dict[tuple[str, str], str]:
    """Map each key or type that this dialect lacks to the name of an API that has it."""
    shapes: Json = table()["shapes"]
    return {
        (kind, word): entry["title"]
        for entry in reversed(shapes.values())
        for kind in ("body", "message", "block", "tool")
        for word in entry.get(kind, ())
        if word not in shapes[dialect].get(kind, ())
    }


def _marks(spec: Spec, conversation: Conversation) -> Iterator[tuple[tuple[str, str], Path]]:
    body = conversation.source
    if spec.input_key not in body:
        yield from ((("body", key), (key,)) for key in body)
    for tool in conversation.tools[:1]:
        if tool.place[0] == "tools" and as_object(tool.source).get("type") in ("function", None):
            yield from ((("tool", key), tool.place) for key in as_object(tool.source) if not tool.schema)
    keys = {word for kind, word in _owners(spec.name) if kind == "message"}
    for turn in conversation.turns:
        if keys and turn.source and not keys.isdisjoint(as_object(turn.source)):
            yield from ((("message", key), turn.place) for key in sorted(keys) if turn.source.get(key))
        for part in turn.parts if turn.in_parts else ():
            if part.kind == "other" or (part.kind == "text" and part.source["type"] != "text"):
                yield ("block", as_text(as_object(part.source).get("type"))), part.place
