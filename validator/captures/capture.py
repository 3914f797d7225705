"""Captures: exchanges stored as JSON Lines. docs/reference/captures.md describes the format."""

import base64
import binascii
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ..dialects import DIALECTS, MAIN, dialect_of_route
from ..findings import Mode
from ..protocol import (
    End,
    Json,
    Pace,
    as_object,
    as_status,
    as_text,
    encode,
    is_array,
    is_count,
    is_object,
    objects_in,
    parse,
    quote,
    texts_in,
)
from ..requests import Try, as_sent
from ..wire import dialect_of_bytes
from .caveats import Caveats

FORMAT_VERSION = 1
CLIENT_SIDE, TRANSLATED, EDITED = "client_side", "translated", "edited"
_SHARED = "shared"


class CaptureError(ValueError):
    """The input is not a capture, a stream or a body."""


@dataclass(frozen=True)
class Request:
    """`body` is parsed JSON, other text as it came, or None. `extra` holds unknown keys."""

    method: str = "POST"
    path: str = ""
    body: Any = None
    extra: Json = field(default_factory=dict[str, object])


@dataclass(frozen=True)
class Response:
    """`status` is None if the server never answered, and `headers` if the bytes come from a bare file.

    `silence` is the seconds between the last byte and the end, and `problem` says why there was no answer.
    """

    status: int | None = 200
    headers: Mapping[str, str] | None = None
    body: bytes = b""
    end: End = End.CLEAN
    silence: float = 0.0
    problem: str | None = None
    extra: Json = field(default_factory=dict[str, object])

    @property
    def pace(self) -> Pace | None:
        reads = as_object(self.extra.get("timing")).get("reads")
        ends = [read[0] for read in [*reads[:1], *reads[-1:]] if is_array(read) and read] if is_array(reads) else []
        return Pace(*ends) if len(ends) == 2 and all(map(_is_number, ends)) and ends[0] <= ends[1] < 1e7 else None


@dataclass(frozen=True)
class Capture:
    """One exchange with a server. `time` is when it began, in Unix seconds.

    Where a proxy made it look different to the client, that is a *side*, of which only what differs is stored.
    `caveats` come from its file, and are not stored.
    """

    name: str
    request: Request
    response: Response
    dialect: str | None = None
    time: float | None = None
    extra: Json = field(default_factory=dict[str, object])
    caveats: Caveats = field(default=Caveats(), compare=False, repr=False)

    @classmethod
    def from_json(cls, data: object, default_name: str = "") -> "Capture":
        if not is_object(data) or not is_object(data.get("response")):
            raise CaptureError('a capture is a JSON object with a "response"')
        if is_count(data.get("version")) and data["version"] > FORMAT_VERSION:
            raise CaptureError(f"it is in capture format {data['version']}; upgrade wirelint to read it")
        extra = dict(data)
        time = extra.pop("time") if _is_number(extra.get("time")) else None
        return cls(
            name=str(extra.pop("name", None) or default_name),
            request=_read_request(extra.pop("request", None)),
            response=_read_response(extra.pop("response")),
            dialect=as_text(extra.pop("dialect", None)).strip().lower() or None,
            time=time,
            extra=extra,
        )

    @property
    def mode(self) -> Mode:
        """That of the proxy which recorded it."""
        return next((mode for mode in Mode if mode == self.extra.get("mode")), Mode.REPORT)

    @property
    def is_open(self) -> bool:
        """Whether it was saved before the response had ended."""
        return self.extra.get("open") is True

    @property
    def request_repair(self) -> str | None:
        """The rule by which the proxy asked the server for usage, a stream or a body."""
        return next((rule for rule in Try.REPAIRS if rule == self.extra.get("request_repair")), None)

    @property
    def tries(self) -> list[Try]:
        return [Try.from_json(one) for one in objects_in(self.extra.get("tries"))]

    @property
    def client_side(self) -> "Capture | None":
        """What the client sent and got, if that is not what the server got and sent."""
        return self._side(CLIENT_SIDE)

    @property
    def sides(self) -> "dict[str, Capture]":
        """The other forms that the exchange took on its way, by their keys."""
        return {key: side for key in (CLIENT_SIDE, TRANSLATED, EDITED) if (side := self._side(key))}

    @property
    def asked(self) -> Request:
        """The client's request in the server's dialect, before any edit."""
        sides = (side for key, side in self.sides.items() if side.dialect == self.dialect and key != EDITED)
        return next(sides, self).request

    @property
    def sent(self) -> Request:
        """The request that the server got. A capture with `tries` has the one before any edit as its own."""
        if edited := self._side(EDITED):
            return edited.request
        body = self.request.body
        return replace(self.request, body=as_sent(body, self.tries)) if is_object(body) else self.request

    def with_side(self, side: "Capture", key: str = CLIENT_SIDE) -> "Capture":
        """A side that does not differ is not stored. Neither is a list or a long text that both requests have."""
        stored: Json = {"dialect": side.dialect} if side.dialect != self.dialect else {}
        if not _is_equal(side.request, self.request):
            own, body = as_object(self.request.body), as_object(side.request.body)
            shared = [name for name, value in body.items() if _is_bulky(value) and _is_equal(value, own.get(name))]
            stored["request"] = _write_request(side.request)
            stored["request"] |= {"body": body | dict.fromkeys(shared), _SHARED: shared} if shared else {}
        if _is_another(side.response, self.response):
            stored["response"] = _write_response(side.response)
        extra = {name: value for name, value in self.extra.items() if name != key}
        return replace(self, extra=extra | {key: stored} if stored else extra)

    def _side(self, key: str) -> "Capture | None":
        if not (stored := as_object(self.extra.get(key))):
            return None
        try:
            request = _read_request(stored["request"]) if "request" in stored else self.request
            response = _read_response(stored["response"]) if is_object(stored.get("response")) else self.response
        except CaptureError:
            return None
        if request is not self.request and is_object(request.body):
            own, extra = as_object(self.request.body), dict(request.extra)
            shared = {name: own.get(name) for name in texts_in(extra.pop(_SHARED, None))}
            request = replace(request, body=request.body | shared, extra=extra)
        return Capture(self.name, request, response, as_text(stored.get("dialect")) or self.dialect, self.time)

    def with_request(self, body: Json) -> "Capture":
        return replace(self, request=replace(self.request, body=body))

    def to_json(self) -> Json:
        return {
            "name": self.name,
            **{key: value for key, value in {"dialect": self.dialect, "time": self.time}.items() if value},
            **self.extra,
            "request": _write_request(self.request),
            "response": _write_response(self.response),
        }

    def to_line(self) -> bytes:
        return encode(self.to_json()) + b"\n"


