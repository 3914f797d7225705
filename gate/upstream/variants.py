"""Applies named variants to a reply: content changes, unusual legal forms, failures and injected faults."""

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
"""A variant's name, or a function that edits the response."""


def _as_refusal(turn: ScriptedReply) -> ScriptedReply:
    return replace(turn, parts=tuple(Part("refusal", p.text) if p.kind == "text" else p for p in turn.parts))


def _ended_early(turn: ScriptedReply, finish: str) -> ScriptedReply:
    """End the reply with `finish`. Final text loses its second half, and a final call its closing characters."""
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
    """Apply those of `variants` that change the reply's content, and ignore the rest."""
    for name in variants:
        turn = _REWRITES[name](turn) if isinstance(name, str) and name in _REWRITES else turn
    return turn


def respond(dialect: str, request: Json, turn: ScriptedReply, variants: Sequence[Variant] = ()) -> Response | None:
    """Build the response to `request` with `variants` applied.

    None if the dialect cannot express the reply, or if a named variant changes nothing in it.
    """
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
