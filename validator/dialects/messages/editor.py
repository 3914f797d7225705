"""Rescue mode's editor for Messages."""

from collections.abc import Iterator

from ...checks import is_cut_short, meaning_of
from ...protocol import Event, Json, Part, Spot, as_object, as_text
from ...rescue import BlockEditor, Piece, Reader, Track, end, pause, put
from .conversation import write_block
from .convert import block_events

_TEXT_KEYS = {"text_delta": "text", "input_json_delta": "partial_json"}


class MessagesEditor(BlockEditor):
    index_key = "index"

    def __init__(self, dialect: Reader) -> None:
        super().__init__(dialect)
        self._parts: dict[int | None, Track | None] = {}
        self._has_finished = False

    def _inspect(self, event: Event) -> None:
        kind, index, delta = event.data.get("type"), self._index_of(event), as_object(event.data.get("delta"))
        if self._has_finished:
            return
        if kind == "content_block_start":
            self._parts[index] = self._open(as_object(event.data.get("content_block")))
        elif kind == "content_block_delta" and (key := _TEXT_KEYS.get(as_text(delta.get("type")))):
            self._feed(self._parts.get(index), Spot(event, delta, key))
        elif kind == "content_block_stop" and (part := self._parts.get(index)) and part.passage is not self._answer:
            end(part)
        elif kind == "message_delta" and (reason := as_text(delta.get("stop_reason"))):
            self._has_finished = True
            self._end_reply(event, cut_short=is_cut_short(meaning_of(reason) or reason))

    def _open(self, block: Json) -> Track | None:
        if block.get("type") == "text":
            if block.get("text"):
                self._stop_lifting()
            return self._text_part()
        pause(self._answer)
        return self._new_arguments(block.get("name")) if block.get("type") == "tool_use" else None

    def _edit(self, event: Event, pieces: list[Piece]) -> Iterator[Event]:
        data = as_object(event.data)
        kind = data.get("type")
        if pieces:
            yield from self._write_piece(event, pieces[0])
        elif event in self._additions:
            if self._additions[event].calls and data["delta"]["stop_reason"] in ("end_turn", "stop_sequence"):
                put(event, data["delta"], "stop_reason", "tool_use")
                put(event, data["delta"], "stop_sequence", None)
            yield from self._write_additions(event)
            yield event
        elif _is_blank_text(data) and (self._parked or kind == "content_block_start"):
            self._park(event)
        elif kind == "content_block_stop":
            yield from self._close_text(event)
        elif event.data is None or kind == "ping":
            yield from self._pass_aside(event)
        else:
            yield from self._pass(event)

    def _thought_events(self, index: int, text: str) -> tuple[list[Json], Json, list[Json]]:
        start, delta, stop = block_events(index, {"type": "thinking", "thinking": text, "signature": ""})
        return [start], delta, [stop]

    def _whole_events(self, index: int, output: Part) -> list[Json]:
        return block_events(index, write_block(output))


def _is_blank_text(data: Json) -> bool:
    """Whether the event opens a block of text, or adds nothing to one."""
    holder = as_object(data.get("content_block") or data.get("delta"))
    return holder.get("type") in ("text", "text_delta") and not holder.get("text")
