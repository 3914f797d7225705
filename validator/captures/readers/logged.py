"""Reads events from logs and browser tools, which have already parsed the stream and lost the server's framing."""

import re
from collections import Counter
from collections.abc import Iterator

from ...checks import find_error
from ...protocol import DONE, Json, as_object, as_text, is_object, objects_in, parse, split_value
from ...wire import dialect_of_bytes

_FIELD = re.compile(rb"^(?:[^\n]*?[ \t|\]])??(?=data: ?[{\[]|event: ?[\w.]+\r?$)([^\r\n]*)", re.M)
_CHUNK = re.compile(rb'^[^\n{]*+(\{ ?"[^\r\n]*\})[ \t]*\r?$', re.M)
_LOG_KEYS = ("log", "message", "msg", "MESSAGE", "textPayload")
_TIME = rb"\d\d:\d\d:\d\d\.\d{3}"
_TIME_AFTER_DATA = re.compile(rb"[}\]][ \t\r\n]{1,8}%s[ \t]*\r?$" % _TIME, re.M)
_ROW = re.compile(rb"^[ \t]*+(?:[^\s{]++[ \t]++)??([\w.]++)[ \t]++(\{.*\}|\[DONE\])[ \t]*+(?:%s)?\s*?$" % _TIME, re.M)
_TABBED_ROW = re.compile(rb"^(?:[^\t\n]*+\t)?message\t\{", re.M)
_BETWEEN_VALUES = re.compile(rb"\n(?=\{|\[DONE\])")
_OPENINGS = ("message_start", "response.created")


def framed(fields: list[bytes]) -> bytes:
    """Join SSE lines into a stream, adding the blank lines that a log leaves out."""
    return b"".join(line + (b"\n\n" if line.startswith(b"data:") else b"\n") for line in fields)


def events_in_log(text: bytes) -> bytes:
    """Extract the events from a log, without the logger's prefixes. Empty if there are none."""
    if fields := _FIELD.findall(text):
        return framed(fields)
    chunks = [line for line in _CHUNK.findall(text) if is_event(line)]
    return b"".join(line + b"\n" for line in chunks) if chunks[1:] else b""


def without_json_log(text: bytes) -> bytes:
    """Extract the messages from a log with a JSON object on each line, such as Docker's json-file driver writes."""
    first = as_object(parse(text.lstrip()[: 2**20].partition(b"\n")[0]))
    key = next((key for key in _LOG_KEYS if isinstance(first.get(key), str)), None)
    if key is None or "type" in first or "error" in first:
        return text
    streams: dict[str, list[str]] = {}
    for entry in (as_object(parse(line)) for line in text.splitlines()):
        # Docker keeps the end of each line, and breaks a long line into entries that have none.
        message = as_text(entry.get(key)) + ("" if key == "log" and "stream" in entry else "\n")
        streams.setdefault(as_text(entry.get("stream")), []).append(message)
    logged = "\n".join(map("".join, streams.values())).encode(errors="surrogatepass")
    return events_in_log(logged) or (logged if b'"choices"' in logged or b"data:" in logged else text)


def without_table(text: bytes) -> bytes:
    """Rebuild a stream from the rows of a browser's EventStream tab: optional id, event name, data and time."""
    if b"data:" in text[:5] or not (_TABBED_ROW.search(text) or _TIME_AFTER_DATA.search(text)):
        return text
    rows: list[tuple[bytes, bytes]] = _ROW.findall(text)
    events = ([] if name == b"message" else [b"event: " + name] for name, _ in rows)
    return b"".join(framed([*event, b"data: " + data]) for event, (_, data) in zip(events, rows, strict=True)) or text


def replies_in_values(text: bytes, *, is_excerpt: bool) -> list[bytes] | None:
    """Rebuild streams and bodies from JSON values that each begin a line. None unless some of them are events."""
    values = [_on_one_line(piece) for piece in _BETWEEN_VALUES.split(text.strip())]
    if len(values) < 2 or not is_object(parse(values[0])) or not any(map(is_event, values)) or b"\ndata:" in text:
        return None
    return [reply[0] if is_body(reply[0]) else _as_stream(reply, is_excerpt) for reply in _by_reply(values)]


