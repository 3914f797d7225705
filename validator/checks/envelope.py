"""Checks the fields that identify a reply and that every event repeats: id, object, created and model."""

from datetime import UTC, datetime
from typing import Any

from ..delivery import Fix
from ..protocol import Event, Json, Spot, as_text, is_count
from .exchange import Exchange

_LATEST_SECONDS = 10**11  # The year 5138. Anything later is in a smaller unit.


class Envelope:
    """Keeps each envelope field at the first valid value that it had."""

    def __init__(self, exchange: Exchange, *, id_prefix: str, created_key: str | None = "created") -> None:
        self.fields: Json = {}
        self._stand_ins: dict[str, Fix] = {}
        """The fields that a repair has had to make up."""
        self._exchange = exchange
        self._id_prefix = id_prefix
        self._created_key = created_key

    def check(self, event: Event, holder: Json, kind: str, kind_key: str = "object") -> None:
        pinned = self.fields
        if pinned and pinned.items() <= holder.items() and type(holder.get(self._created_key or "", 0)) is int:
            return
        self._check_name(event, holder, "id")
        if holder.get(kind_key) != kind:
            case = "default" if kind_key in holder else "missing"
            facts: Json = {"key": kind_key, "value": holder.get(kind_key), "expected": kind}
            self._exchange.flag("object-wrong", event, case, **facts).set(holder, kind_key, kind)
        pinned[kind_key] = kind
        if self._created_key:
            self._check_created(event, holder, self._created_key)
        self._check_name(event, holder, "model")

    def supplied(self, event: Event, fix: Fix, kind: str, kind_key: str = "object") -> Json:
        """The envelope fields for an event that `fix` inserts near `event`. Any still missing are made up now."""
        self.fields.setdefault(kind_key, kind)
        for key in filter(None, ("id", self._created_key, "model")):
            self._pinned(event, key, fix)
        return dict(self.fields)

    def _pinned(self, event: Event, key: str, fix: Fix) -> Any:
        exchange = self._exchange
        if key not in self.fields:
            stand_ins = {
                "id": self._id_prefix + exchange.make_id(event),
                "model": exchange.request.model or "unknown",
            }
            self.fields[key] = stand_ins.get(key, exchange.now)
            self._stand_ins[key] = fix
        return self.fields[key]

    def _check_name(self, event: Event, holder: Json, key: str) -> None:
        if as_text(holder.get(key)):
            self._pin(event, holder, key, f"{key}-changed")
        else:
            fix = self._exchange.flag(f"{key}-missing", event)
            fix.set(holder, key, self._pinned(event, key, fix))

    def _check_created(self, event: Event, holder: Json, key: str) -> None:
        value = holder.get(key)
        # Responses' schema allows a fraction.
        is_number = is_count(value) or (key == "created_at" and type(value) is float and value >= 0)
        if is_number and holder[key] < _LATEST_SECONDS:
            self._pin(event, holder, key, "created-changed")
            return
        if seconds := _as_seconds(value):
            self.fields.setdefault(key, seconds)
        rule = "created-missing" if value is None else "created-invalid"
        fix = self._exchange.flag(rule, event, key=key, value=value)
        fix.set(holder, key, self._pinned(event, key, fix))

    def _pin(self, event: Event, holder: Json, key: str, rule_id: str) -> None:
        first = self.fields.setdefault(key, holder[key])
        if holder[key] != first and key in self._stand_ins:
            self._stand_ins[key].set_at(Spot(event, holder, key), first)
        elif holder[key] != first:
            self._exchange.flag(rule_id, event, key=key, value=holder[key], first=first).set(holder, key, first)


def _as_seconds(value: Any) -> int | None:
    try:
        seconds = int(float(value))
    except (TypeError, ValueError, OverflowError):
        try:
            moment = datetime.fromisoformat(as_text(value))
        except ValueError:
            return None
        seconds = int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())
    while seconds >= _LATEST_SECONDS:
        seconds //= 1000
    return seconds if seconds > 0 else None
