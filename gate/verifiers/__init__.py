"""The verifiers, by the names that scenarios give them. Each flags what it finds, or raises `Skip`."""

from collections.abc import Awaitable, Callable

from ..trials import Trial
from . import (
    accepted,
    generated,
    isolation,
    models,
    overflow,
    parsers,
    prompt,
    refusal,
    replies,
    script,
    sdk,
    stops,
    sweep,
)
from .parsers import NOUNS, find_unparsed, needs_parser

__all__ = ["NOUNS", "VERIFIERS", "find_unparsed", "needs_parser"]

VERIFIERS: dict[str, Callable[[Trial], Awaitable[None]]] = {
    "twins": replies.twins,
    "second-turn": replies.second_turn,
    "script": script.script,
    "generated": generated.generated,
    "parsers": parsers.parsers,
    "prompt": prompt.prompt,
    "sweep": sweep.sweep,
    "stop-word": stops.word,
    "stop-across-tokens": stops.across_tokens,
    "stop-near-miss": stops.near_miss,
    "accepted": accepted.accepted,
    "refusal": refusal.refusal,
    "overflow": overflow.overflow,
    "long-history": overflow.long_history,
    "models": models.models,
    "sdk": sdk.stream_helper,
    "concurrent": isolation.concurrent,
    "isolation": isolation.after_a_cut,
    "hang-up": isolation.hang_up,
}
