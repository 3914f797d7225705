"""Helpers that turn another tool's record of an exchange into a capture, for HAR files, cassettes and mocks."""

import base64
import re
from collections.abc import Callable, Iterable

from ...privacy import Redactor
from ...protocol import Json, as_text, is_object
from ..capture import Capture, CaptureError, Request, Response
from ..sharing import redact
from .compression import decompress
from .contents import Damage, File
from .records import parse_record

Headers = list[tuple[str, str]]

_ORIGIN = re.compile(r"[a-z][a-z0-9+.-]*://[^/?#]*", re.I)
_NOT_TEXT = re.compile(r"[\0-\x08\x0e-\x1f\x7f-\x9f]|\A[^\ufeff -~\s]|\A.{0,15}\ufffd|\A[\w+/=]{64}")  # Or Base64.
_COMPRESSED = re.compile(r"\x1f[\x8b\ufffd]|\([\xb5\ufffd]/|H4sI")  # gzip and zstd, also when saved as text.
_ABOUT_THE_TRANSFER = ("content-encoding", "content-length", "transfer-encoding")


def read_entries(entries: Iterable[object], name: str, read: Callable[[Json, str], Capture]) -> File:
    file = File([])
    for number, entry in enumerate(entries, 1):
        place = f"{name}#{number}"
        try:
            if not (is_object(entry) and is_object(entry.get("request")) and is_object(entry.get("response"))):
                raise CaptureError("the entry lacks its request or its response")
            file.entries.append(read(entry, place))
        except CaptureError as error:
            file.entries.append(Damage(f"{place}: {error}"))
    return file


def as_request(method: object, url: object, body: bytes | None) -> Request:
    path = _ORIGIN.sub("", as_text(url), count=1) or ("/" if url else "")
    parsed = parse_record(decompress(body), "the request") if body else None
    return Request(as_text(method).upper() or "POST", path, parsed if is_object(parsed) else None)


def as_response(status: int, headers: Headers, body: bytes) -> Response:
    """Build a response. Without a content type its headers count as unrecorded, since recorders often drop them."""
    kept = {key.lower(): value for key, value in headers if key.lower() not in _ABOUT_THE_TRANSFER}
    return Response(status, kept if "content-type" in kept else {}, decompress(body))


def as_capture(
    name: str, request: Request, sent: Headers, response: Response, received: Headers, unchecked: str | None
) -> Capture:
    unchecked = unchecked or _still_compressed(received, response.body)
    capture = Capture(name, request, response, extra={"unchecked": unchecked} if unchecked else {})
    return redact(capture, Redactor(sent, request.path, request.body))


def _still_compressed(headers: Headers, body: bytes) -> str | None:
    """A reason to skip a body that is still compressed. The header is not enough: most recorders decode and keep it."""
    coding = next((value for key, value in headers if key.lower() == "content-encoding"), "identity")
    start = body[:256].decode(errors="replace")[:64]
    if coding != "identity" and _NOT_TEXT.search(start):
        return f"the body was saved with the encoding {coding!r}"
    return "the body was saved still compressed" if _COMPRESSED.match(start) else None


def from_base64(text: object) -> bytes:
    try:
        return base64.b64decode(as_text(text))
    except ValueError:
        raise CaptureError("the body is not Base64") from None


def from_text(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