def _is_equal(one: object, other: object) -> bool:
    try:
        return one == other
    except RecursionError:  # JSON can be nested deeper than a comparison can.
        return False


def _is_bulky(value: object) -> bool:
    return is_array(value) or (isinstance(value, str) and len(value) > 100)


def _is_another(got: Response, sent: Response) -> bool:
    """Headers differ at every hop, and a client may leave as soon as it has read the last event."""
    types = [(one.headers or {}).get("content-type") for one in (got, sent)]
    ends_alike = got.end in (sent.end, End.CLIENT_LEFT)
    return not (ends_alike and (got.status, types[0], got.body) == (sent.status, types[1], sent.body))


def _write_request(request: Request) -> Json:
    return {"method": request.method, "path": request.path, "body": request.body, **request.extra}


def _write_response(response: Response) -> Json:
    try:
        body = {"body": response.body.decode()}
    except UnicodeDecodeError:
        readable, exact = response.body.decode(errors="replace"), base64.b64encode(response.body).decode()
        body = {"body": readable, "body_base64": exact}
    details = {"silence": response.silence, "problem": response.problem}
    return {
        "status": response.status,
        "headers": dict(response.headers or {}),
        **body,
        "end": response.end.value,
        **{key: value for key, value in details.items() if value},
        **response.extra,
    }


def _read_request(data: object) -> Request:
    if data is None:
        return Request()
    if not is_object(data):
        raise CaptureError(f'"request" is {quote(data)}; expected an object')
    extra = dict(data)
    method, path, body = extra.pop("method", None), extra.pop("path", None), extra.pop("body", None)
    if isinstance(body, str) and is_object(parsed := parse(body)):
        body = parsed
    return Request(as_text(method) or "POST", as_text(path), body, extra)


def _read_response(data: Json) -> Response:
    extra = dict(data)
    status, headers = extra.pop("status", 200), extra.pop("headers", None) or Json()
    end, silence = extra.pop("end", None) or "clean", extra.pop("silence", 0)
    status = as_status(status) or status
    if status is not None and not is_count(status):
        raise CaptureError(f'"status" is {quote(status)}; expected a number')
    if not is_object(headers):
        raise CaptureError(f'"headers" is {quote(headers)}; expected an object')
    if end not in list(End):
        raise CaptureError(f'"end" is {quote(end)}; expected one of {", ".join(End)}')
    return Response(
        status=status,
        headers={key: ", ".join(map(str, value)) if is_array(value) else str(value) for key, value in headers.items()},
        body=_read_body(extra.pop("body", None), extra.pop("body_base64", None)),
        end=End(end),
        silence=silence if _is_number(silence) else 0,
        problem=as_text(extra.pop("problem", None)) or None,
        extra=extra,
    )


def _read_body(text: object, exact: object) -> bytes:
    if exact is not None:
        try:
            return base64.b64decode(as_text(exact), validate=True)
        except (binascii.Error, ValueError):
            raise CaptureError('"body_base64" is not Base64') from None
    if isinstance(text, str):
        return text.encode(errors="surrogatepass")
    return b"" if text is None else encode(text)


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and 0 <= value < 1e11


def dialect_of(capture: Capture) -> str | None:
    request = capture.request
    if capture.dialect in DIALECTS:
        return capture.dialect
    if request.path or capture.dialect:  # Other recorders have names of their own, such as a vendor's.
        return dialect_of_route(request.method, request.path, request.body) or capture.dialect
    # What shows no sign of a dialect, such as an error or a lone [DONE], goes by its request, or is the commonest.
    asked = (name for name, spec in DIALECTS.items() if spec.input_key in as_object(request.body))
    return dialect_of_bytes(capture.response.body) or next(asked, MAIN.name)
