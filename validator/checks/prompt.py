"""Signs that the server has cut the prompt to fit its context."""

import re

from ..delivery import Fix
from ..protocol import Event, Failure, Usage
from .exchange import Exchange

_FEWEST_WORDS = 200
_WORDS_A_TOKEN = 1.5  # Whole prompts were measured at 0.99 or less, and cut ones at 1.9 or more.
_NO_QUERY = re.compile("no user query found", re.I)


def check_prompt_length(exchange: Exchange, event: Event, usage: Usage) -> None:
    request, tokens = exchange.request, usage.prompt
    most = max(tokens * _WORDS_A_TOKEN, _FEWEST_WORDS)
    if tokens and request.most_words > most and (words := request.words) > most:
        fix = exchange.flag("prompt-truncated", event, subject=f"{words:,} words, but the usage counts {tokens:,}")
        fix.fail(Failure.of_overflow("prompt-truncated", f"the server read only {tokens} tokens of {words} words"))


def check_lost_query(exchange: Exchange, event: Event, failure: Failure) -> Fix | None:
    """Check whether an error response shows that the user's message was truncated away. If so, return the fix."""
    if not (tells_of_lost_query(failure.message) and exchange.request.conversation().said_by("user")):
        return None
    fix = exchange.flag("prompt-truncated", event, "query")
    fix.fail(Failure.of_overflow("prompt-truncated", "the server cut the user's message out of it"))
    return fix


def tells_of_lost_query(message: str) -> bool:
    """Whether this is the error that Qwen's templates raise on a conversation with no user message."""
    return bool(_NO_QUERY.search(message))
