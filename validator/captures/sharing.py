"""Redacts a capture's credentials and masks its text, so that it can be stored or shared."""

import re
from dataclasses import replace

from ..privacy import Masker, Redactor, blot
from ..protocol import as_object, encode, is_array, parse
from .capture import Capture

_KEPT_HEADERS = ("content-type", "server", "retry-after")


def redactor_for(capture: Capture) -> Redactor:
    """Other recorders keep a request's headers, and may not have taken the key out."""
    headers = [*_request_headers(capture).items(), *(capture.response.headers or {}).items()]
    return Redactor(headers, capture.request.path, capture.request.body)


def redact(capture: Capture, redactor: Redactor) -> Capture:
    request, response = capture.request, capture.response
    extra = redactor.hide_in_body({key: value for key, value in request.extra.items() if key != "headers"})
    if kept := redactor.hide_in_headers(_request_headers(capture)):
        extra["headers"] = kept
    path, body = redactor.hide_in_path(request.path), redactor.hide_in_body(request.body)
    response = replace(
        response,
        headers=response.headers and redactor.hide_in_headers(response.headers),
        body=redactor.hide_in_reply(response.body, response.status),
        problem=response.problem and redactor.hide_in_text(response.problem),
    )
    request = replace(request, path=path, body=body, extra=extra)
    return replace(capture, request=request, response=response, extra=redactor.hide_in_json(capture.extra))


def mask(capture: Capture) -> Capture:
    request, response = capture.request, capture.response
    masker = Masker(request.body)
    body = request.body
    if isinstance(body, str):
        body = masker.mask_text(body)
    elif body is not None:
        body = parse(masker.mask_wire(encode(body), joins_pieces=False))
    path = re.sub(r"(?<=\?).*", lambda query: blot(query[0]), request.path)
    headers = response.headers and {k: v for k, v in response.headers.items() if k.lower() in _KEPT_HEADERS}
    timing = {key: value for key, value in response.extra.items() if key == "timing"}
    return replace(
        capture,
        request=replace(request, path=path, body=body, extra={}),
        response=replace(response, headers=headers, body=masker.mask_wire(response.body), extra=timing),
        extra={key: value for key, value in capture.extra.items() if key in ("version", "unchecked", "injected")}
        | {"masked": True},
    )


def _request_headers(capture: Capture) -> dict[str, str]:
    headers = as_object(capture.request.extra.get("headers"))
    return {name: str(value[0] if is_array(value) and value else value) for name, value in headers.items()}
