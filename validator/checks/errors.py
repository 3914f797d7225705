"""Finding a server's error, whatever its shape."""

import html
import re
from http import HTTPStatus
from typing import Any

from ..protocol import Failure, Json, as_object, as_text, encode, is_array, is_object, objects_in

_CONTEXT_OVERFLOW = re.compile(
    r"context[ _](length|size|window)|prompt (is )?too long|too many (prompt )?tokens|exceeds? .{0,30}context",
    re.I,
)
_STATUS_BY_WORD = {
    "invalid_request": 400,
    "invalid_prompt": 400,
    "badrequest": 400,
    "authentication": 401,
    "permission": 403,
    "not_found": 404,
    "billing": 402,
    "request_too_large": 413,
    "rate_limit": 429,
    "insufficient_quota": 429,
    "overloaded": 503,
    "timeout_error": 504,
}
_ERROR_KEYS = ("error_message", "error_msg", "errorMessage", "errors")
_MESSAGE_KEYS = ("message", "detail", "msg", *_ERROR_KEYS, "error")
_REPLY_KEYS = frozenset({"id", "object", "created", "model", "choices", "usage", "system_fingerprint"})


def find_error(data: object, event_name: str | None = None) -> Failure | None:
    if is_array(data) and data:
        data = data[0]
    if not is_object(data):
        return _failure(data, {}) if event_name == "error" else None
    if "error" in data and _is_set(data["error"]):
        siblings = {key: value for key, value in data.items() if key != "error" and key not in _REPLY_KEYS}
        if is_object(data["error"]):
            return _failure(data["error"], siblings)
        # Beside a bare label such as "Bad Request", the other keys are the error's own.
        return _failure(siblings | {"error": data["error"]}, {})
    for choice in objects_in(data.get("choices")):
        if (error := choice.get("error") or as_object(choice.get("delta")).get("error")) and _is_set(error):
            return _failure(error, {})
    if "error" in (event_name, data.get("type"), data.get("object")):
        return _failure(data, {})
    if not _REPLY_KEYS.isdisjoint(data):
        return None
    is_error = _is_bare_error(data) or (event_name in (None, "message") and _is_gateway_error(data))
    return _failure(data, {}) if is_error else None


def read_error(body: bytes, status: int) -> Failure:
    """Make a Failure from an error response that `find_error` cannot read, such as HTML or plain text."""
    text = body[:100_000].decode(errors="replace")
    if text.lstrip().startswith("<"):
        # Python refuses to read an entity of thousands of digits.
        text = html.unescape(re.sub(r"<(script|style)\b.*?(</\1>|\Z)|<[^<>]*>|&#\d{9,}", " ", text, flags=re.S | re.I))
    phrase = next((known.phrase for known in HTTPStatus if known == status), f"HTTP {status}")
    return Failure(" ".join(text.split())[:2000] or phrase, status)


def tells_of_overflow(message: str) -> bool:
    return bool(_CONTEXT_OVERFLOW.search(message))


def _is_set(error: object) -> bool:
    return any(error.values()) if is_object(error) else bool(error)


def _is_bare_error(data: Json) -> bool:
    labelled = "code" in data or as_text(data.get("type")).lower().endswith("error") or len(data) == 1
    return bool(data.get("detail")) or (bool(as_text(data.get("message"))) and labelled)


def _is_gateway_error(data: Json) -> bool:
    """Whether `data` is a web framework's or a gateway's error envelope. A named or typed event never is."""
    if "type" in data:
        return False
    has_failed = data.get("success") is False or data.get("status") in ("error", "failed")
    has_code = bool(data.get("msg")) and data.get("code") not in (None, 0, 200, "0", "200")
    return has_failed or has_code or any(map(data.get, _ERROR_KEYS))


def _failure(error: Any, siblings: Json) -> Failure:
    fields = dict(error) if is_object(error) else {"message": error}
    said = next((fields.pop(key) for key in _MESSAGE_KEYS if fields.get(key)), error)
    message = as_text(said) or encode(said).decode()
    kind, param, code = (fields.pop(key, None) for key in ("type", "param", "code"))
    fields.pop("object", None)
    status = _status(message, f"{kind} {code}", code, fields.get("status"), fields.get("status_code"))
    kind = None if kind == "error" else as_text(kind) or None
    siblings = {key: value for key, value in siblings.items() if key not in ("type", "sequence_number")}
    return Failure(message, status, kind, _optional_text(param), _optional_text(code), fields, siblings)


def _status(message: str, labels: str, *numbers: object) -> int:
    for number in numbers:
        if re.fullmatch(r"[45][0-9][0-9]", str(number)):
            return int(str(number))
    for word, status in _STATUS_BY_WORD.items():
        if word in labels.lower():
            return status
    return 400 if _CONTEXT_OVERFLOW.search(f"{message} {labels}") else 502


def _optional_text(value: object) -> str | None:
    return value if value is None or isinstance(value, str) else encode(value).decode()
