"""httpmock's recordings: YAML documents that each have a request under `when` and its response under `then`."""

import json
import re

from ...protocol import Json, as_object, as_status, as_text, objects_in
from ..capture import Capture
from .cassette import load_yaml
from .contents import File
from .imported import Headers, as_capture, as_request, as_response, from_base64, from_text, read_entries

_WHEN, _THEN = (re.compile(rb"^%s:[ \t]*\r?$" % key, re.M) for key in (b"when", b"then"))
_BETWEEN_DOCUMENTS = re.compile(rb"^---[ \t]*\r?$", re.M)


def looks_like_httpmock(text: bytes) -> bool:
    return bool(_WHEN.search(text, 0, 4096) and _THEN.search(text))


def read_httpmock(text: bytes, name: str) -> File:
    documents = _BETWEEN_DOCUMENTS.split(text)
    mocks = (
        load_yaml(document, f"{name}#{number}") for number, document in enumerate(filter(bytes.strip, documents), 1)
    )
    pairs = ({"request": mock.get("when"), "response": mock.get("then")} for mock in map(as_object, mocks) if mock)
    return read_entries(pairs, name, _read_mock)


def _read_mock(mock: Json, name: str) -> Capture:
    sent, received = mock["request"], mock["response"]
    request = as_request(sent.get("method"), sent.get("path"), _body(sent))
    response = as_response(as_status(received.get("status")) or 200, _headers(received), _body(received))
    is_missing = not response.body and ((response.status or 0) < 400 or "body_from_file" in received)
    unchecked = "the recording does not hold the response's body" if is_missing else None
    return as_capture(name, request, _headers(sent), response, _headers(received), unchecked)


def _headers(message: Json) -> Headers:
    return [(str(field.get("name")), str(field.get("value"))) for field in objects_in(message.get("header"))]


def _body(message: Json) -> bytes:
    if "json_body" in message:
        return json.dumps(message["json_body"], default=str, skipkeys=True).encode()
    return from_base64(message.get("body_base64")) or from_text(as_text(message.get("body")))
