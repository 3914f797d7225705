"""A reply as a list of events, for faults to edit."""

import json
from collections.abc import Callable
from dataclasses import dataclass

from ..captures import Capture, Response
from ..protocol import EVENT_STREAM, JSON, End, Json, as_object, as_text, is_object, objects_in, parse
from ..wire import frames_of

DONE_FRAME = b"data: [DONE]\n\n"


@dataclass
class Wire:
    """An editable reply. Each of `events` is an event's data, or bytes to send as they are. A body is one event.

    The selectors skip whatever an earlier fault has made unrecognisable, so that faults combine.
    """

    dialect: str
    request: Json
    events: list[Json | bytes]
    is_stream: bool = True
    status: int = 200
    content_type: str | None = None
    end: End = End.CLEAN
    reframe: Callable[[bytes], bytes] | None = None
    """Applied to each frame as it is written."""

    @classmethod
    def of(cls, capture: Capture) -> "Wire":
        response, request = capture.response, as_object(capture.request.body)
        wire = cls(capture.dialect or "chat", request, [], status=response.status or 200, end=response.end)
        if is_object(body := parse(response.body)):
            wire.events, wire.is_stream = [body], False
            return wire
        for frame in frames_of(response.body):
            wire.events.append(data if is_object(data := parse(frame.data or b"")) else frame.raw)
        return wire

    @classmethod
    def of_events(cls, dialect: str, request: Json, events: list[Json]) -> "Wire":
        """Build from the output of a dialect's writer, adding `[DONE]` where the dialect has it."""
        wire = cls(dialect, request, [*events], bool(request.get("stream")))
        wire.events += [DONE_FRAME] if wire.is_stream and dialect in ("chat", "completions") else []
        return wire

    def frames(self) -> list[bytes]:
        frames = [event if isinstance(event, bytes) else self._write(event) for event in self.events]
        return [self.reframe(frame) for frame in frames] if self.reframe and self.is_stream else frames

    def to_response(self) -> Response:
        content_type = self.content_type or (EVENT_STREAM if self.is_stream else JSON)
        return Response(self.status, {"content-type": content_type}, b"".join(self.frames()), self.end)

    def position(self, event: Json) -> int:
        return next(at for at, other in enumerate(self.events) if other is event)

    def insert_midway(self, *events: Json | bytes) -> None:
        """Put `events` after the first one, if this is a stream that has more."""
        if self.is_stream and len(self.events) > 2:
            self.events[1:1] = events

    def refuse(self, status: int, message: str) -> None:
        """Replace the reply with an error response."""
        kind = "server_error" if status >= 500 else "invalid_request_error"
        self.events = [{"error": {"message": message, "type": kind, "param": None, "code": None}}]
        self.status, self.is_stream = status, False

    def edit_text(self, edit: Callable[[str], str]) -> None:
        """Change the text of a chat reply that has one choice. The result goes in the first piece."""
        pieces = [message for message in self.messages if as_text(message.get("content"))]
        if pieces and self.request.get("n", 1) == 1 and (text := edit(self.text)) != self.text:
            for piece in pieces:
                piece["content"] = text if piece is pieces[0] else ""

    @property
    def text(self) -> str:
        return "".join(as_text(message.get("content")) for message in self.messages)

    @property
    def finishes(self) -> list[object]:
        return [part["finish_reason"] for _, part in self.parts if part.get("finish_reason")]

    @property
    def objects(self) -> list[Json]:
        return objects_in(self.events)

    @property
    def chunks(self) -> list[Json]:
        """The events, if this is a stream."""
        return [event for event in self.objects if "error" not in event] if self.is_stream else []

    @property
    def parts(self) -> list[tuple[Json, Json]]:
        """Each element of `choices`, with the event that it is in."""
        return [(event, part) for event in self.objects for part in objects_in(event.get("choices"))]

    @property
    def streamed_parts(self) -> list[tuple[Json, Json]]:
        return self.parts if self.is_stream else []

    @property
    def messages(self) -> list[Json]:
        """Each delta, or in a body each message."""
        return objects_in([part.get("delta" if self.is_stream else "message") for _, part in self.parts])

    @property
    def usages(self) -> list[Json]:
        return objects_in([event.get("usage") for event in self.objects])

    def _write(self, event: Json) -> bytes:
        try:
            text = json.dumps(event, ensure_ascii=False).encode(errors="surrogateescape")
        except UnicodeEncodeError:
            text = json.dumps(event).encode()
        if not self.is_stream:
            return text
        is_named = self.dialect in ("responses", "messages") and "type" in event
        return (f"event: {event['type']}\n".encode(errors="replace") if is_named else b"") + b"data: %s\n\n" % text
