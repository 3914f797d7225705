"""Reads the bytes of a file: captures, or one bare response as people save it."""

import codecs
import re
import zlib
from dataclasses import dataclass, field

from .capture import Capture, CaptureError, Request, Response
from .jsontext import Json, is_array, is_object, parse
from .sse import BOM

_MAX_INFLATED = 2**31
_HTTP_HEAD = re.compile(rb"HTTP/[\d.]+ (\d{3})[^\n]*\n((?:[^\r\n]+\r?\n)*)\r?\n")
_RESPONSE_START = re.compile(rb"^[ \t]*((data|event|id|retry|error)?:|[{\[])", re.M)


@dataclass(frozen=True)
class File:
    """`is_bare` means one response without a capture around it. `skipped` tells of a torn last line."""

    captures: list[Capture]
    is_bare: bool = False
    skipped: list[str] = field(default_factory=list[str])


def read_captures(data: bytes, name: str = "input") -> list[Capture]:
    """The exchanges in a file's bytes, which may be gzipped. Raises CaptureError."""
    return read_file(data, name).captures


def read_file(data: bytes, name: str = "input", request: Json | None = None) -> File:
    """`request` is the request's body, for exchanges that come without one."""
    data = as_utf8(_inflate(data))
    text = data.removeprefix(BOM).strip()
    if not text:
        raise CaptureError(f"{name} is empty")
    if text.startswith((b"{", b"[")) and b'"response"' in text and (file := _read_captures(text, name)):
        for at, capture in enumerate(file.captures):
            if request is not None and capture.request.body is None:
                file.captures[at] = capture.with_request(request)
        return file
    return File([Capture(name, Request(body=request), _read_response(data, name))], is_bare=True)


def as_utf8(data: bytes) -> bytes:
    """Windows PowerShell redirects output as UTF-16."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", errors="replace").encode()
    return data


def _inflate(data: bytes) -> bytes:
    if not data.startswith(b"\x1f\x8b"):
        return data
    members: list[bytes] = []
    while data.strip(b"\0"):
        inflater = zlib.decompressobj(wbits=31)
        try:
            members.append(inflater.decompress(data, _MAX_INFLATED))
        except zlib.error as error:
            raise CaptureError(f"the gzip data is damaged: {error}") from None
        if not inflater.eof:
            raise CaptureError("the gzip data is cut short, or holds more than 2 GiB")
        data = inflater.unused_data
    return b"".join(members)


def _read_captures(text: bytes, name: str) -> File | None:
    lines = [(number, line) for number, line in enumerate(text.splitlines(), 1) if line.strip()]
    if not any(_is_capture(parse(line)) for _, line in lines[:2]):
        whole = parse(text)
        entries = whole if is_array(whole) else [whole]
        if entries and _is_capture(entries[0]):
            return File([_capture(entry, f"{name}:{number}") for number, entry in enumerate(entries, 1)])
        if re.match(rb'\{\s*"(name|version|request)"', text):
            raise CaptureError(f"{name}:1: the capture is not valid JSON")
        return None
    file = File([])
    for number, line in lines:
        if (data := parse(line.removeprefix(BOM))) is not None:
            file.captures.append(_capture(data, f"{name}:{number}"))
        elif number == lines[-1][0] and line.startswith(b"{"):
            file.skipped.append(f"{name}:{number}: the last line is cut short, and was not checked")
        else:
            raise CaptureError(f"{name}:{number}: the line is not JSON")
    return file


def _is_capture(data: object) -> bool:
    response = data.get("response") if is_object(data) else None
    return is_object(data) and is_object(response) and ("body" in response or "request" in data)


def _capture(data: object, place: str) -> Capture:
    try:
        return Capture.from_json(data, default_name=place)
    except CaptureError as error:
        raise CaptureError(f"{place}: {error}") from None


def _read_response(data: bytes, name: str) -> Response:
    """A response's body, or all that `curl -i` prints."""
    status, headers = 200, None
    while head := _HTTP_HEAD.match(data):
        fields = (line.partition(":") for line in head[2].decode("latin-1").splitlines())
        status, headers = int(head[1]), {key.lower(): value.strip() for key, _, value in fields}
        data = data[head.end() :]
    if headers is None and not _RESPONSE_START.search(data.removeprefix(BOM)[:4096].replace(b"\r", b"\n")):
        raise CaptureError(f"{name} holds neither captures, an event stream nor a JSON body")
    return Response(status, headers, data)
