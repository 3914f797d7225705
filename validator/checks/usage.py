"""The arithmetic of token counts."""

from typing import NamedTuple

from ..protocol import Event, Json, Spot, Usage, as_object, is_count
from .exchange import Exchange
from .prompt import check_prompt_length

_CACHE_KEYS = ("cache_read_input_tokens", "cache_creation_input_tokens")


class UsageKeys(NamedTuple):
    input: str
    output: str
    total: str
    """Empty in a dialect that has no total, and counts cached tokens apart from the input."""


def adds_up(usage: Json, keys: UsageKeys) -> bool:
    """Whether input plus output equals the total. If so, no arithmetic rule fires."""
    spent, made, total = usage.get(keys.input), usage.get(keys.output), usage.get(keys.total)
    return type(spent) is int and type(made) is int and type(total) is int and spent + made == total


def counts_in(usage: Json, keys: UsageKeys) -> Usage:
    details = as_object(usage.get(f"{keys.output}_details"))
    reasoning = details.get("reasoning_tokens", usage.get("reasoning_tokens"))  # SGLang has it beside the counts.
    cached = as_object(usage.get(f"{keys.input}_details")).get("cached_tokens", usage.get(_CACHE_KEYS[0]))
    counts = [count if is_count(count) else None for count in (*map(usage.get, keys), reasoning, cached)]
    return Usage(*counts, input_apart=0 if keys.total else sum(filter(is_count, map(usage.get, _CACHE_KEYS))))


def read_usage(exchange: Exchange, spot: Spot, keys: UsageKeys) -> Usage | None:
    """Check the usage object at `spot`. None if it counts nothing."""
    event, usage = spot.event, spot.value
    if adds_up(usage, keys):
        return counts_in(usage, keys)
    given = [key for key in keys if usage.get(key) is not None]
    if len(given) < len(keys):
        key = next(key for key in keys if key not in given)
        derived = _derive(usage, keys, key)
        fix = exchange.flag("usage-count-missing", event, repairable=derived is not None or not given, key=key)
        if not given:
            fix.set_at(spot, None)
            return None
        if derived is not None:
            fix.set(usage, key, derived)
    counts = counts_in(usage, keys)
    if counts.input is not None and counts.output is not None and counts.total is not None:
        _check_total(exchange, event, usage, keys, counts.total - counts.input - counts.output)
    return counts


def check_final_usage(exchange: Exchange, event: Event, usage: Usage, *, has_output: bool) -> None:
    request = exchange.request
    check_prompt_length(exchange, event, usage)
    if usage.output == 0 and has_output:
        exchange.flag("usage-zero", event)
    elif (
        request.limit is not None
        and request.limit_binds_usage
        and (usage.output or 0) > request.limit * (request.choices or 1)
    ):
        exchange.flag("usage-over-limit", event, spent=usage.output, limit=request.limit)


def _derive(usage: Json, keys: UsageKeys, missing: str) -> int | None:
    """Compute the `missing` count from the other two."""
    first, second = (usage.get(key) for key in keys if key != missing)
    if not is_count(first) or not is_count(second):
        return None
    derived = first + second if missing == keys.total else second - first
    return derived if derived >= 0 else None


def _check_total(exchange: Exchange, event: Event, usage: Json, keys: UsageKeys, surplus: int) -> None:
    if not surplus:
        return
    if surplus == as_object(usage.get(f"{keys.output}_details")).get("reasoning_tokens"):
        if fix := exchange.flag("usage-omits-reasoning", event, key=keys.output, reasoning=surplus):
            fix.set(usage, keys.output, usage[keys.output] + surplus)
    else:
        total = usage[keys.total]
        exchange.flag("usage-total-wrong", event, total=total, expected=total - surplus)
