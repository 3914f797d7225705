"""Converters, which change the form of a checked response just before it goes to the client."""

from collections.abc import Callable
from dataclasses import replace

from ..captures import Response
from ..dialects import PlainTools
from ..protocol import End, Json, encode, is_object, parse
from ..wire import Parser


class Converter:
    """The base converter, which changes nothing.

    If it `streams`, a successful response goes through `feed` and `close`. Any other response goes through `whole`.
    """

    streams = False

    def feed(self, data: bytes) -> bytes:
        return data

    def close(self, end: End) -> tuple[bytes, End]:
        """Handle the end of the upstream's stream. Return the client's remaining bytes, and how its stream ends."""
        return b"", end

    def whole(self, response: Response) -> Response:
        return response


class ModelList(Converter):
    def __init__(self, describe: Callable[[Json], Json]) -> None:
        self._describe = describe

    def whole(self, response: Response) -> Response:
        return _with_body_edited(response, self._describe)


class Restorer(Converter):
    """Converts calls of plain functions back to the types of tool that the client declared."""

    def __init__(self, tools: PlainTools, *, streams: bool) -> None:
        self.streams = streams
        self._tools = tools
        self._parser = Parser()

    def feed(self, data: bytes) -> bytes:
        self._parser.receive(data)
        output: list[bytes] = []
        while frame := self._parser.next_frame():
            event = parse(frame.data or b"")
            is_typed = is_object(event) and isinstance(event.get("type"), str) and event["type"].isprintable()
            events = self._tools.restore_event(event) if is_typed else [event]
            output += [frame.raw] if events == [event] else map(frame_of, events)
        return b"".join(output)

    def close(self, end: End) -> tuple[bytes, End]:
        self._parser.close()
        return self.feed(b""), end

    def whole(self, response: Response) -> Response:
        return _with_body_edited(response, self._tools.restore_body)


def frame_of(event: Json) -> bytes:
    return b"event: %b\ndata: %b\n\n" % (event["type"].encode(), encode(event))


def _with_body_edited(response: Response, edit: Callable[[Json], Json]) -> Response:
    body = parse(response.body) if response.status == 200 else None
    return replace(response, body=encode(edit(body))) if is_object(body) else response
