"""The life cycle of a stream's content blocks: start, deltas, stop, and one block at a time."""

from itertools import groupby

from ...checks import Exchange, TextField, made_event
from ...delivery import Fix, Hold
from ...protocol import Event, Json, Spot, as_object, as_text, encode, is_count, is_object
from .content import EMPTY_FIELDS, Block, Content
from .convert import DELTAS

_PLAIN_KINDS = ("text", "thinking", "tool_use")


class Blocks:
    def __init__(self, exchange: Exchange, content: Content) -> None:
        self._exchange = exchange
        self._flag = exchange.flag
        self._outbox = exchange.outbox
        self._content = content
        self._by_sent_index: dict[int, Block] = {}
        self._open: list[Block] = []
        self._written: set[Block] = set()
        """The blocks that have had an event since the last start. No other can have been finished since."""
        self._stopped_by: dict[Block, Fix] = {}
        """The blocks that a repair has stopped, whose own stop may yet come."""
        self._supplied_by: dict[Block, Fix] = {}
        self._doubtful_stop: tuple[Block, Hold] | None = None
        self._deferred: list[tuple[Json, Fix]] = []
        """Text that was addressed to an open tool block."""
        self._renumbering: Fix | None = None

    def start(self, event: Event, *, after_second_start: bool) -> None:
        fields = as_object(event.data.get("content_block"))
        known = self._by_sent_index.get(index) if is_count(index := event.data.get("index")) else None
        if known and after_second_start and any(block.has_output for block in self._content.blocks):
            self._flag("reply-restarted", event).refuse()
        elif known and known in self._open and not self._doubtful_stop and _opens_again(known, fields):
            fix = self._supplied_by.get(known) or self._flag("event-repeated", event, type="content_block_start")
            fix.drop(event)
        if event.is_dropped:
            return
        self._accept_stop()
        self._stop_blocks(event, self._take_finished())
        if self._open:
            self._flag("blocks-overlap", event, index=self._open[-1].index)
        self._begin(event, self._content.add(event, fields))

    def delta(self, event: Event) -> TextField | None:
        delta = as_object(event.data.get("delta"))
        self._mend_delta(event, delta)
        kind, key = DELTAS.get(as_text(delta.get("type")), ("", ""))
        block = addressed = self._find(event)
        if kind == "tool_use":
            block = self._find_call(event, block)
        elif kind:
            self._accept_stop()
            block = self._find_text(event, block, kind)
        if block is None:
            return None
        self._check_index(event, block)
        self._written.add(block)
        if signature := as_text(delta.get("signature")):
            block.signature.append(signature)
            if addressed and addressed in self._stopped_by:
                self._content.signed_late.add(addressed)
        if not as_text(delta.get(key)):
            return None
        sink = block.arguments if kind == "tool_use" else block.sink
        sink.add(Spot(event, delta, key))
        return TextField((key,), sink)

    def stop(self, event: Event) -> None:
        block = self._find(event)
        if block is None or block not in self._open or (self._doubtful_stop and block is self._doubtful_stop[0]):
            fix = self._stopped_by.pop(block, None) if block else None
            (self._flag("event-repeated", event, type="content_block_stop") if fix is None else fix).drop(event)
            return
        self._accept_stop()
        self._check_index(event, block)
        if event.data.get("incomplete") is True:  # The block is discarded, and the next one takes its index.
            block.let_go(cut_short=True)
            self._end(block, before=None)
            if block is self._content.blocks[-1]:
                self._content.blocks.pop()
        elif block.is_cut:
            self._doubtful_stop = block, self._outbox.hold(event)
        else:
            self._content.check_copy(event, block)
            self._end(block, before=None)

    def stop_all(self, before: Event, *, cut_short: bool = False) -> None:
        self._accept_stop(cut_short=cut_short)
        for block in self._open:
            block.let_go(cut_short=cut_short)
        # Agents run a call when its block stops, so Anthropic leaves one open if the reply was cut inside it.
        self._stop_blocks(
            before, [block for block in self._open if not (block.is_cut or (cut_short and block.is_blank))]
        )
        for block in list(self._open):
            self._end(block, before)

    def abandon(self) -> None:
        self._accept_stop(cut_short=True)
        for block in self._open:
            block.let_go(cut_short=True)

    def _mend_delta(self, event: Event, delta: Json) -> None:
        said = delta.get("type")
        for name, (kind, key) in DELTAS.items():
            if key in delta and said in (None, kind, name.removesuffix("_delta")):
                self._flag("text-type-wrong", event, kind=said, expected=name).set(delta, "type", name)
        if is_object(arguments := delta.get("partial_json")):
            self._flag("tool-arguments-not-a-string", event).set(delta, "partial_json", encode(arguments).decode())

    def _find(self, event: Event) -> Block | None:
        index = event.data.get("index")
        return self._by_sent_index.get(index) if is_count(index) else self._open[-1] if self._open else None

    def _find_text(self, event: Event, block: Block | None, kind: str) -> Block | None:
        """The block for a text or thinking delta. Starts one if no block of that kind is open."""
        if block in self._open and block and (block.kind == kind or block.kind not in _PLAIN_KINDS):
            return block
        if block in self._stopped_by and block.kind == kind:  # As far as the server knows, it is still open.
            fix = self._stopped_by[block]
        elif block is None or block not in self._open:
            fix = self._flag("opening-event-missing", event, missing="content_block_start")
        else:
            fix = self._flag("delta-type-wrong", event, type=event.data["delta"]["type"], kind=block.kind)
        if fix and any(other.kind == "tool_use" for other in self._open):
            self._deferred.append((event.data["delta"], fix))
            fix.drop()
            return None
        self._stop_blocks(event, self._open, fix)
        block = self._supply_start(kind, fix, before=event)
        self._supplied_by[block] = fix
        self._begin(event, block)
        return block

    def _find_call(self, event: Event, block: Block | None) -> Block | None:
        if self._doubtful_stop and block in (None, self._doubtful_stop[0]):
            (block, stop), self._doubtful_stop = self._doubtful_stop, None
            self._renumbering = self._stopped_by[block] = self._flag("block-stopped-early", event, index=block.index)
            self._renumbering.drop(stop.event)
            stop.release()
            self._begin(event, block)
        elif block is None or block not in self._open or block.kind in ("text", "thinking"):
            if block is None or as_text(event.data["delta"].get("partial_json")):
                self._flag("tool-name-missing", event).refuse()
            else:
                self._flag("delta-type-wrong", event, type="input_json_delta", kind=block.kind).drop()
            return None
        return block

    def _begin(self, event: Event, block: Block) -> None:
        if block not in self._open:
            self._open.append(block)
        self._written.add(block)
        if is_count(index := event.data.get("index")):
            self._by_sent_index[index] = block
        else:  # Its later events may have the index that this one lacks.
            self._by_sent_index.setdefault(block.index, block)
        self._check_index(event, block)

    def _check_index(self, event: Event, block: Block) -> None:
        index = event.data.get("index")
        if not is_count(index) or index != block.index:
            fix = self._renumbering if is_count(index) else None
            if fix is None:
                case = "missing" if index is None else "default"
                fix = self._flag("index-wrong", event, case, key="index", index=index, expected=block.index)
            fix.set_at(Spot(event, event.data, "index"), block.index)

    def _take_finished(self) -> list[Block]:
        """The open blocks that can be stopped now. Not an incomplete call: parallel calls may be interleaved."""
        finished = {block for block in self._written if block.kind != "tool_use" or block.arguments.is_complete}
        self._written.clear()
        return list(filter(finished.__contains__, self._open)) if finished else []

    def _stop_blocks(self, before: Event, blocks: list[Block], fix: Fix | None = None) -> None:
        for block in list(blocks):
            cause = self._stopped_by.get(block, fix)
            if cause is None:
                cause = self._flag(
                    "closing-event-missing", before, missing=f"content_block_stop of block {block.index}"
                )
            self._stopped_by[block] = cause
            self._content.check_copy(before, block)
            if self._exchange.failure is None:
                self._add({"type": "content_block_stop", "index": block.index}, cause, before)
            self._end(block, before)

    def _accept_stop(self, *, cut_short: bool = False) -> None:
        if self._doubtful_stop:
            (block, stop), self._doubtful_stop = self._doubtful_stop, None
            block.let_go(cut_short=cut_short)
            self._end(block, before=self._outbox.after(stop.event))
            stop.release()

    def _end(self, block: Block, before: Event | None) -> None:
        block.let_go()
        self._open.remove(block)
        if self._deferred and not self._open:
            self._write_deferred(before)

    def _write_deferred(self, before: Event | None) -> None:
        for kind, run in groupby(self._deferred, lambda deferred: DELTAS[deferred[0]["type"]][0]):
            deltas, (fix, *_) = zip(*run, strict=True)
            block = self._supply_start(kind, fix, before)
            for delta in deltas:
                event = self._add({"type": "content_block_delta", "index": block.index, "delta": delta}, fix, before)
                block.sink.add(Spot(event, delta, DELTAS[delta["type"]][1]))
            block.let_go()
            self._add({"type": "content_block_stop", "index": block.index}, fix, before)
        self._deferred.clear()

    def _supply_start(self, kind: str, fix: Fix, before: Event | None) -> Block:
        start: Json = {"type": "content_block_start", "index": len(self._content.blocks)}
        start["content_block"] = {"type": kind, **EMPTY_FIELDS[kind]}
        self._renumbering = fix
        return self._content.add(self._add(start, fix, before), start["content_block"])

    def _add(self, data: Json, fix: Fix, before: Event | None) -> Event:
        event = made_event(data, before)
        fix.insert(event, before)
        return event


def _opens_again(block: Block, fields: Json) -> bool:
    """Whether `fields` merely repeat an open block's start. After a complete input they begin another call."""
    is_same = (fields.get("type"), as_text(fields.get("id")), as_text(fields.get("name"))) == (
        block.kind,
        block.sent_id,
        block.name,
    )
    has_news = any(fields.get(key) and fields[key] != block.fields.get(key) for key in (block.kind, "input"))
    return is_same and not has_news and not block.arguments.is_complete
