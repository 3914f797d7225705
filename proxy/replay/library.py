"""Chooses the capture that answers a request."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from ...validator import Capture, CaptureError, Request, Response
from ...validator.captures import dialect_of
from ...validator.dialects import DIALECTS, dialect_of_route, error_body, spec_of
from ...validator.faults import Fault
from ...validator.privacy import Redactor
from ...validator.protocol import JSON, Failure, Json, as_object, as_text, encode, quote
from ..recording import is_stream
from .fit import Asked
from .playback import Playback, with_faults
from .schedule import Schedule

NAME_HEADER = "X-Wirelint-Capture"

_MODELS = "GET /models"


@dataclass(frozen=True)
class Answer:
    """The response chosen for a request, with its capture's name and remarks on how it was chosen and edited."""

    playback: Playback
    name: str | None
    remarks: Sequence[str]


@dataclass
class _Held:
    capture: Capture
    asked: Asked
    plays: int = 0
    stray_plays: int = 0
    """Replays for unrelated requests. They are counted apart, so that they do not advance a conversation."""


class Library:
    """The captures to replay. Those that fit a request equally well take turns. Raises CaptureError.

    With `exact`, a request must name a capture or have a recorded body.
    """

    def __init__(
        self,
        captures: Iterable[Capture],
        faults: Sequence[Fault] = (),
        *,
        exact: bool = False,
        schedule: Schedule | None = None,
    ) -> None:
        self._schedule = schedule or Schedule()
        self._faults = faults
        self._exact = exact
        self._routes: dict[str, list[_Held]] = defaultdict(list)
        for capture in captures:
            if (status := capture.response.status) and not 100 <= status <= 999:
                raise CaptureError(f"{capture.name}: {status} is not an HTTP status")
            if status is not None and status < 200:
                continue  # A WebSocket, whose traffic is not recorded, or a request that a browser gave up.
            capture = replace(capture, dialect=dialect_of(capture))
            asked = as_object(capture.request.body)
            is_for_stream = asked.get("stream") is True if asked else is_stream(capture.response)
            held = _Held(capture, Asked(spec_of(capture.dialect), capture.request.body, is_for_stream))
            self._routes[capture.dialect or _route(capture.request)].append(held)
        if not self._routes:
            raise CaptureError("there is no exchange to replay")
        for fault in faults:
            self._expect_a_place(fault)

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
        if asked and not named:
            wanted = _choices(route, asked)
            candidates = [held for held in candidates if _choices(route, held.asked.fields) <= wanted]
            if not candidates:
                return _refusal(request, f"each capture for {route} is of more choices than the {wanted} asked for")
        return self._play(request, named or candidates, is_named=bool(named))

    def _play(self, request: Request, candidates: Sequence[_Held], *, is_named: bool) -> Answer:
        # A recorded request has its credentials redacted, so compare a redacted copy too.
        bodies = request.body, Redactor((), request.path, request.body).hide_in_body(request.body)
        forms = [Asked(candidates[0].asked.spec, body, as_object(body).get("stream") is True) for body in bodies]
        fits = [max(held.asked.fit(form) for form in forms) for held in candidates]
        fit = max(fits)
        best = [held for held, its in zip(candidates, fits, strict=True) if its == fit]
        is_stray = not (is_named or fit.reason)
        held = min(best, key=lambda held: held.plays + is_stray * held.stray_plays)
        if self._exact and not (is_named or fit.same_body):
            return _refusal(request, f"no capture has this request; {_difference(held, forms[0].fields)}")
        held.plays += not is_stray
        held.stray_plays += is_stray
        remarks = ["by name" if is_named else fit.reason or "next in turn"]
        if not fit.same_form:
            remarks.append(f'recorded {"with" if held.asked.is_stream else "without"} "stream", unlike this request')
        due = self._schedule.due(self._faults, held.capture.dialect, request.body)
        response, injected = self._schedule.inject(held.capture, due)
        remarks += (f"{'injected' if fault in injected else 'no place for'} {fault.name}" for fault in due)
        return Answer(Playback.of(response), held.capture.name, remarks)

    def _expect_a_place(self, fault: Fault) -> None:
        turn = self._schedule.turn
        # A capture without its request may be played on any turn.
        due = self._schedule.due
        captures = (one for one in self.captures if not one.request.body or due([fault], one.dialect, one.request.body))
        if not any(with_faults(capture, [fault])[1] for capture in captures):
            replies = f"the replies on turn {turn}" if turn else "the replies"
            raise CaptureError(f"none of {replies} has a place for the fault {fault.name}")

    def _models(self) -> Json:
        captures = [capture for capture in self.captures if capture.dialect]
        models = [as_text(as_object(capture.request.body).get("model")) for capture in captures]
        names = dict.fromkeys(filter(None, [*models, *(capture.name for capture in captures)]))
        listing = [{"id": name, "object": "model", "created": 0, "owned_by": "wirelint"} for name in names]
        return {"object": "list", "data": listing}


def _route(request: Request) -> str:
    """A request's key in the library: its dialect, or else its method and its path without the version."""
    path = re.sub(r"^.*/v1(?=/|$)", "", request.path.partition("?")[0].rstrip("/"))
    return dialect_of_route(request.method, request.path) or f"{request.method.upper()} {path or '/'}"


def _choices(route: str, request: Json) -> int:
    return (DIALECTS[route].read_request(request).choices if route in DIALECTS else None) or 1


def _difference(nearest: _Held, asked: Json) -> str:
    recorded = nearest.asked.fields
    keys = [key for key in asked | recorded if asked.get(key, ...) != recorded.get(key, ...)]
    return f"{quote(nearest.capture.name)} differs in {', '.join(map(quote, keys[:10])) or 'its body'}"


def _refusal(request: Request, reason: str) -> Answer:
    dialect = dialect_of_route(request.method, request.path)
    failure = Failure(f"wirelint replay: {reason}", 404, "invalid_request_error", code="no-capture")
    return _own_answer(404, error_body(dialect, failure), reason)


def _own_answer(status: int, body: Json, remark: str) -> Answer:
    return Answer(Playback.of(Response(status, {"content-type": JSON}, encode(body))), None, [remark])
