"""The verifiers, by the names that scenarios give them. Each flags what it finds, or raises `Skip`."""

from collections.abc import Awaitable, Callable

from ..trials import Trial
from . import accepted, isolation, models, overflow, refusal, replies, script, sdk, stops, sweep

VERIFIERS: dict[str, Callable[[Trial], Awaitable[None]]] = {
    "twins": replies.twins,
    "second-turn": replies.second_turn,
    "script": script.script,
    "sweep": sweep.sweep,
    "stop-word": stops.word,
    "stop-across-tokens": stops.across_tokens,
    "stop-near-miss": stops.near_miss,
    "accepted": accepted.accepted,
    "refusal": refusal.refusal,
    "overflow": overflow.overflow,
    "models": models.models,
    "sdk": sdk.stream_helper,
    "concurrent": isolation.concurrent,
    "isolation": isolation.after_a_cut,
    "hang-up": isolation.hang_up,
}
