"""One run of text in an output item: a content part, a summary part, or a call's arguments."""

from ...checks import Arguments, Exchange, Fix
from ...protocol import Event, Json, Spot, as_text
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
        self._pieces = Arguments(exchange)
        self._is_json = channel.key == "arguments"

    @property
    def text(self) -> str:
        return self._pieces.text

    def begin_with(self, text: str) -> None:
        self._pieces.take_as_it_is(text)

    def add(self, spot: Spot) -> None:
        if self._is_json:
            self._pieces.add(spot)
        else:
            self._pieces.take_as_it_is(spot.value)

    def take(self, text: str) -> bool:
        """The shortcut's way in."""
        if not self._is_json:
            self._pieces.take_as_it_is(text)
        elif not self._pieces.take_plain(text):
            return False
        self._sequence.skip()
        return True

    def settle(self) -> None:
        self._pieces.let_go()

    def let_go(self) -> None:
        self._pieces.let_go(cut_short=True)

    def reconcile(self, spot: Spot) -> None:
        """An event repeats the whole text at `spot`. Where one version merely stops short, the other is right."""
        event, whole = spot.event, as_text(spot.value)
        self.settle()
        joined = self.text
        if whole == joined and spot.value is not None:
            return
        is_ahead = whole.startswith(joined) and whole != joined and not self.has_text_done
        if self._pieces.fix is not None and not is_ahead:  # The whole has the fault that its pieces had.
            self._pieces.fix.set_at(spot, joined)
            return
        if is_ahead and not joined:
            fix = self._exchange.flag("deltas-missing", event, key=spot.key, text=whole)
        else:
            can_mend = is_ahead or joined.startswith(whole)
            fix = self._exchange.flag(
                "done-differs-from-deltas", event, repairable=can_mend, key=spot.key, text=whole, joined=joined
            )
        if is_ahead:
            self.begin_with(whole[len(joined) :])
            self._sequence.add(self.event("delta", delta=whole[len(joined) :]), fix, event)
        elif joined.startswith(whole):
            fix.set_at(spot, joined)

    def open(self, fix: Fix, before: Event) -> None:
        if self.channel.part_prefix:
            self.is_open = True
            opening = {"type": f"{self.channel.part_prefix}.added", **self.address, "part": self.channel.part("")}
            self._sequence.add(opening, fix, before)

    def end_text(self, before: Event, fix: Fix | None = None) -> None:
        """Supply the event that repeats the whole text, if the server has not sent it."""
        if self.has_text_done:
            return
        self.settle()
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
