"""Redacts a capture's credentials and masks its text, so that it can be stored or shared."""

import re
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from typing import Any

from ..checker import Checker
from ..dialects import DIALECTS, reason_not_to_check
from ..findings import rules
from ..privacy import Masker, Redactor, blot
from ..protocol import INSTRUCTING, Json, as_object, encode, is_array, is_count, is_object, objects_in, parse
from ..requests import REWRITES, Diagnosis, Outgoing, Try, known_parameters, stored_diagnoses
from .capture import Capture, dialect_of

_KEPT_HEADERS = ("content-type", "server", "retry-after")
_LONGEST_OPENING = 2**18
_KEPT_KEYS = ("version", "unchecked", "injected", "faults_due")
_FLAGS = ("open", "parser_works", "has_ended_bare")
_CONVERSATION_KEYS = frozenset(key for spec in DIALECTS.values() for key in spec.conversation_keys)
_QUOTE_OR_WORD = re.compile(r'"((?:[^"\\]|\\.)*+)"?|[\w$]+')
_WORD = re.compile(r"[\w$]+")
_MORE_WORDS = (
    "added ask asked begins body dropped left line lowered optional removed row sent set straight two usage values "
    "without"
)
"""Words for edits and causes that the catalogue lacks."""


def redactor_for(capture: Capture, headers: Iterable[tuple[str, str]] = ()) -> Redactor:
    """Other recorders keep a request's headers, and may not have taken the key out. The proxy gives its `headers`."""
    headers = [*headers, *_request_headers(capture).items(), *(capture.response.headers or {}).items()]
    # A credential that an edit or the translation left out may still be echoed, as in the refusal of an earlier try.
    others = [*(side.request.body for side in capture.sides.values()), *(one.parameters for one in capture.tries)]
    body = capture.request.body
    if others and is_object(body):
        body = body | {"": [body.get(""), *(_settings_in(as_object(other)) for other in others)]}
    return Redactor(headers, capture.request.path, body)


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
    sides = capture.sides
    notes = redactor.hide_in_json({key: value for key, value in capture.extra.items() if key not in sides})
    for one in objects_in(notes.get("tries")):
        if "parameters" in one:  # They are a part of a request, and may have what the user's edits added.
            one["parameters"] = redactor.hide_in_body(one["parameters"])
    redacted = replace(capture, request=request, response=response, extra=notes)
    for key, side in sides.items():
        redacted = redacted.with_side(redact(side, redactor), key)
    return redacted


def mask(capture: Capture) -> Capture:
    """The names of refused and edited parameters are kept, since a request cannot bring the refusal back without."""
    tries, cause = capture.tries, _cause_of(capture)
    places = (one.place or "" for one in (cause, *(one.diagnosis for one in tries)) if one)
    names = {*(name for one in tries for name in one.parameters), *places}
    return _mask(capture, cause, set(filter(_is_protocol_word, names)))


def _mask(capture: Capture, cause: Diagnosis | None, names: set[str]) -> Capture:
    request, response = capture.request, capture.response
    masker = Masker(request.body)
    body = request.body
    if isinstance(body, str):
        body = masker.mask_text(body)
    elif body is not None:
        body = _masked_json(body, masker, names)
    path = re.sub(r"(?<=\?).*", lambda query: blot(query[0]), request.path)
    headers = response.headers and {k: v for k, v in response.headers.items() if k.lower() in _KEPT_HEADERS}
    timing = {key: value for key, value in response.extra.items() if key == "timing"}
    masked = replace(
        capture,
        request=replace(request, path=path, body=body, extra={}),
        response=replace(response, headers=headers, body=masker.mask_wire(response.body), extra=timing),
        extra=_masked_notes(capture, cause, masker, names),
    )
    for key, side in capture.sides.items():
        other = _mask(side, None, names)
        # Another request spares other words, which would make one response look like two.
        masked = masked.with_side(replace(other, response=masked.response) if side.response is response else other, key)
    return masked


def _masked_json(value: object, masker: Masker, names: set[str]) -> Any:
    """`names` are keys at the top that stay."""
    if not is_object(value) or names.isdisjoint(value):
        return parse(masker.mask_wire(encode(value), joins_pieces=False))
    masked: Json = {}
    for name, member in value.items():
        one = as_object(_masked_json({name: member}, masker, set()))
        masked |= {name: next(iter(one.values()), None)} if name in names else one
    return masked


