"""One run of text in an output item: a content part, a summary part, or a call's arguments."""

from ...checks import Arguments, Exchange, TextSink
from ...delivery import Fix
from ...protocol import Event, Json, Shape, Spot, as_text, shape_of
from .channels import Channel
from .sequence import Sequence


class OpenPart:
    """The state of one streamed part. `address` holds the fields by which an event refers to it."""

    def __init__(self, exchange: Exchange, sequence: Sequence, channel: Channel, address: Json) -> None:
        exchange.count_call()
        self.channel = channel
        self.address = address
        self.sent_index: object = None
        self.is_open = False
        """An event has opened it, and none has closed it."""
        self.has_text_done = False
        self._sent_ahead: tuple[str, Fix] | None = None
        self.opened_by: Fix | None = None
        self.closed_by: Fix | None = None
        self._exchange = exchange
        self._sequence = sequence
        self.sink = (
            TextSink(exchange, channel.text_kind)
            if channel.list_key
            else Arguments(exchange, free_form=channel.key != "arguments")
        )

    @property
    def text(self) -> str:
        return self.sink.text

    def drops_as_overtaken(self, delta: Spot) -> bool:
        """Drop a late delta whose text a repair has already sent. Return whether the event is dropped."""
        rest, fix = self._sent_ahead or ("", None)
        if fix and rest.startswith(delta.value):
            self._sent_ahead = rest.removeprefix(delta.value), fix
            fix.drop(delta.event)
        return delta.event.is_dropped

    def is_being_written(self, event: Event) -> bool:
        """Whether `event` refers to this still open part, rather than to the next one."""
        index = event.data.get(self.channel.index_key)
        return self.is_open and not self.has_text_done and index in (self.sent_index, None)

    def reconcile(self, spot: Spot) -> None:
        """Check the full text at `spot` against the deltas. If one is the other's prefix, the longer usually wins."""
        event, whole, sink = spot.event, as_text(spot.value), self.sink
        sink.let_go()
        joined = self.text
        if whole == joined and spot.value is not None:
            return
        is_ahead = whole.startswith(joined) and whole != joined and not self.has_text_done
        if sink.cut:
            sink.cut.fix.set_at(spot, joined)
            return
        if isinstance(sink, Arguments) and sink.fix is not None and not is_ahead:
            sink.fix.set_at(spot, joined)  # The full text has the same fault as its deltas.
            return
        if is_ahead and not joined:
            fix = self._exchange.flag("deltas-missing", event, key=spot.key, text=whole)
        else:
            fix = self._exchange.flag("done-differs-from-deltas", event, key=spot.key, text=whole, joined=joined)
        if is_ahead:
            self.catch_up(spot, fix)
        elif joined.startswith(whole) and not self._may_be_right(whole, joined[len(whole) :]):
            fix.set_at(spot, joined)

    def _may_be_right(self, whole: str, surplus: str) -> bool:
        """Whether the full text may be right although the deltas go on beyond it, as when one was sent twice."""
        return whole.endswith(surplus) or (self.channel.key == "arguments" and shape_of(whole) is Shape.COMPLETE)

    def catch_up(self, whole: Spot, fix: Fix) -> None:
        """Insert a delta with the text that `whole` has beyond the deltas so far."""
        rest = whole.value[len(self.text) :]
        self._sent_ahead = rest, fix
        delta = self._sequence.add(self.event("delta", delta=rest), fix, whole.event)
        self.sink.add_whole(Spot(delta, delta.data, "delta"))
        if self.sink.cut:
            self.sink.cut.fix.set_at(whole, self.text)

    def open(self, fix: Fix, before: Event) -> None:
        if self.channel.part_prefix:
            self.is_open, self.opened_by = True, fix
            opening = {"type": f"{self.channel.part_prefix}.added", **self.address, "part": self.channel.part("")}
            self._sequence.add(opening, fix, before)

    def end_text(self, before: Event, fix: Fix | None = None) -> None:
        """Supply the event that repeats the whole text, if the server has not sent it."""
        if self.has_text_done:
            return
        self.sink.let_go()
        self.has_text_done = True
        if self.channel.item_kind != "reasoning" or self.is_open:
            done = self.event("done", **{self.channel.key: self.text})
            self._close_with(done, before, fix)

    def close(self, before: Event, fix: Fix | None = None) -> None:
        self.end_text(before, fix)
        if self.is_open:
            self.is_open = False
            prefix = self.channel.part_prefix or "response.content_part"
            self._close_with(
                {"type": f"{prefix}.done", **self.address, "part": self.channel.part(self.text)}, before, fix
            )

    def event(self, step: str, **fields: str) -> Json:
        return self.channel.event(step, **fields) | self.address

    def _close_with(self, data: Json, before: Event, fix: Fix | None) -> None:
        if fix is None:
            fix = self._exchange.flag("closing-event-missing", before, missing=data["type"])
        self.closed_by = fix
        self._sequence.add(data, fix, before)
