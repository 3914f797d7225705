"""One output item, as its events have told of it so far."""

from ...checks import Exchange, Fix, declared_name, require
from ...protocol import Event, Json, Spot, as_text, encode, is_array, is_count, is_object, objects_in
from .channels import BY_CALL_KIND, BY_PART_KIND, Channel, empty_fields
from .part import Part
from .sequence import Sequence


def mend_item(exchange: Exchange, event: Event, fields: Json) -> None:
    """Mend the shape of an item, wherever it appears."""
    if is_object(fields.get("arguments")) and fields.get("type") == "function_call":
        text = encode(fields["arguments"]).decode()
        exchange.flag("tool-arguments-not-a-string", event).set(fields, "arguments", text)
    require(exchange, event, fields, empty_fields(as_text(fields.get("type"))))
    for part in objects_in(fields.get("content")):
        if fields.get("type") == "message":
            mend_text_type(exchange, event, part)
        mend_part(exchange, event, part)


def mend_text_type(exchange: Exchange, event: Event, part: Json) -> None:
    """For a part of a message."""
    if part.get("type") in ("text", None) and "text" in part:
        fix = exchange.flag("text-type-wrong", event, kind=part.get("type"), expected="output_text")
        fix.set(part, "type", "output_text")


def mend_part(exchange: Exchange, event: Event, part: Json) -> None:
    if part.get("type") == "output_text":
        require(exchange, event, part, {"text": "", "annotations": []})


def texts_in(fields: Json) -> list[tuple[Channel, int, Json]]:
    """Each text of a whole item: its channel, its place in its list, and the object that holds it."""
    if channel := BY_CALL_KIND.get(as_text(fields.get("type"))):
        return [(channel, 0, fields)]
    return [
        (channel, index, part)
        for key in ("content", "summary")
        for index, part in enumerate(fields[key] if is_array(fields.get(key)) else ())
        if is_object(part) and (channel := BY_PART_KIND.get(as_text(part.get("type"))))
        if (channel.item_kind, channel.list_key) == (fields.get("type"), key)
    ]


