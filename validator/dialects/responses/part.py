"""One run of text in an output item: a content part, a summary part, or a call's arguments."""

from ...checks import Arguments, Exchange, TextSink
from ...protocol import Event, Json, Spot, as_text
from ...repair import Fix
from .channels import Channel
from .sequence import Sequence


class Part:
    """`address` holds the keys by which an event names this part."""

    def __init__(self, exchange: Exchange, sequence: Sequence, channel: Channel, address: Json) -> None:
        exchange.count_call()
        self.channel = channel
        self.address = address
        self.is_open = False
        """An event has opened it, and none has closed it."""
        self.has_text_done = False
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

    def reconcile(self, spot: Spot) -> None:
        """An event repeats the whole text at `spot`. Where one version merely stops short, the other is right."""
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
            sink.fix.set_at(spot, joined)  # The whole has the fault that its pieces had.
            return
        if is_ahead and not joined:
            fix = self._exchange.flag("deltas-missing", event, key=spot.key, text=whole)
        else:
            fix = self._exchange.flag("done-differs-from-deltas", event, key=spot.key, text=whole, joined=joined)
        if is_ahead:
            self.catch_up(spot, fix)
        elif joined.startswith(whole):
            fix.set_at(spot, joined)

    def catch_up(self, whole: Spot, fix: Fix) -> None:
        """Stream what the text at `whole` has beyond the deltas so far."""
        rest = whole.value[len(self.text) :]
        delta = self._sequence.add(self.event("delta", delta=rest), fix, whole.event)
        self.sink.add_whole(Spot(delta, delta.data, "delta"))
        if self.sink.cut:
            self.sink.cut.fix.set_at(whole, self.text)

    def open(self, fix: Fix, before: Event) -> None:
        if self.channel.part_prefix:
            self.is_open = True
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