def _settings_in(body: Json) -> Json:
    """A request without its conversation, but with the tools that entries of that declare."""
    entries = (entry for key in _CONVERSATION_KEYS for entry in objects_in(body.get(key)))
    declared = [{"tools": entry["tools"]} for entry in entries if "tools" in entry]
    return {key: value for key, value in body.items() if key not in _CONVERSATION_KEYS} | {"": declared}


def _masked_notes(capture: Capture, cause: Diagnosis | None, masker: Masker, names: set[str]) -> Json:
    extra = capture.extra
    change = Diagnosis.from_json(as_object(extra.get("changed_start")), None, "")
    notes: Json = {
        "mode": "mode" in extra and capture.mode.value,
        "request_repair": capture.request_repair,
        "keep_alives": is_count(extra.get("keep_alives")) and extra["keep_alives"],
        **{flag: extra.get(flag) is True for flag in _FLAGS},
        "tries": [_masked_try(one, masker, names).to_json() for one in capture.tries],
        "cause": cause and _masked_cause(cause).to_json(),
        "changed_start": change and _masked_cause(change).to_json(),
        "translation": [_masked_cause(one).to_json() for one in stored_diagnoses(extra.get("translation"))],
        "masked": True,
    }
    return {key: extra[key] for key in _KEPT_KEYS if key in extra} | {key: one for key, one in notes.items() if one}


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
    """Its place is kept as far as that is made of positions and the protocol's own keys."""
    place = ""
    for step in re.findall(r"\[\d{1,6}\]|\.?[^.\[]+|\[", cause.place or ""):
        if not (step[1:-1].isdecimal() and step[0] == "[") and not _is_protocol_word(step.lstrip(".")):
            break
        place += step
    return replace(cause, subject=_masked_account(cause.subject), paths=((place,),) if place else ())


def _masked_try(one: Try, masker: Masker, names: set[str]) -> Try:
    """Of the server's message, only the names of the place that it objects to are kept."""
    cause = one.diagnosis and _masked_cause(one.diagnosis)
    return replace(
        one,
        changes=tuple(change._replace(what=_masked_account(change.what)) for change in one.changes),
        message=one.message and _masked_words(one.message, _WORD.findall((cause and cause.place) or "")),
        diagnosis=cause,
        parameters=as_object(_masked_json(one.parameters, masker, names)),
    )


def _masked_words(text: str, kept: list[str]) -> str:
    return "".join(part if part in kept else blot(part) for part in re.split(r"([\w$]+)", text))


def _masked_account(text: str) -> str:
    """For wirelint's own account of a request. What it quotes from there is kept only if it is the protocol's."""
    parts: list[str] = []
    end = 0
    for found in _QUOTE_OR_WORD.finditer(text):
        if found[1] is None:
            is_kept = found[0] in _own_words() or _is_protocol_word(found[0]) or re.fullmatch(r"[0-9]{1,6}", found[0])
        else:
            is_kept = all(map(_is_protocol_word, found[1].split(".")))
        parts += blot(text[end : found.start()]), found[0] if is_kept else blot(found[0])
        end = found.end()
    return "".join([*parts, blot(text[end:])])


def _is_protocol_word(word: str) -> bool:
    """Whether it is a role, a parameter, or a key that masking keeps in a request or a schema."""
    if word in (*INSTRUCTING, "assistant", "tool") or any(word in known_parameters(one) for one in DIALECTS.values()):
        return True
    probes = (encode(probe) for probe in ({word: None}, {"tools": [{"parameters": {word: None}}]}))
    return bool(_WORD.fullmatch(word)) and any(_plain_masker().mask_wire(probe) == probe for probe in probes)


@cache
def _plain_masker() -> Masker:
    return Masker(None)


@cache
def _own_words() -> frozenset[str]:
    """Those in which wirelint tells of refusals and edits."""
    about_requests = (rule for rule in rules().values() if rule.family == "requests")
    texts = [text for rule in about_requests for text in (rule.summary, rule.repair or "", *rule.messages.values())]
    return frozenset(
        _WORD.findall(" ".join([*texts, *(one.does for one in REWRITES.values()), *DIALECTS, _MORE_WORDS]))
    )


def _request_headers(capture: Capture) -> dict[str, str]:
    headers = as_object(capture.request.extra.get("headers"))
    return {name: str(value[0] if is_array(value) and value else value) for name, value in headers.items()}
