"""The dialects, and how to tell which one an exchange is in."""

import re

from .chat import Chat
from .completions import Completions
from .dialect import Dialect
from .jsontext import is_object, parse
from .messages import Messages
from .responses import Responses

_DIALECTS: dict[str, type[Dialect]] = {dialect.name: dialect for dialect in (Chat, Completions, Responses, Messages)}

DIALECTS = tuple(_DIALECTS)


def dialect_named(name: str) -> type[Dialect]:
    if name not in _DIALECTS:
        raise ValueError(f"There is no dialect {name!r}. Use one of: {', '.join(DIALECTS)}.")
    return _DIALECTS[name]


def dialect_of_route(method: str, path: str) -> str | None:
    """Only the ending counts, because Azure and gateways add prefixes."""
    path = "/" + path.partition("?")[0].strip("/")
    if method.upper() != "POST":
        return None
    return next((name for name, dialect in _DIALECTS.items() if re.search(f"{dialect.route}$", path)), None)


def dialect_of_bytes(body: bytes) -> str | None:
    """The dialect of the first event, or of the body, that is clearly in one."""
    lines = [line.removeprefix(b"data:") for line in body[:1_000_000].splitlines()[:200]]
    for text in [*lines, body]:
        if is_object(data := parse(text)):
            for name, dialect in _DIALECTS.items():
                if dialect.recognises(data):
                    return name
    return None
