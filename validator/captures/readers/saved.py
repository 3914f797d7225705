"""Responses without a capture around them: as curl prints them, as a shell saves them, or as people paste them."""

import re
from collections.abc import Iterator
from dataclasses import replace

from ...checks import find_error
from ...privacy import Redactor, is_secret
from ...protocol import DONE, End, Json, encode, is_array, parse
from ...wire import BOM, dialect_of_bytes
from ..capture import Capture, Request, Response
from ..caveats import Caveats
from ..sharing import redact
from .artifacts import possible_artifacts
from .compression import decompress
from .contents import File, NothingToCheck
from .curl import Printed, responses_in
from .logged import is_body, replies_in_values
from .pasted import Block, blocks_in, is_request, request_in
from .tidy import Tidied, has_dots_for_values, is_untouched

_SIGN_OF_A_REPLY = re.compile(
    rb'"choices" ?:|"(?:object|type)" ?: ?"(?:chat\.|text_completion|response\b|message_|content_block_|error")'
    rb'|^data: ?(?:\[DONE\]|\{ ?"(?:error|detail)")|^(?:event: ?error|error: ?\{)',
    re.M,
)
_ANOTHER_STREAM = re.compile(
    rb'\n(?:data: ?\[DONE\]\s*\n(?=data: ?\{[^\n]*"role")|(?=event: ?(?:message_start|response\.created)\b))'
)
_ID = re.compile(rb'"id": ?"([^"]+)"')
_ID_WITHIN = 4096
_HEADER_IN_TEXT = re.compile(rb"""(?<![\w-])([\w-]++)["']?: ["']?([^"'\r\n]+)""")


def read_saved(data: bytes, name: str, request: Json | None, *, partial: bool) -> File:
    if not partial and is_untouched(data) and _is_reply(data) and len(_replies_in(data)) == 1:
        return File(
            [Capture(name, Request(), Response(body=data), caveats=Caveats(possible_artifacts(data)))], is_bare=True
        )
    text = data.removeprefix(BOM)
    found: list[tuple[Block, Capture]] = []
    notices: list[str] = []
    pasted_request = None
    for block in blocks_in(text):
        pasted_request = request_in(block.text) or pasted_request
        for printed in responses_in(block.text):
            for capture, undone in _read_response(printed, block, has_request=request is not None, partial=partial):
                if request is None and pasted_request and _may_answer(capture, pasted_request):
                    capture, pasted_request = capture.with_request(pasted_request), None
                    notices.append("the request is taken from the text")
                notices += _notices(capture, undone)
                found.append((block, capture))
    if not found:
        raise NothingToCheck(f"{name} {_why_not(text)}")
    if text != data and len(found) == 1 and found[0][1].response.body == text:
        found[0] = found[0][0], _with_mark(found[0][1])
    headers = {header for header in _headers_in(text) if is_secret(header[0])}
    captures = [
        redact(
            replace(capture, name=name if len(found) == 1 else f"{name}#{number}"),
            Redactor(headers, capture.request.path, capture.request.body),
        )
        for number, (_, capture) in enumerate(found, 1)
    ]
    return File([*captures], is_bare=True, notices=[f"{name}: {notice}" for notice in dict.fromkeys(notices)])


def _read_response(
    printed: Printed, block: Block, *, has_request: bool, partial: bool
) -> Iterator[tuple[Capture, list[str]]]:
    tidied = Tidied(decompress(printed.body), is_pasted=bool(block.undone), is_excerpt=partial)
    claims_stream = "event-stream" in (printed.headers or {}).get("content-type", "")
    if not _is_reply(tidied.text):
        is_asked_for = has_request and not block.undone and tidied.text.lstrip().startswith((b"{", b"data:"))
        if not (printed.path or printed.status >= 400 or claims_stream or is_asked_for) or _is_shortened(tidied.text):
            return
        tidied.text, tidied.undone = decompress(printed.body), []
    # After HTTP headers the bytes are the server's own, so missing framing is the server's fault.
    parsed = replies_in_values(_one_a_line(tidied.text), is_excerpt=partial) if printed.headers is None else None
    if parsed:
        tidied.undone.append("the lack of SSE framing, which a log of parsed events does not show")
    for body in parsed or _replies_in(tidied.text):
        if printed.headers is not None and body.rstrip().endswith((DONE, b"}")) and b"data:" in body[:4096]:
            # Editors and shells drop the blank line at the end of a file.
            body = body if body.endswith((b"\n\n", b"\r\n\r\n")) or parse(body) else body.rstrip() + b"\n\n"
        caveats = Caveats(possible_artifacts(body), tidied.after_gap is not None, tidied.after_gap)
        response = Response(printed.status, printed.headers, body, printed.end)
        capture = Capture("", Request(printed.method, printed.path), response, caveats=caveats)
        yield capture, [*block.undone, *tidied.undone]


