"""Servers that refuse a request which OpenAI would take. Each looks at the request, and refuses it every time."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from wirelint.gate.upstream import SIGNATURE
from wirelint.validator import End, Response

REASONING = "The word must be in that file."

Request = dict[str, Any]
Refuser = Callable[[Request], Response | None]

_KNOWN_PARAMETERS = {"model", "messages", "input", "instructions", "stream", "tools", "tool_choice", "max_tokens"}
_KNOWN_KEYWORDS = {"type", "description", "properties", "required", "items", "enum"}


def error(status: int, message: str) -> Response:
    kind = "invalid_request_error" if status < 500 else "server_error"
    return _json(status, {"error": {"message": message, "type": kind, "param": None, "code": None}})


def role(request: Request) -> Response | None:
    """A chat template without `developer`, or in Chat, where no agent sends that, one without `system`."""
    roles = {entry.get("role") for entry in _history(request)}
    if "developer" in roles:
        return error(400, "Unexpected message role.")
    return error(500, "System role not supported") if "messages" in request and "system" in roles else None


def parameter(request: Request) -> Response | None:
    """A pydantic model that forbids what it does not list."""
    complaint = {"type": "extra_forbidden", "msg": "Extra inputs are not permitted"}
    extra = [complaint | {"loc": ["body", key], "input": request[key]} for key in request.keys() - _KNOWN_PARAMETERS]
    return _json(422, {"detail": extra}) if extra else None


def schema(request: Request) -> Response | None:
    """It names only the first keyword that it does not know."""
    for number, tool in enumerate(_functions(request.get("tools", []))):
        for keyword in _keywords(tool.get("parameters", {})):
            if keyword not in _KNOWN_KEYWORDS:
                place = f"tools[0].function_declarations[{number}].parameters"
                return error(400, f"Invalid JSON payload received. Unknown name \"{keyword}\" at '{place}'.")
    return None


def reasoning_sent(request: Request) -> Response | None:
    for number, entry in enumerate(_history(request)):
        if "reasoning_content" in entry:
            return error(400, f"'messages.{number}' : property 'reasoning_content' is unsupported")
        if entry.get("type") == "reasoning":
            return error(400, "Unsupported input item type: reasoning")
    return None


def reasoning_missing(request: Request) -> Response | None:
    if _has_calls(request) and REASONING not in json.dumps(_history(request)):
        name = "reasoning_content" if "messages" in request else "reasoning_text"
        return error(400, f"The `{name}` in the thinking mode must be passed back to the API.")
    return None


def signature_sent(request: Request) -> Response | None:
    if SIGNATURE not in json.dumps(_history(request)):
        return None
    if "messages" in request:
        return error(400, "Corrupted thought signature.")
    return error(400, "The encrypted content could not be verified.")


def signature_missing(request: Request) -> Response | None:
    if _has_calls(request) and SIGNATURE not in json.dumps(_history(request)):
        return error(400, "Function call is missing a thought_signature in functionCall parts.")
    return None


def _json(status: int, body: object) -> Response:
    return Response(status, {"content-type": "application/json"}, json.dumps(body).encode(), End.CLEAN)


def _history(request: Request) -> list[dict[str, Any]]:
    return request.get("messages") or request["input"]


def _has_calls(request: Request) -> bool:
    return any(entry.get("tool_calls") or entry.get("type") == "function_call" for entry in _history(request))


def _functions(tools: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    for tool in tools:
        yield tool.get("function", tool)
        yield from _functions(tool.get("tools", []))


def _keywords(node: dict[str, Any]) -> Iterator[str]:
    yield from node
    for inner in [*node.get("properties", {}).values(), *filter(None, [node.get("items")])]:
        yield from _keywords(inner)
