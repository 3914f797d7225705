"""Captures: exchanges stored as JSON Lines. docs/reference/captures.md describes the format."""

import base64
import binascii
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from ..dialects import DIALECTS, MAIN, dialect_of_route
from ..protocol import End, Json, Pace, as_object, as_text, encode, is_array, is_count, is_object, parse, quote
from ..wire import dialect_of_bytes
from .caveats import Caveats

FORMAT_VERSION = 1
CLIENT_SIDE = "client_side"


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
    """One exchange. `time` is when it began, in Unix seconds. `caveats` come from its file, and are not stored."""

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
            dialect=as_text(extra.pop("dialect", None)) or None,
            time=time,
            extra=extra,
        )

    @property
    def client_side(self) -> "Capture | None":
        """If the proxy translated the exchange: the same exchange as the client saw it."""
        with suppress(CaptureError):
            side = Capture.from_json(self.extra.get(CLIENT_SIDE))
            return replace(side, name=f"{self.name}/client", time=self.time, extra={})
        return None

    def with_client_side(self, side: "Capture") -> "Capture":
        stored = {key: value for key, value in side.to_json().items() if key in ("dialect", "request", "response")}
        return replace(self, extra=self.extra | {CLIENT_SIDE: stored})

    def with_request(self, body: Json) -> "Capture":
        return replace(self, request=replace(self.request, body=body))

    def to_json(self) -> Json:
        request, response = self.request, self.response
        try:
            body = {"body": response.body.decode()}
        except UnicodeDecodeError:
            readable, exact = response.body.decode(errors="replace"), base64.b64encode(response.body).decode()
            body = {"body": readable, "body_base64": exact}
        details = {"silence": response.silence, "problem": response.problem}
        return {
            "name": self.name,
            **{key: value for key, value in {"dialect": self.dialect, "time": self.time}.items() if value},
            **self.extra,
            "request": {
                "method": request.method,
                "path": request.path,
                "body": request.body,
                **request.extra,
            },
            "response": {
                "status": response.status,
                "headers": dict(response.headers or {}),
                **body,
                "end": response.end.value,
                **{key: value for key, value in details.items() if value},
                **response.extra,
            },
        }

    def to_line(self) -> bytes:
        return encode(self.to_json()) + b"\n"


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
    if isinstance(status, str | float) and re.fullmatch(r"[0-9]{3}(\.0)?", str(status)):
        status = int(float(status))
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
    if capture.dialect:
        return capture.dialect
    if request.path:
        return dialect_of_route(request.method, request.path, request.body)
    # What shows no sign of a dialect, such as an error or a lone [DONE], goes by its request, or is the commonest.
    asked = (name for name, spec in DIALECTS.items() if spec.input_key in as_object(request.body))
    return dialect_of_bytes(capture.response.body) or next(asked, MAIN.name)
