"""Faults in how a reply is framed and how it fails, for any dialect."""

from ..dialects.chat import gather, scatter
from ..protocol import End, as_object, as_text
from ..wire import BOM
from .registry import Edit, Effect, fault, register
from .wire import DONE_FRAME, Wire

CRASH = "The engine crashed"


def _inserting(frame: bytes) -> Edit:
    return lambda wire: wire.insert_midway(frame)


register("keepalive-as-data", _inserting(b"data: : ping\n\n"), dialects=())
register("event-without-data", _inserting(b"retry: 3000\n\n"), dialects=())
register("comment-as-frame", _inserting(b": ping\n\n"), dialects=())
register("stray-line", _inserting(b"INFO decoding\n\n"), dialects=())
register("foreign-event", _inserting(b'event: progress\ndata: {"percent": 40}\n\n'))
register("json-invalid", _inserting(b'data: {"choices": [{"del\n\n'), Effect.FAILED, dialects=())


@fault(dialects=())
def content_type_wrong(wire: Wire) -> None:
    wire.content_type = "text/plain"


@fault(dialects=())
def byte_order_mark(wire: Wire) -> None:
    wire.events.insert(0, BOM)


@fault(dialects=())
def separator_missing(wire: Wire) -> None:
    wire.reframe = lambda frame: frame.replace(b"\n\n", b"\n")


@fault()
def data_prefix_missing(wire: Wire) -> None:
    wire.reframe = lambda frame: frame[6:-1] if frame.startswith(b'data: {"') and frame.endswith(b"}\n\n") else frame


@fault(dialects=())
def event_wrapped(wire: Wire) -> None:
    wire.reframe = lambda frame: frame.replace(b"data: {", b"data: data: {", 1)


@fault(dialects=("chat", "completions"))
def done_misspelt(wire: Wire) -> None:
    wire.reframe = lambda frame: b"data: [Done]\n\n" if frame == DONE_FRAME else frame


@fault(Effect.FAILED, dialects=())
def utf8_invalid(wire: Wire) -> None:
    for event in wire.objects[:1]:
        event["note"] = "\udcff"


@fault(dialects=())
def json_nonstandard(wire: Wire) -> None:
    for event in wire.objects[:1]:
        event["tokens_per_second"] = float("nan")


@fault(dialects=())
def data_after_done(wire: Wire) -> None:
    wire.events += wire.chunks[:1]


@fault(dialects=())
def done_after_body(wire: Wire) -> None:
    if not wire.is_stream and wire.status == 200:
        wire.events.append(b"\ndata: [DONE]\n\n")


@fault(dialects=())
def connection_not_closed(wire: Wire) -> None:
    if wire.status == 200:
        wire.end = End.CUT


@fault(Effect.FAILED, dialects=())
def stream_truncated(wire: Wire) -> None:
    _crash(wire)


@fault(Effect.FAILED, rule="stream-truncated", dialects=())
def connection_cut(wire: Wire) -> None:
    if _crash(wire, b'data: {"id": "'):
        wire.end = End.CUT


@fault(Effect.FAILED)
def reply_failed(wire: Wire) -> None:
    _crash(
        wire,
        b'data: {"error":{"message":"%s","type":"server_error","param":null,"code":null}}\n\n' % CRASH.encode(),
    )


@fault(Effect.FAILED, dialects=())
def error_malformed(wire: Wire) -> None:
    if wire.status >= 400:
        wire.events = [{"detail": CRASH}]
    else:
        _crash(wire, b'data: {"error": "%s"}\n\n' % CRASH.encode())


@fault(Effect.FAILED, dialects=())
def error_under_200(wire: Wire) -> None:
    if not wire.is_stream:
        wire.refuse(500, CRASH)
        wire.status = 200


@fault(Effect.FAILED, dialects=())
def body_empty(wire: Wire) -> None:
    if not wire.is_stream and wire.status == 200:
        wire.events = []


@fault(Effect.FAILED, dialects=())
def body_not_a_reply(wire: Wire) -> None:
    if not wire.is_stream and wire.status == 200:
        wire.events = [{"queued": True}]


@fault()
def body_instead_of_stream(wire: Wire) -> None:
    if wire.chunks and _is_plain(wire):
        wire.events, wire.is_stream = [gather(wire.chunks, "chat.completion")], False


@fault()
def stream_instead_of_body(wire: Wire) -> None:
    if wire.parts and not wire.is_stream and _is_plain(wire):
        chunks = scatter(wire.objects[0], "chat.completion.chunk", usage_chunk=True)
        wire.events, wire.is_stream = [*chunks, DONE_FRAME], True


@fault(Effect.FAILED)
def error_field_invalid(wire: Wire) -> None:
    for event in wire.objects if wire.status >= 400 else ():
        as_object(event.get("error"))["code"] = wire.status


@fault(Effect.FAILED)
def overflow_as_server_error(wire: Wire) -> None:
    if is_overflow(wire):
        wire.status = 500


def is_overflow(wire: Wire) -> bool:
    errors = [as_object(event.get("error")) for event in wire.objects]
    return wire.status == 400 and any("context" in as_text(error.get("message")) for error in errors)


def _is_plain(wire: Wire) -> bool:
    """Whether the reply is complete text with usage, and is streamed or not as the request asked."""
    is_text = wire.finishes == ["stop"] and not any(message.get("tool_calls") for message in wire.messages)
    return is_text and bool(wire.usages) and wire.is_stream == bool(wire.request.get("stream"))


def _crash(wire: Wire, *last_words: bytes) -> bool:
    """Stop the stream after its first event."""
    if len(wire.chunks) < 2:
        return False
    wire.events[wire.position(wire.chunks[0]) + 1 :] = last_words
    return True
