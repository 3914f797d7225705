"""Checks for replies that finish normally but are empty, and for streams that arrive in one burst."""

from collections.abc import Callable

from ..protocol import Choice, Event, Pace, ParsedRequest, Usage
from .exchange import Exchange

_FEW_TOKENS = 10  # An empty reply costs a few, for the markers that open and end it.
_LONG_WAIT = 0.5
_SECONDS_A_TOKEN = 0.0002  # No model writes this fast.
_MANY_TOKENS = 16


def check_substance(
    exchange: Exchange, event: Event, choice: Choice, usage: Usage | None, *, has_reasoned: bool = False
) -> None:
    """Flag an empty reply. Only for a choice that ended naturally and has no output that `Choice` cannot represent."""
    request = exchange.request
    if choice.text.strip() or choice.calls or choice.refusal or request.stop:
        return
    spent = _visible_tokens(usage) if (request.choices or 1) == 1 else 0
    if choice.reasoning.strip() or has_reasoned or (usage and usage.reasoning and spent < _FEW_TOKENS):
        exchange.flag("reply-empty", event, "reasoning")
    elif spent - len(choice.text) >= _FEW_TOKENS:
        # After a tool's result the model may have finished, and an error would fail a job that is done.
        exchange.flag("tokens-not-delivered", event, repairable=not _follows_a_result(request), spent=spent).fail()
    else:
        exchange.flag("reply-empty", event)


def check_pace(exchange: Exchange, pace: Pace, events: int, usage: Callable[[], Usage | None]) -> None:
    """Flag a stream that arrived in one burst. Text in a single piece proves nothing: many servers send calls so."""
    pieces = max(map(len, exchange.texts), default=0)
    if pace.first_byte >= _LONG_WAIT and pieces > 1:
        tokens, span = max(_visible_tokens(usage()), pieces), pace.last_byte - pace.first_byte
        if tokens >= _MANY_TOKENS and span < tokens * _SECONDS_A_TOKEN:
            exchange.flag("stream-buffered", None, events=events, wait=pace.first_byte, span=span * 1000)


def _visible_tokens(usage: Usage | None) -> int:
    return (usage.output or 0) - (usage.reasoning or 0) if usage else 0


def _follows_a_result(request: ParsedRequest) -> bool:
    return any(turn.of_kind("result") for turn in request.conversation().new_turns)
