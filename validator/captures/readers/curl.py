"""Parses curl's output: a body, the headers from -i, and the trace or progress meter mixed in with them."""

import re
from dataclasses import dataclass

from ...protocol import End

_STATUS_LINE = re.compile(rb"HTTP/[\d.]+ ([1-5]\d\d)\b[^\n]*(?:\n|\Z)")
_HEADER = re.compile(rb"(?!data:|event:|id:|retry:)([\w!#$%&'*+.^`|~-]+):[ \t]*([^\r\n]*)\r*(?:\n|\Z)")
_BLANK_LINE = re.compile(rb"[ \t]*\r*\n")
_REQUEST_LINE = re.compile(rb"^> ([A-Z]+) (\S+) HTTP/[\d.]+", re.M)
_TRACE = re.compile(rb"^(?:[*>](?: [^\n]*|\r)?|Note: [^\n]*)(?:\n|\Z)", re.M)
_RECEIVED = re.compile(rb"^<(?: |(?=\r?$))", re.M)
_SAID_TWICE = re.compile(rb"^(< ([^\n]*\n))\2", re.M)  # The head, with both -i and -v.

# Standard error is not buffered like standard output, so these can land in the middle of a line.
_REMARKS = re.compile(
    rb"[{}] \[\d+ bytes data\]\r?\n"
    rb"|\* (?:Connection #\d+ to host |[Cc]losing connection|[Ss]hutting down connection|TLSv1\.\d \("
    rb"|transfer closed with|Recv failure|Operation timed out after|Leftovers after chunking)[^\n\"]*(?:\n|\Z)"
)
_METER_HEADING = re.compile(rb" {0,4}% Total +% Received[^\n]*\n *Dload +Upload[^\n]*\n")
_METER = re.compile(rb"\r(?: *[\d.]+[kMGT]? ){8}(?: *[-\d:]{7,9} ){3} *[\d.]+[kMGT]?(?: *\r?\n)?")
_FAILURE = re.compile(rb"curl: \((\d+)\) [^\n\"]*(?:\n|\Z)|\^C\s*\Z")
_LEFT = (None, b"23", b"28")  # Ctrl-C, a closed pipe and --max-time.
_CHUNK_SIZE = re.compile(rb"([0-9a-fA-F]{1,8})\r\n")


@dataclass
class Printed:
    """One response from curl's output. `headers` is None if none were printed, and `path` is empty without -v."""

    body: bytes
    status: int = 200
    headers: dict[str, str] | None = None
    method: str = "POST"
    path: str = ""
    end: End = End.CLEAN


def responses_in(text: bytes) -> list[Printed]:
    if b"% Total" in text:
        text = _METER.sub(b"", _METER_HEADING.sub(b"", text))
    requests = [*_REQUEST_LINE.finditer(text)] if b"> " in text and b"< HTTP/" in text else []
    if not requests:
        return _split_at_heads(_without_trace(text) if b"\n< HTTP/" in b"\n" + text else text)
    found: list[Printed] = []
    for request, following in zip(requests, [*requests[1:], None], strict=True):
        for printed in _split_at_heads(_without_trace(text[request.start() : following and following.start()])):
            printed.method, printed.path = request[1].decode(), request[2].decode(errors="replace")
            found.append(printed)
    return [printed for printed in found if printed.method != "CONNECT"]


def _without_trace(text: bytes) -> bytes:
    text = _TRACE.sub(b"", _REMARKS.sub(b"", text))
    return _RECEIVED.sub(b"", _SAID_TWICE.sub(rb"\1", text))


def _split_at_heads(text: bytes) -> list[Printed]:
    heads = [found for found in _STATUS_LINE.finditer(text) if text[found.start() - 1 : found.start()] in b"\n}"]
    if not heads:
        return [_ended(Printed(text))]
    found: list[Printed] = []
    for head, following in zip(heads, [*heads[1:], None], strict=True):
        rest, at, headers = text[head.end() : following and following.start()], 0, dict[str, str]()
        while header := _HEADER.match(rest, at):
            headers[header[1].decode().lower()], at = header[2].decode("latin-1").strip(), header.end()
        blank = _BLANK_LINE.match(rest, at)
        body = rest[blank.end() if blank else at :]
        # A head with nothing between it and the next is a "continue", a redirect or a proxy's answer.
        if body.strip() or following is None or int(head[1]) >= 400:
            found.append(_ended(Printed(body, int(head[1]), headers)))
    return found


def _ended(printed: Printed) -> Printed:
    body = printed.body
    if (b"curl: (" in body or b"^C" in body[-64:]) and (failure := _FAILURE.search(body)):
        printed.body = body[: failure.start()] + body[failure.end() :]
        if failure[1] != b"22":  # That is --fail-with-body, after a whole response.
            printed.end = End.CLIENT_LEFT if failure[1] in _LEFT else End.CUT
    if _CHUNK_SIZE.match(printed.body):
        _dechunk(printed)
    return printed


def _dechunk(printed: Printed) -> None:
    """Remove the chunked transfer coding that --raw leaves in."""
    pieces, at = list[bytes](), 0
    while size := _CHUNK_SIZE.match(printed.body, at):
        at = size.end() + int(size[1], 16)
        pieces.append(printed.body[size.end() : at])
        if not b"\r\n".startswith(printed.body[at : at + 2]):
            return
        at += 2
    if pieces[-1] and printed.end is End.CLEAN:
        printed.end = End.CUT
    printed.body = b"".join(pieces)