def is_event(value: bytes) -> bool:
    return bool(dialect_of_bytes(value)) and not is_body(value) and not find_error(parse(value))


def is_body(line: bytes) -> bool:
    value = as_object(parse(line))
    is_whole_chat = value.get("object") == "chat.completion" and b'"delta"' not in line
    return is_whole_chat or value.get("object") == "response" or value.get("type") == "message"


def _on_one_line(piece: bytes) -> bytes:
    """Put a JSON value on one line, undoing `jq`'s indentation and dropping any prose after it."""
    piece = piece.strip().removesuffix(b",")
    if b"\n" not in piece:
        return piece
    value = split_value(piece.decode(errors="surrogateescape"))[0].encode(errors="surrogateescape")
    return b"".join(line.strip() for line in (value or piece).splitlines()[: 1 if piece.startswith(DONE) else None])


def _by_reply(values: list[bytes]) -> list[list[bytes]]:
    """Group logged values by reply. A log may hold one reply after another, or interleave the chunks of several."""
    events = [as_object(parse(value)) for value in values]
    uses = Counter(as_text(event.get("id")) for event in events)
    replies: list[list[bytes]] = []
    by_id: dict[str, int] = {}
    ended: dict[int, bool] = {}  # True once nothing more can belong to that reply.
    at = -1
    for value, event in zip(values, events, strict=True):
        reply_id = "" if is_body(value) else as_text(event.get("id"))
        if reply_id in by_id and not (ended.get(by_id[reply_id]) and _has_delta(event, "role")):
            at = by_id[reply_id]
        elif at < 0 or is_body(value) or _opens(event, uses[reply_id], replies[at], ended.get(at)):
            at = len(replies)
            replies.append([])
        if reply_id:
            by_id[reply_id] = at
        replies[at].append(value)
        if value == DONE or _finishes(event):
            ended[at] = ended.get(at) or value == DONE
    return replies


def _opens(event: Json, uses_of_id: int, before: list[bytes], ended: bool | None) -> bool:
    """Whether an event with a new id begins a reply. Some servers give each chunk of one reply another id."""
    if event.get("type") in _OPENINGS or (ended and event) or (len(before) == 1 and is_body(before[0])):
        return True
    if len(before) == 1 and b"prompt_filter_results" in before[0]:  # Azure opens with a chunk that has no id.
        return False
    if ended is None:
        return uses_of_id > 1 and bool(event.get("id")) and _has_delta(event, "role")
    has_output = _has_delta(event, "role") or _has_delta(event, "content") or "prompt_filter_results" in event
    return has_output and not event.get("usage")


def _has_delta(event: Json, key: str) -> bool:
    return any(as_object(choice.get("delta")).get(key) for choice in objects_in(event.get("choices")))


def _finishes(event: Json) -> bool:
    return any(choice.get("finish_reason") for choice in objects_in(event.get("choices")))


def _as_stream(values: list[bytes], is_excerpt: bool) -> bytes:
    """Frame parsed events as SSE, restoring the event names and, if the reply has ended, `[DONE]`."""
    events = [as_object(parse(value)) for value in values]
    has_ended = any(map(_finishes, events)) or bool(events[-1].get("usage"))
    lacks_marker = has_ended and "choices" in events[-1] and DONE not in values and not is_excerpt
    return framed([*_fields(values, events), *[b"data: " + DONE] * lacks_marker])


def _fields(values: list[bytes], events: list[Json]) -> Iterator[bytes]:
    for value, event in zip(values, events, strict=True):
        if "choices" not in event and re.fullmatch(r"[\w.]+", name := as_text(event.get("type"))):
            yield f"event: {name}".encode()
        yield b"data: " + value
