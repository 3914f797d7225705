"""The dialects, and how to tell which one an exchange is in."""

import re
from collections.abc import Mapping

from ..protocol import DONE, Failure, Json, as_object, as_text, is_count, is_object, parse
from .base import Dialect
from .chat import Chat
from .completions import Completions
from .messages import Messages
from .responses import Responses
from .spec import EventSummary, Spec

_CLASSES: dict[str, type[Dialect]] = {kind.spec.name: kind for kind in (Chat, Completions, Responses, Messages)}

DIALECTS: Mapping[str, Spec] = {name: kind.spec for name, kind in _CLASSES.items()}


def dialect_named(name: str) -> type[Dialect]:
    if name not in _CLASSES:
        raise ValueError(f"There is no dialect {name!r}. Use one of: {', '.join(DIALECTS)}.")
    return _CLASSES[name]


def dialect_of_route(method: str, path: str, body: object = None) -> str | None:
    """Only the ending counts, because Azure and gateways add prefixes."""
    path = "/" + path.partition("?")[0].strip("/")
    if method.upper() != "POST":
        return None
    spec = next((spec for spec in DIALECTS.values() if re.search(f"{spec.route}$", path)), None)
    return spec.name if spec and (not is_object(body) or spec.claims(path, body)) else None


def dialect_of_bytes(body: bytes) -> str | None:
    """The dialect of the first event, or of the body, that is clearly in one."""
    lines = [line.removeprefix(b"data:") for line in body[:1_000_000].splitlines()[:200]]
    for text in [*lines, body]:
        if is_object(data := parse(text)):
            for name, spec in DIALECTS.items():
                if spec.recognises(data):
                    return name
    return None


def error_body(dialect: str | None, failure: Failure) -> Json:
    """On a route of no dialect, an error has OpenAI's shape."""
    return DIALECTS[dialect or "chat"].error_body(failure)


def summarise_event(data: bytes) -> EventSummary:
    """A faulty server may mix dialects, so each is tried. The text is empty if nothing can be made of `data`."""
    if data.strip() == DONE:
        return EventSummary("done", "[DONE]")
    event = as_object(parse(data))
    if (error := event.get("error")) or event.get("type") == "error":
        return EventSummary("error", as_text(error) or as_text(as_object(error or event).get("message")))
    if summary := next(filter(None, (spec.summarise(event) for spec in DIALECTS.values())), None):
        return summary
    if as_text(event.get("type")) or not event.get("usage"):
        return EventSummary("other", as_text(event.get("type")))
    counts = (f"{key.removesuffix('_tokens')} {n}" for key, n in as_object(event["usage"]).items() if is_count(n))
    return EventSummary("usage", ", ".join(counts))


def reason_not_to_check(dialect: str | None, status: int | None) -> str | None:
    if dialect is None:
        return "not a route that wirelint knows"
    if dialect not in DIALECTS:
        return f"the dialect {dialect!r} is not one that wirelint knows"
    if status is not None and status != 200 and status < 400:
        return f"status {status} carries no reply"
    return None
