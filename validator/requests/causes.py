"""Finds the likely cause of a refusal.

Servers word their errors in every way, so no message is looked up whole. A cause is argued from the status, from the
places and names that the message has in common with the request, and from the kinds of words in specs/refusals.yaml.
The causes are tried in order, those with the most telling evidence first.
"""

import re
from collections.abc import Callable
from dataclasses import replace

from ..checks import Exchange, tells_of_lost_query, tells_of_overflow
from ..dialects import DIALECTS, Spec, spec_of
from ..findings import rules
from ..protocol import NO_ROUTE, Failure, Json, as_object, encode, is_count
from . import conversation_causes, parameter_causes
from .diagnosis import Diagnosis, listed
from .foreign import foreign_shape
from .limits import LIMIT_KEYS, quoted_limit, room_beside_prompt
from .refusal import Refusal

_BY_STATUS = {401: "key", 402: "quota", 407: "key", 429: "rate"}
_UNAVAILABLE = (408, 502, 503, 504, 529)
_DOUBLED = re.compile(r"/v1/+v1/")
_UNVERSIONED = re.compile(rf"(?:^|[\s\"'(]|:\d+)(?:{'|'.join(spec.path for spec in DIALECTS.values())})\b")


def diagnose(
    status: int | None,
    message: str,
    request: Json | None = None,
    spec: Spec | None = None,
    *,
    labels: str = "",
    path: str = "",
) -> Diagnosis:
    """Diagnose why a server refused a request. With no evidence, the rule is `request-refused` or `server-failed`.

    `message` is the server's, or any text that holds it, such as a body or a client's exception. `labels` is more
    evidence that is not worth showing, such as the error's `param` and `code`. `path` is the request's, if known.
    """
    refusal = Refusal(status, message, labels, as_object(request), spec, path)
    found = next(filter(None, (cause(refusal) for cause in _CAUSES)), None) or _unexplained(refusal)
    objects = refusal.says("unsupported") or refusal.says("no-thinking")
    lacks_the_field = refusal.says("extra-field") or (objects and not refusal.says("a-value"))
    return replace(found, status=status, said=refusal.said, lacks_the_field=lacks_the_field)


def diagnose_failure(status: int | None, failure: Failure, request: Json, spec: Spec, path: str = "") -> Diagnosis:
    labels = [f"param: {failure.param}" if failure.param else "", failure.code or ""]
    labels += [encode(failure.details).decode()] if failure.details else []  # A gateway keeps the true error there.
    diagnosis = diagnose(status, failure.message, request, spec, labels=", ".join(filter(None, labels)), path=path)
    # Some servers put the reason in the param.
    has_only_a_param = failure.param and " " in failure.param and failure.param not in failure.message
    return replace(diagnosis, said=f"{diagnosis.said}: {failure.param}") if has_only_a_param else diagnosis


def diagnose_exchange(exchange: Exchange, failure: Failure, path: str) -> Diagnosis | None:
    """Diagnose an exchange's error. One under status 200 can count: some servers send headers before they validate."""
    body, spec = exchange.request.body, spec_of(exchange.dialect)
    if exchange.is_refused:
        return diagnose_failure(failure.status if failure.status >= 400 else None, failure, body, spec, path)
    diagnosis = None if exchange.has_output else diagnose(None, failure.message, body, spec, path=path)
    return diagnosis if diagnosis and diagnosis.faults_the_request else None


def _access(refusal: Refusal) -> Diagnosis | None:
    by_status = _BY_STATUS.get(refusal.status or 0)
    said = next(filter(refusal.says, ("policy", "quota", "rate", "key")), None)
    is_telling = by_status != "key" and (by_status or said == "policy" or not refusal.mentions)
    case = (is_telling and said) or by_status
    return Diagnosis("access-refused", case) if case else None


