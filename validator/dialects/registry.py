"""The dialects, and how to tell which one an exchange is in."""

import re

from ... import specs
from ..protocol import DONE, Failure, Json, as_object, as_text, is_count, is_object, parse
from .base import Dialect
from .chat import Chat
from .completions import Completions
from .messages import Messages
from .responses import Responses
from .spec import EventSummary, Spec

_CLASSES: dict[str, type[Dialect]] = {}
DIALECTS: dict[str, Spec] = {}
MAIN = Chat.spec
"""The default dialect, which nearly every server has. It is assumed when nothing points to another."""


def register(kind: type[Dialect]) -> None:
    """Add a dialect. Raises TypeError if a method, an attribute or its schema is missing. `Spec` checks itself."""
    missing = [
        *sorted(kind.__abstractmethods__),
        *(name for name in ("spec", "editor_class") if not hasattr(kind, name)),
    ]
    if not missing and not (specs.ROOT / "schemas" / f"{kind.spec.name}.json").exists():
        missing.append(f"specs/schemas/{kind.spec.name}.json")
    if missing:
        raise TypeError(f"The dialect {kind.__name__} lacks {', '.join(missing)}.")
    _CLASSES[kind.spec.name], DIALECTS[kind.spec.name] = kind, kind.spec


for _kind in (Chat, Completions, Responses, Messages):
    register(_kind)

INPUT_KEYS = frozenset(spec.input_key for spec in DIALECTS.values())
"""The keys under which requests hold their conversation or prompt."""


def spec_of(dialect: str | None) -> Spec:
    return DIALECTS.get(dialect or "", MAIN)


def dialect_named(name: str) -> type[Dialect]:
    if name not in _CLASSES:
        raise ValueError(f"There is no dialect {name!r}. Use one of: {', '.join(DIALECTS)}.")
    return _CLASSES[name]


def dialect_of_route(method: str, path: str, body: object = None) -> str | None:
    """The dialect of a request, or None. Only the end of the path counts, because Azure and gateways add prefixes."""
    path = "/" + path.partition("?")[0].strip("/")
    if method.upper() != "POST":
        return None
    spec = next((spec for spec in DIALECTS.values() if re.search(f"{spec.route}$", path)), None)
    return spec.name if spec and (not is_object(body) or spec.claims(path, body)) else None


def error_body(dialect: str | None, failure: Failure) -> Json:
    return spec_of(dialect).error_body(failure)


def summarise_event(data: bytes) -> EventSummary:
    """Summarise an event in any dialect, since a faulty server may mix them. The text is empty if it is unreadable."""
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
