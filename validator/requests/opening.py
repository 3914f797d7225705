"""Follows a response up to its first output. Until then the client has seen nothing, and the request can go again."""

from ..checks import find_error, read_error
from ..protocol import DONE, End, Failure, Json, as_object, is_object, objects_in, parse

_MOST_HELD = 2**20
"""An opening event of Responses repeats the request's instructions and tools."""
_LONGEST_ERROR = 2**16
_LONGEST_REFUSAL = 16 * 2**20
"""pydantic repeats the request in each of its complaints."""
_ECHOES = ("response.created", "response.queued", "response.in_progress")
"""These are long, so their name is taken on trust."""
_OPENERS = (*_ECHOES, "message_start")
_PARTS = ("message", "reasoning", "output_text", "reasoning_text", "text", "thinking")


class Opening:
    """Feed it until `is_over`, or close it. There is then a `failure`, or else the response is one to pass on.

    Whatever it does not know counts as output, so a doubt never leads to a second request.
    """

    def __init__(self, status: int) -> None:
        self.is_over = False
        self.failure: Failure | None = None
        self.keep_alives = 0
        self._status = status
        self._bytes = bytearray()
        self._position = 0
        self._event_name: str | None = None

    def feed(self, data: bytes) -> None:
        searched = len(self._bytes)
        self._bytes += data.replace(b"\r", b"\n")  # Blank lines mean nothing here.
        if self._status >= 400:
            # Its end is not awaited if it is whole, since some servers leave the connection open.
            if len(self._bytes) < _LONGEST_ERROR and is_object(parse(bytes(self._bytes))):
                self.close(End.CLEAN)
            self.is_over |= len(self._bytes) > _LONGEST_REFUSAL
        elif self._bytes[:_LONGEST_ERROR].lstrip().startswith((b"{", b"[")):
            self._end(find_error(parse(bytes(self._bytes))) if len(self._bytes) < _LONGEST_ERROR else None)
        else:
            while not self.is_over and (end := self._bytes.find(b"\n", max(searched, self._position))) >= 0:
                line, self._position = bytes(self._bytes[self._position : end]), end + 1
                self._read_line(line.strip())
            self.keep_alives += data.isspace() and not self._bytes[:_LONGEST_ERROR].strip()
            self.is_over |= len(self._bytes) > _MOST_HELD

    def close(self, end: End) -> None:
        if self._status >= 400:
            body = bytes(self._bytes)
            self._end(find_error(parse(body)) or read_error(body, self._status))
        elif end is End.CLEAN and (rest := bytes(self._bytes[self._position :]).strip()):
            self._read_line(rest)
        if not self.is_over:
            how = "the server closed the stream" if end is End.CLEAN else "the connection broke"
            self._end(Failure(f"{how} before any output", is_own=True))

    def _end(self, failure: Failure | None) -> None:
        self.is_over, self.failure = True, failure

    def _read_line(self, line: bytes) -> None:
        field, _, value = (part.strip() for part in line.partition(b":"))
        if not line or field in (b"id", b"retry"):
            return
        if not field:
            self.keep_alives += 1
        elif field == b"event":
            self._event_name = value.decode(errors="replace")
        elif field == b"data" and value == DONE:
            self._end(Failure("the stream ended before any output", is_own=True))
        elif field == b"data" and self._event_name in _ECHOES:
            self._event_name = None
        elif field in (b"data", b"error"):
            self._read_event(parse(value), "error" if field == b"error" else self._event_name)
        else:
            self._end(None)

    def _read_event(self, data: object, name: str | None) -> None:
        event = as_object(data)
        failed = event.get("response") if event.get("type") == "response.failed" else None
        if failure := find_error(failed or data, name):
            has_output = _has_content(event) or as_object(failed).get("output")
            self._end(None if has_output else failure)
        elif event.get("type") in ("ping", "keepalive"):
            self.keep_alives += 1
        elif not _is_empty(event):
            self._end(None)


def _has_content(chunk: Json) -> bool:
    return any(
        choice.get("text")
        or choice.get("message")
        or any(v for k, v in as_object(choice.get("delta")).items() if k != "role")
        for choice in objects_in(chunk.get("choices"))
    )


def _is_empty(event: Json) -> bool:
    if "choices" in event:
        return not (_has_content(event) or any(choice.get("finish_reason") for choice in objects_in(event["choices"])))
    if event.get("type") in ("response.output_item.added", "response.content_part.added", "content_block_start"):
        part = as_object(event.get("item") or event.get("part") or event.get("content_block"))
        return part.get("type") in _PARTS and not any(map(part.get, ("content", "text", "thinking")))
    return event.get("type") in _OPENERS and not as_object(event.get("message")).get("content")
