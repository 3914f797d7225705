"""HAR files, as browsers and debugging proxies export them."""

from dataclasses import replace

from ...protocol import End, Json, as_object, as_status, as_text, is_array, is_count, objects_in
from ..capture import Capture
from ..caveats import Caveats
from .contents import File
from .imported import Headers, as_capture, as_request, as_response, from_base64, from_text, read_entries

_FIREFOX_BODY_LIMIT = 2**20


def is_har(document: object) -> bool:
    return is_array(as_object(as_object(document).get("log")).get("entries"))


def read_har(document: Json, name: str) -> File:
    return read_entries(document["log"]["entries"], name, _read_entry)


def _read_entry(entry: Json, name: str) -> Capture:
    sent, received = entry["request"], entry["response"]
    content, status = as_object(received.get("content")), received.get("status")
    request = as_request(sent.get("method"), sent.get("url"), _body(as_object(sent.get("postData"))))
    body = _body(content) or _events(entry)
    response = as_response(as_status(status) or 0, _headers(received), body)
    if error := as_text(received.get("_error")):
        response = replace(response, end=End.CLIENT_LEFT if "ABORTED" in error else End.CUT)
    size = content.get("size")
    is_refusal_without_body = (response.status or 0) >= 400 and size == 0
    unchecked = None if body or is_refusal_without_body else "the HAR file does not hold the response's body"
    capture = as_capture(name, request, _headers(sent), response, _headers(received), unchecked)
    is_shortened = is_count(size) and size > max(len(body), _FIREFOX_BODY_LIMIT)
    return replace(capture, caveats=Caveats(is_excerpt=is_shortened))


def _headers(message: Json) -> Headers:
    return [(as_text(field.get("name")), as_text(field.get("value"))) for field in objects_in(message.get("headers"))]


def _body(content: Json) -> bytes:
    text = as_text(content.get("text"))
    return from_base64(text) if content.get("encoding") == "base64" else from_text(text)


def _events(entry: Json) -> bytes:
    """Chrome may keep a stream only as parsed events, and a sanitised export leaves out their data."""
    lines: list[str] = []
    for event in objects_in(entry.get("_eventSourceMessages")):
        if data := as_text(event.get("data")):
            name = as_text(event.get("eventName"))
            lines += [f"event: {name}\n"] if name not in ("", "message") else []
            lines += [*(f"data: {line}\n" for line in data.split("\n")), "\n"]
    return from_text("".join(lines))