def _size(refusal: Refusal) -> Diagnosis | None:
    if refusal.says("call-id") or refusal.says("limit-range") or refusal.has_word("context_management"):
        return None
    if tells_of_lost_query(refusal.words) and (not refusal.body or refusal.conversation.said_by("user")):
        return Diagnosis("prompt-truncated", "query")
    if refusal.says("context") or tells_of_overflow(refusal.words):
        body = refusal.body or {LIMIT_KEYS[0]: quoted_limit(refusal.said)}
        for key in LIMIT_KEYS:
            if is_count(body.get(key)) and room_beside_prompt(refusal.said, body[key]):
                return Diagnosis("context-exceeded", "limit", paths=((key,),))
        return Diagnosis("context-exceeded", paths=((refusal.key,),) if refusal.body else ())
    return Diagnosis("context-exceeded", "bytes") if refusal.status == 413 or refusal.says("bytes") else None


def _model(refusal: Refusal) -> Diagnosis | None:
    if refusal.says("other-route"):
        return Diagnosis("model-unfit", "route", paths=(("model",),))
    return Diagnosis("model-unknown", paths=(("model",),)) if refusal.says("model") else None


def _dialect(refusal: Refusal) -> Diagnosis | None:
    is_about_the_body = refusal.status in (400, 422, 500, None) and not (refusal.says("busy") or refusal.says("route"))
    return foreign_shape(refusal.spec, refusal.conversation) if is_about_the_body and refusal.mentions else None


def _beta(refusal: Refusal) -> Diagnosis | None:
    objects = refusal.says("unsupported") or refusal.says("range")
    if not (refusal.says("beta") and objects) or refusal.says("beta-wanted"):
        return None
    names = tuple(dict.fromkeys(re.findall(r"\b[a-z][a-z0-9-]{1,80}-20\d\d-?\d\d-?\d\d\b", refusal.words)))
    return Diagnosis("parameter-refused", "beta", listed(names, "a value"), names=names)


def _output(refusal: Refusal) -> Diagnosis | None:
    """Detect a failure on the model's output. Tried first, since the message quotes that output's arbitrary words."""
    is_in_history = refusal.says("arguments") and conversation_causes.faults_in(refusal)
    return Diagnosis("server-failed", "output") if refusal.says("output") and not is_in_history else None


def _route(refusal: Refusal) -> Diagnosis | None:
    is_bare = refusal.status in NO_ROUTE and refusal.says("not-found") and not refusal.names_the_model
    if not (is_bare or refusal.says("route")):
        return None
    path = refusal.path or refusal.words
    if _DOUBLED.search(path):
        return Diagnosis("route-missing", "doubled")
    if _UNVERSIONED.search(path):
        return Diagnosis("route-missing", "unversioned")
    cases = (name for name in DIALECTS if name in rules()["route-missing"].messages)
    named = [name for name in cases if refusal.dialect == name or DIALECTS[name].path in refusal.words]
    return Diagnosis("route-missing", next(iter(named), "default"))


def _unexplained(refusal: Refusal) -> Diagnosis:
    status = refusal.status
    if status == 403:
        return Diagnosis("access-refused", "key" if refusal.says("key") else "forbidden")
    if status in _UNAVAILABLE or refusal.says("busy"):
        return Diagnosis("server-failed", "unavailable")
    if refusal.says("memory"):
        return Diagnosis("server-failed", "memory")
    if refusal.says("template"):
        return Diagnosis("request-refused", "template")
    if status in (400, 422):
        if faults := conversation_causes.faults_in(refusal):
            return faults[0]
        if invalid := parameter_causes.invalid_value(refusal, list(refusal.body)):
            return invalid
        if refusal.says("not-json") and not refusal.body:
            return Diagnosis("request-invalid", "json")
    is_model = any(mention.path == ("model",) for mention in refusal.mentions)
    if status and status < 500 and (is_model or (refusal.names_the_model and not refusal.says("unsupported"))):
        return Diagnosis("model-unknown", paths=(("model",),))
    if status and status >= 500:
        return Diagnosis("server-failed")
    paths = tuple(mention.path for mention in refusal.mentions)
    return Diagnosis("request-refused", "placed" if paths else "default", paths=paths)


_CAUSES: tuple[Callable[[Refusal], Diagnosis | None], ...] = (
    _output,
    _access,
    _size,
    _beta,
    _model,
    _dialect,
    conversation_causes.reasoning,
    conversation_causes.faulty_history,
    conversation_causes.media,
    conversation_causes.order,
    parameter_causes.schema,
    parameter_causes.tools,
    conversation_causes.role,
    conversation_causes.item,
    parameter_causes.parameter,
    _route,
)
