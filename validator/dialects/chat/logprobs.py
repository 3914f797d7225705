"""Log probabilities in Chat's layout."""

from ...checks import Exchange
from ...protocol import Event, Json, as_object, is_array, objects_in

_LEGACY_KEYS = ("tokens", "token_logprobs", "top_logprobs")


def read_logprobs(exchange: Exchange, event: Event, logprobs: Json) -> int:
    """Check the layout of `logprobs`, and return the number of tokens in it."""
    tokens, scores, rivals = (logprobs.get(key) for key in _LEGACY_KEYS)
    if not has_own_layout(logprobs) and is_array(tokens) and is_array(scores):
        fix = exchange.flag("logprobs-legacy-layout", event)
        rivals = [*(rivals if is_array(rivals) else []), *[None] * len(tokens)]
        entries = [
            _entry(token, score) | {"top_logprobs": _rivals(others)}
            for token, score, others in zip(tokens, scores, rivals, strict=False)
        ]
        fix.set(logprobs, "content", entries)
    return count_scored(logprobs)


def has_own_layout(logprobs: Json) -> bool:
    return logprobs.get("content") is not None or "tokens" not in logprobs


def count_scored(logprobs: Json) -> int:
    return sum(len(objects_in(entries)) for entries in logprobs.values())


def _entry(token: object, score: object) -> Json:
    return {"token": token, "logprob": score, "bytes": None}


def _rivals(others: object) -> list[Json]:
    if is_array(others):
        return objects_in(others)
    return [_entry(token, score) for token, score in as_object(others).items()]
