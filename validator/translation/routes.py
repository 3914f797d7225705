"""Handles a translated dialect's other routes, which a Chat server does not have."""

import re
from collections.abc import Container

from ..dialects import DIALECTS, Spec
from ..protocol import Failure

_COUNTING = ("/count_tokens", "/input_tokens")


def refusal_of_route(path: str, *, wants_websocket: bool) -> tuple[Spec, Failure] | None:
    """The error for a WebSocket or a sub-route of a translated dialect, such as token counting. Otherwise None."""
    for spec in DIALECTS.values():
        found = re.search(f"{spec.route}(/.+)?$", path.rstrip("/")) if spec.bridge else None
        if found and wants_websocket:  # After any other status, Codex tries again for seconds.
            return spec, _refusal(426, "a translated reply comes over HTTP, and not over a WebSocket")
        if found and found[1] in _COUNTING:
            return spec, _refusal(404, "a Chat server has no route that counts tokens, and wirelint makes up no count")
        if found and found[1]:
            return spec, _refusal(404, "a Chat server has no such route, and wirelint stores nothing")
    return None


def spec_of_listing(method: str, path: str, headers: Container[str]) -> Spec | None:
    """For a request to /models, the translated dialect that its headers indicate. Otherwise None."""
    if method != "GET" or not re.search(r"/models(/|$)", path):
        return None
    marked = (spec for spec in DIALECTS.values() if spec.bridge and spec.required_headers)
    return next((spec for spec in marked if all(name in headers for name in spec.required_headers)), None)


def _refusal(status: int, reason: str) -> Failure:
    return Failure(f"wirelint: {reason}", status, code="not-translated", is_own=True)
