"""The state of one output item, built up from its events."""

from ...checks import CallIdentities, Exchange, require
from ...delivery import Fix
from ...protocol import Event, Json, Part, Spot, as_text, encode, is_array, is_count, is_object, objects_in
from .channels import BY_CALL_KIND, BY_PART_KIND, Channel, empty_fields
from .part import OpenPart
from .sequence import Sequence


def mend_item(exchange: Exchange, event: Event, fields: Json) -> None:
    """Check and repair the shape of an item, in whichever event it appears."""
    if is_object(fields.get("arguments")) and fields.get("type") == "function_call":
        text = encode(fields["arguments"]).decode()
        exchange.flag("tool-arguments-not-a-string", event).set(fields, "arguments", text)
    require(exchange, event, fields, empty_fields(as_text(fields.get("type"))))
    for part in objects_in(fields.get("content")):
        if fields.get("type") == "message":
            mend_text_type(exchange, event, part)
        mend_part(exchange, event, part)


def mend_text_type(exchange: Exchange, event: Event, part: Json) -> None:
    """Check that a message's text part has the type `output_text`."""
    if part.get("type") in ("text", None) and "text" in part:
        fix = exchange.flag("text-type-wrong", event, kind=part.get("type"), expected="output_text")
        fix.set(part, "type", "output_text")


def mend_part(exchange: Exchange, event: Event, part: Json) -> None:
    if part.get("type") == "output_text":
        require(exchange, event, part, {"text": "", "annotations": []})


