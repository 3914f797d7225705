"""Checks the value of `finish_reason`."""

from ...checks import Exchange, meaning_of, tells_of_failure
from ...delivery import Fix
from ...protocol import ABSENT, Spot, as_text

REASONS = ("stop", "length", "tool_calls", "content_filter", "function_call")


def read_finish_reason(exchange: Exchange, spot: Spot, *, streamed: bool) -> str | None:
    """Check the finish reason at `spot`, and return its standard form. One that reports a failure fails the reply."""
    event, part, key = spot
    said = part.get(key, ABSENT)
    if said in ("stop", "tool_calls") and (native := as_text(part.get("native_finish_reason"))):
        return _read_native(exchange, spot, native)
    if said is None or said in REASONS:
        return said
    word = said.strip().lower() if isinstance(said, str) else None
    if said is ABSENT or said is False or word in ("", "null", "none"):
        if streamed:
            rule = "finish-reason-key-missing" if said is ABSENT else "finish-reason-empty"
            exchange.flag(rule, event, said=None if said is ABSENT else said).set_at(spot, None)
        return None
    if reason := meaning_of(word or ""):
        exchange.flag("finish-reason-alias", event, said=said, expected=reason).set_at(spot, reason)
        return reason
    if tells_of_failure(word or ""):
        return _fail(exchange.flag("finish-reason-failure", event, said=said), spot)
    fix = exchange.flag("finish-reason-unknown", event, said=said)
    return _fail(fix, spot) if fix else str(said)


def _read_native(exchange: Exchange, spot: Spot, native: str) -> str:
    """Check `native_finish_reason`, since gateways report a provider's reason that they do not know as a normal end."""
    said: str = spot.value
    if tells_of_failure(native):
        return _fail(exchange.flag("finish-reason-failure", spot.event, said=native), spot)
    if meaning_of(native) == "length":
        exchange.flag("length-overwritten", spot.event, "native", said=said, native=native).set_at(spot, "length")
        return "length"
    return said


def _fail(fix: Fix, spot: Spot) -> str:
    fix.set_at(spot, None)
    fix.fail()
    return "error"
