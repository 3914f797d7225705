"""The spec of Anthropic Messages."""

from ...protocol import Failure, Json, as_object, as_text
from ..spec import EventSummary, Spec
from .request import read_request

BLOCK_EVENTS = ("content_block_start", "content_block_delta", "content_block_stop")
EVENTS = ("message_start", *BLOCK_EVENTS, "message_delta", "message_stop")
OVERLOADED = 529
_ERROR_TYPES = {
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    503: "overloaded_error",
    504: "timeout_error",
    OVERLOADED: "overloaded_error",
}


def _recognises(data: Json) -> bool:
    return data.get("type") in (*EVENTS, "message") or (data.get("type") == "error" and "request_id" in data)


def _is_event(data: Json) -> bool:
    return data.get("type") in (*EVENTS, "ping")


def _error_body(failure: Failure) -> Json:
    kind = failure.type
    if kind in (None, "server_error") or failure.status in _ERROR_TYPES:
        kind = _ERROR_TYPES.get(failure.status, "api_error" if failure.status >= 500 else "invalid_request_error")
    labels = {key: value for key, value in {"param": failure.param, "code": failure.code}.items() if value}
    error = failure.details | labels | {"type": kind, "message": failure.message}
    return {**failure.siblings, "type": "error", "error": error}


def _summarise(data: Json) -> EventSummary | None:
    kind, delta = as_text(data.get("type")), as_object(data.get("delta"))
    for key in ("text", "thinking", "partial_json"):
        if key in delta:
            label = "text" if key == "text" else "reasoning" if key == "thinking" else "call"
            return EventSummary(label, as_text(delta[key]) or kind)
    if kind == "message_delta":
        return EventSummary("finish", f"{kind} {as_text(delta.get('stop_reason'))}".rstrip())
    if name := as_text(as_object(data.get("content_block")).get("name")):
        return EventSummary("call", f"{kind} {name}")
    if kind in ("message_start", "message_stop"):
        return EventSummary("start" if kind == "message_start" else "done", kind)
    return None


MESSAGES = Spec(
    name="messages",
    path="/messages",
    route=r"^(?!.*/threads/).*/messages",  # An Assistants thread has messages too.
    input_key="messages",
    instruction_keys=("system",),
    finish_words={"stop": "end_turn", "length": "max_tokens", "tool_calls": "tool_use", "content_filter": "refusal"},
    finish_pattern=rb'"stop_reason"\s*:\s*"(\w+)"',
    key_header="X-Api-Key",
    required_headers={"anthropic-version": "2023-06-01"},
    error_fields=("type",),
    read_request=read_request,
    recognises=_recognises,
    is_event=_is_event,
    summarise=_summarise,
    error_body=_error_body,
)
