"""Checks for events that give their type both in `event:` and in `data.type`, and for their required fields."""

from ..protocol import Event, Json, as_text, is_object
from .exchange import Exchange


def read_type(exchange: Exchange, event: Event) -> str:
    kind = as_text(event.data.get("type"))
    if not kind:
        kind = event.name or ""
        exchange.flag("event-type-missing", event, name=kind).set(event.data, "type", kind)
    elif event.name != kind:
        case, fits_a_line = "default" if event.name else "missing", kind.isprintable()
        exchange.flag("event-name-wrong", event, case, repairable=fits_a_line, name=event.name, type=kind).reframe(kind)
    return kind


def made_event(data: Json, near: Event | None = None) -> Event:
    return Event.made(data, data["type"], near.number if near else None)


def require(exchange: Exchange, event: Event, holder: Json, defaults: Json) -> None:
    """Flag each missing required field, and fill in its only possible value from `defaults`."""
    for key, default in defaults.items():
        if holder.get(key) is None or (default == {} and not is_object(holder[key])):
            exchange.flag("required-field-missing", event, key=key, default=default).set(holder, key, default)
