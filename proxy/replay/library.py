"""Chooses the capture that answers a request."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from ...validator import Capture, CaptureError, Request, Response
from ...validator.captures import dialect_of
from ...validator.dialects import DIALECTS, dialect_of_route, error_body
from ...validator.faults import Fault
from ...validator.privacy import Redactor
from ...validator.protocol import JSON, Failure, Json, as_object, as_text, encode, quote
from ..recording import is_stream
from .playback import Playback, with_faults

NAME_HEADER = "X-Wirelint-Capture"

_CONVERSATION = {key for spec in DIALECTS.values() for key in spec.conversation_keys}
_MODELS = "GET /models"


@dataclass(frozen=True)
class Answer:
    """`name` is the capture's, if one was found. `remarks` say how it was chosen, and what was done to it."""

    playback: Playback
    name: str | None
    remarks: Sequence[str]


@dataclass
class _Held:
    capture: Capture
    asked: Json
    is_for_stream: bool
    plays: int = 0


class Library:
    """The captures to replay. Those that fit a request equally well take turns. Raises CaptureError.

    With `exact`, a request must name a capture or have a recorded body.
    """

    def __init__(self, captures: Iterable[Capture], faults: Sequence[Fault] = (), *, exact: bool = False) -> None:
        self._faults = faults
        self._exact = exact
        self._routes: dict[str, list[_Held]] = defaultdict(list)
        for capture in captures:
            if (status := capture.response.status) is not None and not 100 <= status <= 999:
                raise CaptureError(f"{capture.name}: {status} is not an HTTP status")
            if status is not None and status < 200:
                continue  # A WebSocket, whose traffic is not recorded.
            capture = replace(capture, dialect=dialect_of(capture))
            asked = as_object(capture.request.body)
            is_for_stream = asked.get("stream") is True if asked else is_stream(capture.response)
            self._routes[capture.dialect or _route(capture.request)].append(_Held(capture, asked, is_for_stream))
        if not self._routes:
            raise CaptureError("there is no exchange to replay")
        for fault in faults:
            if not any(with_faults(capture, [fault])[1] for capture in self.captures):
                raise CaptureError(f"none of the replies has a place for the fault {fault.name}")

    @property
    def captures(self) -> list[Capture]:
        return [held.capture for route in self._routes.values() for held in route]

    def knows(self, request: Request) -> bool:
        return _route(request) in self._routes or _route(request) == _MODELS

    def answer(self, request: Request, name: str | None = None) -> Answer:
        route, asked = _route(request), as_object(request.body)
        candidates = self._routes.get(route, [])
        if not candidates and route == _MODELS:
            return _own_answer(200, self._models(), "the models and names in the captures")
        if not candidates:
            return _refusal(request, f"no capture is for {route}; there are some for {', '.join(self._routes)}")
        named = [held for held in candidates if held.capture.name == (name or asked.get("model"))]
        if name and not named:
            return _refusal(request, f"no capture for {route} is named {quote(name)}")
        # A recording has lost the credentials that its request came with.
        forms = request, replace(request, body=Redactor((), request.path, request.body).hide_in_body(request.body))
        held = max(named or candidates, key=lambda held: (max(_fit(held, form) for form in forms), -held.plays))
        is_same, is_same_form, is_same_conversation = max(_fit(held, form) for form in forms)
        if self._exact and not (named or is_same):
            return _refusal(request, f"no capture has this request; {_difference(held, asked)}")
        held.plays += 1
        how = "same request" if is_same else "same conversation" if is_same_conversation else "next in turn"
        remarks = ["by name" if named else how]
        if not is_same_form:
            remarks.append(f'recorded {"with" if held.is_for_stream else "without"} "stream", unlike this request')
        response, injected = with_faults(held.capture, self._faults)
        remarks += (f"{'injected' if fault in injected else 'no place for'} {fault.name}" for fault in self._faults)
        return Answer(Playback.of(response), held.capture.name, remarks)

    def _models(self) -> Json:
        captures = [capture for capture in self.captures if capture.dialect]
        models = [as_text(as_object(capture.request.body).get("model")) for capture in captures]
        names = dict.fromkeys(filter(None, [*models, *(capture.name for capture in captures)]))
        listing = [{"id": name, "object": "model", "created": 0, "owned_by": "wirelint"} for name in names]
        return {"object": "list", "data": listing}


def _route(request: Request) -> str:
    """A dialect, or else a method and a path without its version."""
    path = request.path.partition("?")[0].rstrip("/").rpartition("/v1")[2]
    return dialect_of_route(request.method, request.path) or f"{request.method.upper()} {path or '/'}"


def _fit(held: _Held, request: Request) -> tuple[bool, bool, bool]:
    asked = as_object(request.body)
    conversation = [asked.get(key) for key in _CONVERSATION]
    return (
        held.capture.request.body == request.body,
        held.is_for_stream == (asked.get("stream") is True),
        any(conversation) and conversation == [held.asked.get(key) for key in _CONVERSATION],
    )


def _difference(nearest: _Held, asked: Json) -> str:
    keys = [key for key in asked | nearest.asked if asked.get(key, ...) != nearest.asked.get(key, ...)]
    return f"{quote(nearest.capture.name)} differs in {', '.join(map(quote, keys[:10])) or 'its body'}"


def _refusal(request: Request, reason: str) -> Answer:
    dialect = dialect_of_route(request.method, request.path)
    failure = Failure(f"wirelint replay: {reason}", 404, "invalid_request_error", code="no-capture")
    return _own_answer(404, error_body(dialect, failure), reason)


def _own_answer(status: int, body: Json, remark: str) -> Answer:
    return Answer(Playback.of(Response(status, {"content-type": JSON}, encode(body))), None, [remark])
