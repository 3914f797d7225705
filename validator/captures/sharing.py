"""Redacts a capture's credentials and masks its text, so that it can be stored or shared."""

import re
from dataclasses import replace

from ..checker import Checker
from ..dialects import DIALECTS, reason_not_to_check
from ..privacy import Masker, Redactor, blot
from ..protocol import Json, as_object, encode, is_array, objects_in, parse
from ..requests import Diagnosis, Outgoing, Try, stored_diagnoses
from .capture import Capture, dialect_of

_KEPT_HEADERS = ("content-type", "server", "retry-after")
_LONGEST_OPENING = 2**18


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
    notes = redactor.hide_in_json(capture.extra)
    for one in objects_in(notes.get("tries")):
        if "parameters" in one:  # They are a part of a request, and may have what the user's edits added.
            one["parameters"] = redactor.hide_in_body(one["parameters"])
    redacted, side = replace(capture, request=request, response=response, extra=notes), capture.client_side
    # The client's request may hold credentials that the translation left out.
    return redacted.with_client_side(redact(redact(side, redactor_for(side)), redactor)) if side else redacted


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
    tries, cause = objects_in(capture.extra.get("tries")), _cause_of(capture)
    change = Diagnosis.from_json(as_object(capture.extra.get("changed_start")), None, "")
    timing = {key: value for key, value in response.extra.items() if key == "timing"}
    translation = [_masked_cause(one).to_json() for one in stored_diagnoses(capture.extra.get("translation"))]
    masked = replace(
        capture,
        request=replace(request, path=path, body=body, extra={}),
        response=replace(response, headers=headers, body=masker.mask_wire(response.body), extra=timing),
        extra={key: value for key, value in capture.extra.items() if key in ("version", "unchecked", "injected")}
        | ({"tries": [_masked_try(one, masker) for one in tries]} if tries else {})
        | ({"cause": _masked_cause(cause).to_json()} if cause else {})
        | ({"changed_start": _masked_cause(change).to_json()} if change else {})
        | ({"translation": translation} if translation else {})
        | {"masked": True},
    )
    return masked.with_client_side(mask(side)) if (side := capture.client_side) else masked


def _cause_of(capture: Capture) -> Diagnosis | None:
    """A refusal's cause is read from its words, so it has to be found before they go."""
    response, dialect = capture.response, dialect_of(capture)
    if stored := Diagnosis.from_json(as_object(capture.extra.get("cause")), response.status, ""):
        return stored
    if not (dialect and response.status) or reason_not_to_check(dialect, response.status):
        return None
    checker = Checker(dialect, Outgoing.of(DIALECTS[dialect], capture.request.body, capture.request.path))
    checker.start(response.status, response.headers)
    checker.feed(response.body if response.status >= 400 else response.body[:_LONGEST_OPENING])
    checker.close(response.end)
    return checker.cause


def _masked_cause(cause: Diagnosis) -> Diagnosis:
    """Of its place, only the position in the conversation or among the tools is sure to be none of the user's words."""
    place = re.match(r"(messages|input|system|tools)\[\d+\]", cause.place or "")
    return replace(cause, subject=blot(cause.subject), paths=((place[0],),) if place else ())


def _masked_try(data: Json, masker: Masker) -> Json:
    one = Try.from_json(data)
    return replace(
        one,
        changes=tuple(change._replace(what=blot(change.what)) for change in one.changes),
        message=one.message and blot(one.message),
        diagnosis=one.diagnosis and _masked_cause(one.diagnosis),
        parameters=as_object(parse(masker.mask_wire(encode(one.parameters), joins_pieces=False))),
    ).to_json()


def _request_headers(capture: Capture) -> dict[str, str]:
    headers = as_object(capture.request.extra.get("headers"))
    return {name: str(value[0] if is_array(value) and value else value) for name, value in headers.items()}
