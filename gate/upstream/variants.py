"""The named variants of a reply: changes to what is said, legal ways to say it, failures, and injectable faults."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from ...validator import Response
from ...validator.dialects import DIALECTS
from ...validator.faults import FAILURES, FAULTS, LEGAL_FORMS, Wire
from ...validator.protocol import Json, Part
from .reply import ScriptedReply

RETRY_AFTER = 1
"""The seconds that a 429 asks the client to wait."""

Variant = str | Callable[[Wire], None]
"""A name, or an edit of the caller's own."""


def _as_refusal(turn: ScriptedReply) -> ScriptedReply:
    return replace(turn, parts=tuple(Part("refusal", p.text) if p.kind == "text" else p for p in turn.parts))


def _ended_early(turn: ScriptedReply, finish: str) -> ScriptedReply:
    """A reply that ends in text loses the second half of that."""
    *before, last = turn.parts
    if last.kind != "call":
        last = replace(last, text=last.text[: len(last.text) // 2])
    return replace(turn, parts=(*before, last), finish=finish, is_cut=True, spends_limit=finish == "length")


_REWRITES: dict[str, Callable[[ScriptedReply], ScriptedReply]] = {
    "at-limit": lambda turn: _ended_early(turn, "length"),
    "filtered": lambda turn: _ended_early(turn, "content_filter"),
    "cut-call": lambda turn: replace(turn, is_cut=True),
    "refusal": _as_refusal,
    "unsplit": lambda turn: replace(turn, is_unsplit=True),
    "interleaved": lambda turn: replace(turn, is_interleaved=True),
}


def rewritten(turn: ScriptedReply, variants: Sequence[Variant]) -> ScriptedReply:
    """What is said in those variants."""
    for name in variants:
        turn = _REWRITES[name](turn) if isinstance(name, str) and name in _REWRITES else turn
    return turn


def respond(dialect: str, request: Json, turn: ScriptedReply, variants: Sequence[Variant] = ()) -> Response | None:
    """None if the dialect cannot say the turn, or the reply has no place for one of the named `variants`."""
    wire = rewritten(turn, variants).write(DIALECTS[dialect], request)
    if wire is None:
        return None
    for name in variants:
        if not isinstance(name, str):
            name(wire)
            continue
        if name in _REWRITES:
            plain = rewritten(turn, [other for other in variants if other != name]).write(DIALECTS[dialect], request)
            without = plain and plain.to_response()
        else:
            without = wire.to_response()
            (LEGAL_FORMS.get(name) or FAILURES.get(name) or FAULTS[name].inject)(wire)
        if wire.to_response() == without:
            return None
    response = wire.to_response()
    retry = {"retry-after": str(RETRY_AFTER)} if wire.status == 429 else {}
    return replace(response, headers={**(response.headers or {}), **retry})