class Item:
    def __init__(self, exchange: Exchange, sequence: Sequence, index: int, fields: Json) -> None:
        exchange.count_call()
        self.index = index
        self.kind = as_text(fields.get("type"))
        self.fields = fields
        """The latest whole picture of the item."""
        self.is_done = False
        self.closed_by: Fix | None = None
        self.parts: dict[tuple[str, int], Part] = {}
        """By the list that a part is in, and its place there."""
        self._exchange = exchange
        self._sequence = sequence
        self._by_sent_index: dict[tuple[str, int], Part] = {}
        self._others: dict[str, int] = {}
        self._names: Json = {}
        self._renamed: dict[str, tuple[object, Fix]] = {}

    @property
    def id(self) -> str:
        return as_text(self._names.get("id"))

    @property
    def address(self) -> Json:
        return {"item_id": self.id, "output_index": self.index}

    def name(self, event: Event, taken_call_ids: set[str]) -> None:
        """Pin what names the item, supplying what it must have."""
        fields, exchange = self.fields, self._exchange
        is_call = self.kind in BY_CALL_KIND
        if not as_text(fields.get("id")) and (event.number is not None or self.kind == "message"):
            self._rename(exchange.flag("item-id-missing", event, key="id"), "id", f"item_{self._made_id(event)}")
        call_id = as_text(fields.get("call_id"))
        if is_call and (not call_id or call_id in taken_call_ids):
            fix = exchange.flag("tool-id-duplicate" if call_id else "tool-id-missing", event, id=call_id, key="call_id")
            self._rename(fix, "call_id", self._made_id(event))
        if is_call and not as_text(fields.get("name")):
            exchange.flag("tool-name-missing", event, key="name").refuse()
        elif is_call and (clean := declared_name(exchange.request, fields["name"])):
            if fix := exchange.flag("tool-name-polluted", event, name=fields["name"], clean=clean):
                self._rename(fix, "name", clean)
        taken_call_ids.add(as_text(fields.get("call_id")))
        self._names = {key: fields[key] for key in ("id", "call_id", "name") if as_text(fields.get(key))}

    def check_name(self, spot: Spot, key: str) -> None:
        """The value at `spot` must be the item's `key`."""
        pinned, value = self._names.get(key), spot.value
        if pinned is None or value == pinned:
            return
        if key in self._renamed and (value or None) == (self._renamed[key][0] or None):
            fix = self._renamed[key][1]
        else:
            rule = "item-id-changed" if value else "item-id-missing"
            fix = self._exchange.flag(rule, spot.event, key=spot.key, value=value, first=pinned)
        fix.set_at(spot, pinned)

    def find_part(self, event: Event, channel: Channel) -> Part | None:
        sent = event.data.get(channel.index_key) if channel.list_key else 0
        if is_count(sent) and (part := self._by_sent_index.get((channel.list_key, sent))):
            return part if part.channel is channel else None
        # An index that no event has opened names the part being written, if there is one.
        latest = next((part for part in reversed(self.parts.values()) if part.channel is channel), None)
        return latest if latest and (latest.is_open or not latest.has_text_done or not is_count(sent)) else None

    def add_part(self, channel: Channel, sent_index: object = None) -> Part:
        place = self.take_place(channel.list_key)
        address = self.address | ({channel.index_key: place} if channel.list_key else {})
        part = self.parts[channel.list_key, place] = Part(self._exchange, self._sequence, channel, address)
        self._by_sent_index[channel.list_key, sent_index if is_count(sent_index) else place] = part
        return part

    def take_place(self, list_key: str) -> int:
        self._others[list_key] = self._others.get(list_key, 0) + 1
        return self._others[list_key] - 1

    def reconcile(self, event: Event, fields: Json, fix: Fix | None = None) -> None:
        """Take `fields` as the whole item, and close its parts. With `fix`, that repair accounts for all of it."""
        mend_item(self._exchange, event, fields)
        for key in self._names:
            self.check_name(Spot(event, fields, key), key)
        told = {(channel.list_key, place): (channel, holder) for channel, place, holder in texts_in(fields)}
        for place, (channel, holder) in told.items():
            part = self.parts.get(place)
            if part is None and not self.is_done and channel.item_kind != "reasoning":
                self._write_part(event, channel, as_text(holder.get(channel.key)), fix)
            elif part is not None and part.channel is channel:
                part.reconcile(Spot(event, holder, channel.key))
        self._restore_parts(event, fields, [part for place, part in self.parts.items() if place not in told])
        for part in self.parts.values():
            part.close(event, fix)
        self.fields = fields

    def as_told(self, status: str) -> Json:
        """The item that its events add up to."""
        fields = self.fields | ({"status": status} if self.kind != "reasoning" or "status" in self.fields else {})
        for list_key in {list_key for list_key, _ in self.parts}:
            parts = [part for (key, _), part in self.parts.items() if key == list_key]
            if list_key:
                fields[list_key] = [part.channel.part(part.text) for part in parts]
            else:
                fields[parts[0].channel.key] = parts[0].text
        return fields

    def _write_part(self, event: Event, channel: Channel, text: str, fix: Fix | None) -> None:
        """Stream a text that the server sent only in the finished item."""
        if not text:
            return
        if fix is None:
            fix = self._exchange.flag("deltas-missing", event, key=channel.key, text=text)
        part = self.add_part(channel)
        part.open(fix, event)
        part.begin_with(text)
        self._sequence.add(part.event("delta", delta=text), fix, event)
        part.close(event, fix)

    def _restore_parts(self, event: Event, fields: Json, lost: list[Part]) -> None:
        for part in lost if self.kind == "message" and is_array(fields.get("content")) else ():
            if part.text and part.address["content_index"] >= len(fields["content"]):
                fix = self._exchange.flag("done-differs-from-deltas", event, key="content", text="", joined=part.text)
                fix.set(fields, "content", [*fields["content"], part.channel.part(part.text)])

    def _rename(self, fix: Fix, key: str, value: str) -> None:
        self._renamed[key] = self.fields.get(key), fix
        fix.set(self.fields, key, value)

    def _made_id(self, event: Event) -> str:
        return self._exchange.make_id(event, self.index)
