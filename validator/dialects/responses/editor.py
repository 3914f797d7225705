"""Rescue mode's editor for Responses. It also edits the copies of a text in the done and terminal events."""

from collections.abc import Iterator

from ...protocol import Event, Json, Part, Spot, as_object, as_text, is_count, objects_in
from ...rescue import BlockEditor, Piece, Reader, Track, end, pause, put
from .channels import TERMINAL
from .conversation import write_item
from .convert import item_events
from .sequence import KEY

_AROUND_TEXT = ("output_text.delta", "output_text.done", "content_part.added", "content_part.done")


class ResponsesEditor(BlockEditor):
    index_key = "output_index"

    def __init__(self, dialect: Reader) -> None:
        super().__init__(dialect)
        self._parts: dict[tuple[int | None, str], Track | None] = {}
        """The tracks, by the item's index and the part's. A call has a single part, "arguments"."""
        self._added: dict[int, Json] = {}
        """The items that this editor added, by their output index."""
        self._next_number = 0
        self._seed = Event(None, b"")

    def skim(self, part: Track | None, piece: str) -> bool:
        passes = super().skim(part, piece)
        self._next_number += passes
        return passes

    def _inspect(self, event: Event) -> None:
        data, kind, key = event.data, _kind_of(event), self._key_of(event)
        if kind == "created":
            self._seed = event
        elif kind == "output_item.added":
            self._open(as_object(data.get("item")), key)
        elif kind == "content_part.added" and as_object(data.get("part")).get("text"):
            self._stop_lifting()
        elif kind == "output_text.delta":
            if key not in self._parts:
                self._parts[key] = self._text_part()
            self._feed(self._parts[key], Spot(event, data, "delta"))
        elif kind == "function_call_arguments.delta":
            self._feed(self._parts.get(key), Spot(event, data, "delta"))
        elif kind == "function_call_arguments.done":
            end(self._parts.get(key))
        elif data.get("type") in TERMINAL:
            self._end_reply(event, cut_short=as_object(data.get("response")).get("status") != "completed")

    def _key_of(self, event: Event) -> tuple[int | None, str]:
        is_text = _kind_of(event) in _AROUND_TEXT
        return self._index_of(event), str(event.data.get("content_index") or 0) if is_text else "arguments"

    def _open(self, item: Json, key: tuple[int | None, str]) -> None:
        if item.get("type") != "message":
            pause(self._answer)
            is_streamed = item.get("type") == "function_call" and not (item.get("arguments") or item.get("namespace"))
            self._parts[key] = self._new_arguments(item.get("name")) if is_streamed else None
        elif any(part.get("text") for part in objects_in(item.get("content"))):
            self._stop_lifting()

    def _edit(self, event: Event, pieces: list[Piece]) -> Iterator[Event]:
        data, kind = as_object(event.data), _kind_of(event)
        item = as_object(data.get("item"))
        if kind.endswith(".done") and self.has_edited:
            self._edit_repeat(event, item)
        if pieces:
            yield from self._write_piece(event, pieces[0])
        elif event in self._additions:
            yield from self._write_additions(event)
            self._edit_output(event, as_object(data.get("response")))
            yield self._stamp(event)
        elif kind == "output_item.done" and item.get("type") == "message":
            yield from self._close_text(event)
        elif (kind == "output_item.added" and item.get("type") == "message" and not item.get("content")) or (
            kind in _AROUND_TEXT and self._parked and not _has_text(data)
        ):
            self._park(event)
        elif event.data is None:
            yield from self._pass_aside(event)
        else:
            yield from self._pass(event)

    def _edit_repeat(self, event: Event, item: Json) -> None:
        if item:
            self._edit_item(event, self._index_of(event), item)
        else:
            key = self._key_of(event)
            holder = as_object(event.data.get("part")) or event.data
            self._restate(Spot(event, holder, "arguments" if key[1] == "arguments" else "text"), key)

    def _edit_item(self, event: Event, index: int | None, item: Json) -> None:
        self._restate(Spot(event, item, "arguments"), (index, "arguments"))
        for place, part in enumerate(objects_in(item.get("content"))):
            self._restate(Spot(event, part, "text"), (index, str(place)))

    def _restate(self, spot: Spot, key: tuple[int | None, str]) -> None:
        if (part := self._parts.get(key)) and part.is_edited and spot.key in spot.holder:
            put(*spot, "".join(part.shown))

    def _edit_output(self, event: Event, response: Json) -> None:
        if not self.has_edited:
            return
        items = dict(self._added)
        for index, item in enumerate(objects_in(response.get("output"))):
            self._edit_item(event, index, item)
            if index in self._places:
                items[self._places[index]] = item
        put(event, response, "output", [item for _, item in sorted(items.items())])

    def _stamp(self, event: Event) -> Event:
        data = as_object(event.data)
        if self.has_edited and data:
            put(event, data, KEY, self._next_number)
        if data:
            self._next_number = (data[KEY] if is_count(data.get(KEY)) else self._next_number) + 1
        return event

    def _thought_events(self, index: int, text: str) -> tuple[list[Json], Json, list[Json]]:
        content = [{"type": "reasoning_text", "text": text}]
        item, part, delta, *closing = self._item_events(
            index, "rs", {"type": "reasoning", "summary": [], "content": content}
        )
        return [item, part], delta, closing

    def _whole_events(self, index: int, output: Part) -> list[Json]:
        if output.kind == "text":
            part: Json = {"type": "output_text", "text": output.text, "annotations": []}
            return self._item_events(index, "msg", {"type": "message", "role": "assistant", "content": [part]})
        return self._item_events(index, "fc", write_item(output))

    def _item_events(self, index: int, prefix: str, fields: Json) -> list[Json]:
        item_id = self._added.get(index, {}).get("id") or f"{prefix}_{self._exchange.make_id(self._seed, index)}"
        status: Json = {} if fields["type"] == "reasoning" else {"status": "completed"}
        self._added[index] = {"id": item_id, **fields, **status}
        return list(item_events(index, self._added[index]))


def _kind_of(event: Event) -> str:
    return as_text(as_object(event.data).get("type")).removeprefix("response.")


def _has_text(data: Json) -> bool:
    part = as_object(data.get("part"))
    return bool(data.get("text") or part.get("text") or part.get("type") not in (None, "output_text"))
