"""The value of `finish_reason`."""

from ..events import ABSENT, Spot
from ..exchange import Exchange

REASONS = ("stop", "length", "tool_calls", "content_filter", "function_call")

_ALIASES = {
    alias: reason
    for reason, aliases in {
        "stop": "eos eos_token end_turn end stop_sequence stop_token complete completed",
        "length": "max_tokens max_length max_output_tokens model_length token_limit model_context_window_exceeded",
        "tool_calls": "tool_call tool_use function_calls",
        "content_filter": "content_filtered sensitive safety recitation refusal blocklist prohibited_content",
        "function_call": "",
    }.items()
    for alias in [reason, *aliases.split()]
}
_FAILURES = ("abort", "error", "cancel", "timeout", "fail", "insufficient", "malformed", "interrupt")


def read_finish_reason(exchange: Exchange, spot: Spot, *, streamed: bool) -> str | None:
    """The standard reason at `spot`, if any. One that tells of a failure, or might, fails the reply."""
    event, part, key = spot
    said = part.get(key, ABSENT)
    if said is None or said in REASONS:
        return said
    word = said.strip().lower() if isinstance(said, str) else None
    if said is ABSENT or word in ("", "null", "none"):
        if streamed:
            rule = "finish-reason-key-missing" if said is ABSENT else "finish-reason-empty"
            exchange.flag(rule, event, said=None if said is ABSENT else said).set_at(spot, None)
        return None
    if word in _ALIASES:
        exchange.flag("finish-reason-alias", event, said=said, expected=_ALIASES[word]).set_at(spot, _ALIASES[word])
        return _ALIASES[word]
    is_failure = any(sign in (word or "") for sign in _FAILURES)
    fix = exchange.flag("finish-reason-failure" if is_failure else "finish-reason-unknown", event, said=said)
    fix.set_at(spot, None)
    fix.fail()
    return "error"
