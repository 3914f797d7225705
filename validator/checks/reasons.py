"""The finish reasons that servers use, and their Chat equivalents."""

from ..protocol import Json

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
REASON_KEYS = ("finish_reason", "finishReason", "native_finish_reason", "stop_reason", "done_reason")
_FAILURES = ("abort", "error", "cancel", "timeout", "fail", "insufficient", "malformed", "interrupt")


def meaning_of(word: str) -> str | None:
    """The Chat finish reason that `word` stands for."""
    return _ALIASES.get(word.strip().lower())


def tells_of_failure(word: str) -> bool:
    return any(sign in word.lower() for sign in _FAILURES)


def reason_elsewhere(*holders: Json) -> str | None:
    """Find a finish reason in a place, or under a key, where no client looks for it."""
    for holder in holders:
        for word in filter(None, map(holder.get, REASON_KEYS)):
            if isinstance(word, str) and (meaning_of(word) or tells_of_failure(word)):
                return word
    return None


def is_cut_short(reason: str | None) -> bool:
    """Whether a finish reason means that the output may be truncated, as any but a natural end does."""
    return reason not in (None, "stop", "tool_calls", "function_call")