def channel_texts(fields: Json) -> list[tuple[Channel, int, Json]]:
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
    def __init__(
        self, exchange: Exchange, sequence: Sequence, identities: CallIdentities, index: int, fields: Json
    ) -> None:
        exchange.count_call()
        self.index = index
        self.kind = as_text(fields.get("type"))
        self.fields = fields
        """The latest full snapshot of the item."""
        self.is_done = False
        self.as_done: Json = {}
        """The item as the server sent it when it was done."""
        self.opened_by: Fix | None = None
        self.closed_by: Fix | None = None
        self.parts: dict[tuple[str, int], OpenPart] = {}
        """The parts, by the key of their list and their index in it."""
        self._exchange = exchange
        self._sequence = sequence
        self._identities = identities
        self._by_sent_index: dict[tuple[str, int], OpenPart] = {}
        self._others: dict[str, int] = {}
        self._names: Json = {}
        self._renamed: dict[str, tuple[object, Fix]] = {}
        self._namespace = ""

    @property
    def id(self) -> str:
        return as_text(self._names.get("id"))

    @property
    def address(self) -> Json:
        return {"item_id": self.id, "output_index": self.index}

    def name(self, event: Event) -> None:
        """Check and remember the item's id, and a call's `call_id` and name. Missing ids are made up."""
        fields, sent, exchange = self.fields, dict(self.fields), self._exchange
        fixes: dict[str, Fix | None] = {}
        if not as_text(fields.get("id")) and (not event.is_body or self.kind == "message"):
            fixes["id"] = fix = exchange.flag("item-id-missing", event, key="id")
            fix.set(fields, "id", f"item_{exchange.make_id(event, self.index)}")
        if self.kind in BY_CALL_KIND:
            call_id = Spot(event, fields, "call_id")
            fixes["call_id"] = self._identities.check_id(call_id, as_text(call_id.value), self.index, self.as_call)
            fixes["name"] = self._identities.check_name(Spot(event, fields, "name"))
        self._renamed = {key: (sent.get(key), fix) for key, fix in fixes.items() if fix is not None}
        self._namespace = as_text(fields.get("namespace"))
        # Another kind of item may change its call id, as a tool search does.
        keys = ("id", "call_id", "name") if self.kind in BY_CALL_KIND else ("id",)
        self._names = {key: fields[key] for key in keys if as_text(fields.get(key))}

    def as_call(self) -> Part:
        key = BY_CALL_KIND[self.kind].key
        call_id, name, text = (as_text(self.fields.get(one)) for one in ("call_id", "name", key))
        return Part("call", text, call_id, name, source=self.fields, free_form=key == "input")

    def finish(self, event: Event) -> None:
        self.is_done = True
        if sent_id := as_text(self._renamed.get("call_id", [None])[0]):
            if copy := self._identities.check_copy(event, sent_id, self.as_call()):
                copy.refuse()

    def read_whole(self, event: Event, *, calls_too: bool = True) -> None:
        """Read any text that the item already has when it first appears."""
        for channel, _, holder in channel_texts(self.fields):
            if as_text(holder.get(channel.key)) and (channel.list_key or calls_too):
                part = self.add_part(channel)
                part.sink.add_whole(Spot(event, holder, channel.key))
                part.has_text_done = True

    def check_name(self, spot: Spot, key: str) -> None:
        """Check that the value at `spot` equals the item's remembered `key`: its id, `call_id` or name."""
        pinned, value = self._names.get(key), spot.value
        if pinned is None or value == pinned:
            return
        sent, fix = self._renamed.get(key, (pinned, None))
        if fix is not None and value and not sent:  # The server names it only now, so that is no change.
            sent, fix = self._renamed[key] = value, fix
        if fix is None or (value or None) != (sent or None):
            rule = "item-id-changed" if value else "item-id-missing"
            fix = self._exchange.flag(rule, spot.event, key=spot.key, value=value, first=sent)
        fix.set_at(spot, pinned)

    def repeat_new_name(self, event: Event, holder: Json) -> None:
        """If a repair has renamed the call, do the same to `holder`, which names it again."""
        if "name" in self._renamed and "name" in holder:
            fix = self._renamed["name"][1]
            fix.set_at(Spot(event, holder, "name"), self._names["name"])
            if self._namespace:
                fix.set_at(Spot(event, holder, "namespace"), self._namespace)

    def was_given_its_id(self, sent: str, fix: Fix) -> None:
        """Record that `fix` opened the item under a made-up id, in place of the id `sent`, which may be empty."""
        self._renamed["id"] = sent, fix

    def find_part(self, event: Event, channel: Channel) -> OpenPart | None:
        sent = event.data.get(channel.index_key) if channel.list_key else 0
        if is_count(sent) and (part := self._by_sent_index.get((channel.list_key, sent))):
            return part if part.channel is channel else None
        # An index that no event has opened names the part being written, if there is one.
        latest = next((part for part in reversed(self.parts.values()) if part.channel is channel), None)
        return latest if latest and (latest.is_open or not latest.has_text_done or not is_count(sent)) else None

    def add_part(self, channel: Channel, sent_index: object = None) -> OpenPart:
        place = self.take_place(channel.list_key)
        address = self.address | ({channel.index_key: place} if channel.list_key else {})
        part = self.parts[channel.list_key, place] = OpenPart(self._exchange, self._sequence, channel, address)
        part.sent_index = sent_index
        self._by_sent_index[channel.list_key, sent_index if is_count(sent_index) else place] = part
        return part

    def take_place(self, list_key: str) -> int:
        self._others[list_key] = self._others.get(list_key, 0) + 1
        return self._others[list_key] - 1

    def reconcile(self, event: Event, fields: Json, fix: Fix | None = None) -> None:
        """Check the item's final snapshot against its deltas, and close its parts. Any `fix` gets the credit."""
        mend_item(self._exchange, event, fields)
        for key in self._names:
            self.check_name(Spot(event, fields, key), key)
        self.repeat_new_name(event, fields)
        told = {(channel.list_key, place): (channel, holder) for channel, place, holder in channel_texts(fields)}
        for place, (channel, holder) in told.items():
            part = self.parts.get(place)
            if part is None and not self.is_done and channel.item_kind != "reasoning":
                self._write_part(Spot(event, holder, channel.key), channel, fix)
            elif part is not None and part.channel is channel:
                part.reconcile(Spot(event, holder, channel.key))
        self._restore_parts(event, fields, [part for place, part in self.parts.items() if place not in told])
        for part in self.parts.values():
            part.close(event, fix)
        self.fields = fields

    def as_told(self, status: str) -> Json:
        """The item as its streamed events describe it, with this status."""
        fields = self.fields | ({"status": status} if self.kind != "reasoning" or "status" in self.fields else {})
        for list_key in {list_key for list_key, _ in self.parts}:
            parts = [part for (key, _), part in self.parts.items() if key == list_key]
            if list_key:
                fields[list_key] = [part.channel.part(part.text) for part in parts]
            else:
                fields[parts[0].channel.key] = parts[0].text
        return fields

    def _write_part(self, whole: Spot, channel: Channel, fix: Fix | None) -> None:
        """Stream a text that the server sent only in the finished item."""
        event, text = whole.event, as_text(whole.value)
        if not text:
            return
        if fix is None:
            fix = self._exchange.flag("deltas-missing", event, key=channel.key, text=text)
        part = self.add_part(channel)
        part.open(fix, event)
        part.catch_up(whole, fix)
        part.close(event, fix)

    def _restore_parts(self, event: Event, fields: Json, lost: list[OpenPart]) -> None:
        for part in lost if self.kind == "message" and is_array(fields.get("content")) else ():
            if part.text and part.address["content_index"] >= len(fields["content"]):
                fix = self._exchange.flag("done-differs-from-deltas", event, key="content", text="", joined=part.text)
                fix.set(fields, "content", [*fields["content"], part.channel.part(part.text)])