def _is_reply(text: bytes) -> bool:
    value = parse(text)
    if value is None:
        return bool(_SIGN_OF_A_REPLY.search(text)) and _has_reply_lines(text) and not _is_shortened(text)
    start = b"\n".join(map(encode, value[:2] if is_array(value) else [value]))
    return not is_request(value) and bool(dialect_of_bytes(start) or find_error(value))


def _has_reply_lines(text: bytes) -> bool:
    return bool(re.match(rb"\s*(?:[{\[:]|(?:data|event|id|retry|error):)", text))


def _is_shortened(text: bytes) -> bool:
    return text.lstrip().startswith(b"{") and parse(text) is None and has_dots_for_values(text)


def _replies_in(text: bytes) -> list[bytes]:
    """Split text into replies. People append one stream to another, and logs hold a body on each line."""
    if (text := _one_a_line(text)).startswith(b"{"):
        lines = [line for line in text.splitlines() if line.strip()]
        return lines if len(lines) > 1 and all(map(is_body, lines)) else [text]
    replies, start = list[bytes](), 0
    for boundary in _ANOTHER_STREAM.finditer(text):
        before, after = (_ID.search(text, at, at + _ID_WITHIN) for at in (start, boundary.end()))
        if before and after and before[1] != after[1]:
            replies.append(text[start : boundary.end()])
            start = boundary.end()
    return [*replies, text[start:]]


def _one_a_line(text: bytes) -> bytes:
    """Turn a JSON array into one value on each line. Other text is unchanged."""
    if text.startswith(b"[") and is_array(values := parse(text)) and not find_error(values):
        return b"".join(encode(value) + b"\n" for value in values)
    return text


def _may_answer(capture: Capture, request: Json) -> bool:
    """Whether the reply matches the request's `stream`. A report often shows one request with both kinds of reply."""
    return bool(request.get("stream")) == (parse(capture.response.body) is None)


def _with_mark(capture: Capture) -> Capture:
    body = BOM + capture.response.body
    return replace(capture, response=replace(capture.response, body=body))


def _headers_in(text: bytes) -> list[tuple[str, str]]:
    """The headers in a command or a trace, which may hold a key that the server has echoed."""
    lines = (line for line in text.splitlines() if not line.startswith((b"data:", b"{")))
    pairs = (pair for line in lines for pair in _HEADER_IN_TEXT.findall(line[:8192]))
    return [(name.decode(), value.decode(errors="replace")) for name, value in pairs]


def _notices(capture: Capture, undone: list[str]) -> Iterator[str]:
    if undone:
        yield f"read as saved or pasted text, ignoring {', '.join(dict.fromkeys(undone))}"
    if capture.caveats.is_excerpt:
        yield "part of the reply is left out, so it is checked as an excerpt"
    if capture.response.end is End.CLIENT_LEFT:
        yield "curl was stopped before the reply ended, so its ending is not checked"


def _why_not(text: bytes) -> str:
    if is_request(parse(text)):
        return "holds a request and no reply; give a request with --request"
    if _SIGN_OF_A_REPLY.search(text) and has_dots_for_values(text):
        return "holds only JSON that was shortened with dots; nothing in it can be checked"
    return "holds nothing to check: no captures, HAR or cassette, and no stream or body in a known dialect"
