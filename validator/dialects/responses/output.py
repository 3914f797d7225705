"""The output items of a stream: which item and part each event is about, and that each is opened and closed."""

from copy import deepcopy

from ...checks import CallIdentities, Exchange, TextField, made_event
from ...delivery import Fix
from ...protocol import Event, Json, Spot, as_object, as_text, encode, is_count, is_object
from .channels import BY_CALL_KIND, BY_PART_KIND, BY_PREFIX, PART_PREFIXES, Channel, empty_fields
from .item import Item, mend_item, mend_part, mend_text_type
from .part import OpenPart
from .sequence import KEY, Sequence

_ADDED = "response.output_item.added"


class Output:
    def __init__(self, exchange: Exchange, sequence: Sequence) -> None:
        self.items: list[Item] = []
        self.nameless: list[Event] = []
        """The events of calls whose name has not come yet. They wait for a snapshot of the item that has it."""
        self.may_restart = False
        """A second `response.created` has come after some output items."""
        self._exchange = exchange
        self._flag = exchange.flag
        self._sequence = sequence
        self._by_sent_index: dict[int, Item] = {}
        self._by_sent_id: dict[str, Item] = {}
        self._identities = CallIdentities(exchange)
        self._renumbering: Fix | None = None

    def read(self, event: Event, kind: str) -> TextField | None:
        prefix, _, step = kind.rpartition(".")
        if prefix == "response.output_item" and is_object(event.data.get("item")):
            (self._read_added if step == "added" else self._read_done)(event, event.data["item"])
        elif prefix in BY_PREFIX and step in ("delta", "done"):
            return self._read_text(event, BY_PREFIX[prefix], step)
        elif prefix in PART_PREFIXES and step in ("added", "done"):
            self._read_part(event, PART_PREFIXES[prefix], step)
        elif "output_index" in event.data and (item := self._find(event, event.data.get("item_id"))):
            self._check_address(event, item, check_id="item_id" in event.data)
        return None

    def is_resent(self, event: Event, kind: str) -> bool:
        """Whether a delta repeats both the sequence number and the text of an earlier one for its part."""
        age, channel = self._sequence.age_of(event), BY_PREFIX.get(kind.removesuffix(".delta"))
        item = self._find(event, event.data.get("item_id")) if age is not None else None
        part = item.find_part(event, channel) if item and channel else None
        return (
            part is not None and age is not None and part.sink.has_had(as_text(event.data.get("delta")), within=age + 1)
        )

    def add(self, event: Event, fields: Json) -> Item:
        """Register and check an item, without emitting an event for it."""
        item = Item(self._exchange, self._sequence, self._identities, len(self.items), fields)
        self._by_sent_id[as_text(fields.get("id") or fields.get("call_id"))] = item
        mend_item(self._exchange, event, fields)
        item.name(event)
        self.items.append(item)
        return item

    def supply(self, event: Event, whole: Json) -> tuple[Item, Fix]:
        """Insert the `output_item.added` that the server omitted, then replay any events that waited for it."""
        is_awaited = self.nameless and as_text(whole.get("type")) in BY_CALL_KIND
        fix = self._flag(self._naming_rule if is_awaited else "opening-event-missing", event, missing=_ADDED)
        item = self.add(event, whole)
        status: Json = {"status": "in_progress"} if "status" in whole else {}
        emptied = empty_fields(item.kind) | status if item.kind != "reasoning" else {}
        item.fields = whole | emptied
        added = {"type": _ADDED, "output_index": item.index, "item": event.as_shown(whole) | emptied}
        self._sequence.add(added, fix, event)
        self._renumbering = item.opened_by = fix
        self._remember(event, item)
        if item.kind in BY_CALL_KIND:
            self._replay_nameless(event, item, fix)
        return item, fix

    def _find(self, event: Event, sent_id: object, kind: str | None = None) -> Item | None:
        """Find an event's item: by id, since some servers give every item index 0, or by index if the id changes."""
        index = event.data.get("output_index")
        by_index = self._by_sent_index.get(index) if is_count(index) else None
        by_id = self._by_sent_id.get(as_text(sent_id)) if as_text(sent_id) else None
        candidates = [by_index, by_id] if by_index and by_index.id == sent_id else [by_id, by_index]
        if by_index is None and self.items and not self.items[-1].is_done and not (sent_id and is_count(index)):
            candidates.append(self.items[-1])
        return next((item for item in candidates if item and kind in (None, item.kind)), None)

    def _remember(self, event: Event, item: Item) -> None:
        if is_count(index := event.data.get("output_index")):
            self._by_sent_index[index] = item

    def _read_added(self, event: Event, fields: Json) -> None:
        known = self._by_sent_id.get(as_text(fields.get("id"))) if fields.get("id") else None
        is_call, index = as_text(fields.get("type")) in BY_CALL_KIND, event.data.get("output_index")
        is_taken = known is not None or not is_count(index) or index in self._by_sent_index
        if self.may_restart and is_taken and any(item.parts for item in self.items):
            self._flag("reply-restarted", event).refuse()
        elif known and (known.opened_by is not None or (not known.is_done and known is self._find(event, None))):
            self._drop_repeat(event, known.opened_by)
        elif is_call and not fields.get("name"):
            self._await_name(event)
        elif is_call and self.nameless and self._exchange.will_repair(self._naming_rule):
            self.supply(event, fields)[1].drop()  # Its deltas came before it.
        else:
            item = self.add(event, fields)
            self._remember(event, item)
            self._check_address(event, item, check_id=False)
            # Some open a call with "{}" or with all its arguments, and then stream them anyway.
            item.read_whole(event, calls_too=fields.get("status") == "completed")

    def _read_done(self, event: Event, fields: Json) -> None:
        # llama.cpp gives a call no id and no index, and closes all calls at the end.
        sent_id = fields.get("id") or (None if "output_index" in event.data else fields.get("call_id"))
        item, fix = self._find(event, sent_id, as_text(fields.get("type")) or None), None
        if item is None and self.items and self.items[-1].is_done and "output_index" not in event.data:
            item = self.items[-1] if _says_the_same(fields, self.items[-1].as_done) else None
        if item and item.is_done and (item.closed_by is not None or _says_the_same(fields, item.as_done)):
            self._drop_repeat(event, item.closed_by)
            return
        as_sent = deepcopy(fields)
        if item is None or item.is_done:
            item, fix = self.supply(event, fields)
        item.reconcile(event, fields, fix)
        item.finish(event)
        item.as_done = as_sent
        if self._exchange.rescues:  # The rescue editor changes the event's item, and later checks must not see that.
            item.fields = deepcopy(item.fields)
        self._check_address(event, item, check_id=False)

    def _read_part(self, event: Event, list_key: str, step: str) -> None:
        fields = as_object(event.data.get("part"))
        if list_key == "content" and not self._find(event, event.data.get("item_id"), "reasoning"):
            mend_text_type(self._exchange, event, fields)
        channel = BY_PART_KIND.get(as_text(fields.get("type")))
        item = self._item_for(event, channel) if channel else self._find(event, event.data.get("item_id"))
        if item is None:
            return
        self._check_address(event, item)
        if channel is None or channel.list_key != list_key:
            if step == "added":
                item.take_place(list_key)
            return
        mend_part(self._exchange, event, fields)
        known = item.find_part(event, channel)
        if step == "added" and known and known.is_being_written(event) and not fields.get(channel.key):
            self._drop_repeat(event, known.opened_by)
            return
        if step == "added":
            part = item.add_part(channel, event.data.get(channel.index_key))
            part.is_open = True
            part.sink.add(Spot(event, fields, channel.key))
        else:
            part = self._part_for(event, item, channel)
            if not part.is_open and channel.part_prefix:
                self._drop_repeat(event, part.closed_by)
                return
            part.reconcile(Spot(event, fields, channel.key))
            part.end_text(event)
            part.is_open = False
        self._check_index(event, channel.index_key, part.address[channel.index_key])

    def _read_text(self, event: Event, channel: Channel, step: str) -> TextField | None:
        item = self._item_for(event, channel)
        if item is None:
            return None
        self._check_address(event, item)
        part, data = self._part_for(event, item, channel), event.data
        if channel.list_key:
            self._check_index(event, channel.index_key, part.address[channel.index_key])
        key = "delta" if step == "delta" else channel.key
        if is_object(data.get(key)) and channel.key == "arguments":
            self._flag("tool-arguments-not-a-string", event).set(data, key, encode(data[key]).decode())
        if step == "done" and part.closed_by is not None:
            self._drop_repeat(event, part.closed_by)
        elif step == "done":
            part.reconcile(Spot(event, data, key))
            part.has_text_done = True
            item.repeat_new_name(event, data)
        elif as_text(data.get(key)) and not part.drops_as_overtaken(Spot(event, data, key)):
            if item.is_done:
                self._flag("delta-after-done", event)
            part.sink.add(Spot(event, data, key))
            return TextField((key,), part.sink, self._sequence.skip, KEY)
        return None

    def _item_for(self, event: Event, channel: Channel) -> Item | None:
        if item := self._find(event, event.data.get("item_id"), channel.item_kind):
            is_another = item.is_done and event.data.get("item_id") not in (None, item.id)
            if not is_another:
                return item
        if channel.item_kind in BY_CALL_KIND:
            self._await_name(event)
            return None
        sent_id = as_text(event.data.get("item_id"))
        is_free = sent_id and sent_id not in self._by_sent_id
        item_id = sent_id if is_free else f"item_{self._exchange.make_id(event)}"
        opening = {"id": item_id, "type": channel.item_kind, "status": "in_progress"}
        item, fix = self.supply(event, opening | empty_fields(channel.item_kind))
        if not is_free:
            item.was_given_its_id(sent_id, fix)
        return item

    def _part_for(self, event: Event, item: Item, channel: Channel) -> OpenPart:
        part = item.find_part(event, channel)
        if part is None:
            part = item.add_part(channel, event.data.get(channel.index_key))
            if channel.part_prefix:
                part.open(self._flag("opening-event-missing", event, missing=f"{channel.part_prefix}.added"), event)
        return part

    @property
    def _naming_rule(self) -> str:
        return "tool-name-late" if self.nameless[0].data["type"] == _ADDED else "opening-event-missing"

    def _await_name(self, event: Event) -> None:
        self.nameless.append(event)
        self._exchange.anticipate(event, self._naming_rule).drop()

    def _replay_nameless(self, before: Event, item: Item, fix: Fix) -> None:
        waiting = _of_first_call(self.nameless)
        self.nameless = [event for event in self.nameless if event not in waiting]
        for event in waiting:
            if event.data["type"] == _ADDED or not (fix or event.data["type"].endswith(".delta")):
                continue
            again = made_event(event.data | item.address, event)
            self._by_sent_id[item.id] = item
            if event.is_dropped:
                fix.insert(again, before)
            self.read(again, again.data["type"])
            if event.is_dropped and fix:
                self._sequence.stamp(again)

    def _drop_repeat(self, event: Event, done_by: Fix | None) -> None:
        """Drop a redundant opening or closing event. Credit `done_by` if a repair sent it first, or else flag it."""
        (self._flag("event-repeated", event, type=event.data["type"]) if done_by is None else done_by).drop(event)

    def _check_address(self, event: Event, item: Item, *, check_id: bool = True) -> None:
        if check_id:
            item.check_name(Spot(event, event.data, "item_id"), "id")
        self._check_index(event, "output_index", item.index)

    def _check_index(self, event: Event, key: str, expected: int) -> None:
        index = event.data.get(key)
        if is_count(index) and index == expected:
            return
        fix = self._renumbering if is_count(index) and key == "output_index" else None
        if fix is None:
            case = "missing" if index is None else "default"
            fix = self._flag("index-wrong", event, case, key=key, index=index, expected=expected)
        fix.set_at(Spot(event, event.data, key), expected)


def _of_first_call(events: list[Event]) -> dict[Event, None]:
    """The events of the first call. Without indexes, they run until the next call opens or its arguments are done."""
    found: dict[Event, None] = {}
    for event in events:
        kind, index = event.data["type"], event.data.get("output_index")
        if index is None and found and (kind == _ADDED or next(reversed(found)).data["type"].endswith(".done")):
            break
        if index == events[0].data.get("output_index"):
            found[event] = None
    return found


def _says_the_same(again: Json, first: Json) -> bool:
    """Whether two items are the same: equal ids, or equal in all else, since ids may change with every event."""
    return again.get("id") == first.get("id") or again | {"id": None} == first | {"id": None}
