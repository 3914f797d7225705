"""Collects and checks a message's content blocks, whether they came in a body or in a stream."""

from ...checks import Arguments, CallIdentities, Exchange, TextSink, require
from ...protocol import Choice, Event, Json, Part, Spot, as_text, encode, is_object, parse
from .conversation import read_block

EMPTY_FIELDS: dict[str, Json] = {"text": {"text": ""}, "thinking": {"thinking": "", "signature": ""}}


class Block:
    def __init__(self, exchange: Exchange, index: int, fields: Json) -> None:
        exchange.count_call()
        self.index = index
        self.fields = fields
        self.kind = as_text(fields.get("type"))
        self.sent_id = as_text(fields.get("id"))
        self.sink = TextSink(exchange, "text" if self.kind == "text" else "reasoning")
        self.arguments = Arguments(exchange)
        self.signature = [as_text(fields.get("signature"))]

    @property
    def name(self) -> str:
        return as_text(self.fields.get("name"))

    @property
    def has_output(self) -> bool:
        return bool(self.sink.text or self.name)

    @property
    def is_cut(self) -> bool:
        """Whether the call's input has begun and is not complete."""
        return not self.arguments.is_empty and not self.arguments.is_complete

    @property
    def is_blank(self) -> bool:
        """Whether this is a call whose input has not begun."""
        return self.fields.get("input") == {} and self.arguments.is_empty

    def let_go(self, *, cut_short: bool = False) -> None:
        self.sink.let_go()
        self.arguments.let_go(cut_short=cut_short)

    def as_call(self, *, may_be_cut: bool = False) -> Part:
        """The block as a call. A missing input means `{}`, unless the token limit may have cut it off."""
        whole = self.fields.get("input")
        text = self.arguments.text or ("" if may_be_cut and not whole else encode(whole or {}).decode())
        return Part.call(as_text(self.fields.get("id")), self.name, text)

    def as_part(self, *, may_be_cut: bool) -> Part:
        if self.kind == "tool_use":
            return self.as_call(may_be_cut=may_be_cut)
        told = {self.kind: self.sink.text} if self.kind in EMPTY_FIELDS else {}
        return read_block(
            self.fields | told | ({"signature": "".join(self.signature)} if any(self.signature) else {}), ()
        )


class Content:
    def __init__(self, exchange: Exchange) -> None:
        self.blocks: list[Block] = []
        self.signed_late: set[Block] = set()
        """The blocks whose signature came after a repair had stopped them."""
        self._exchange = exchange
        self._identities = CallIdentities(exchange)

    def add(self, event: Event, fields: Json) -> Block:
        require(self._exchange, event, fields, EMPTY_FIELDS.get(as_text(fields.get("type")), {}))
        block = Block(self._exchange, len(self.blocks), fields)
        if block.kind == "tool_use":
            self._check_call(event, block)
        self.blocks.append(block)
        if block.kind in EMPTY_FIELDS:
            block.sink.add_whole(Spot(event, fields, block.kind))
        return block

    def snapshot(self, finish: str | None, *, may_be_cut: bool = False) -> Choice:
        last = self.blocks[-1] if self.blocks else None
        is_cut = may_be_cut and last and self._exchange.request.requires_arguments(last.name)
        return Choice(tuple(block.as_part(may_be_cut=bool(is_cut) and block is last) for block in self.blocks), finish)

    @property
    def last_text(self) -> TextSink | None:
        return next((block.sink for block in reversed(self.blocks) if block.kind == "text"), None)

    def check_copy(self, event: Event, block: Block) -> None:
        """Fail the reply if a block that has just ended repeats an earlier call."""
        if block.kind == "tool_use" and block.sent_id != block.fields["id"]:
            call = block.as_call(may_be_cut=True)
            if copy := self._identities.check_copy(event, block.sent_id, call):
                copy.refuse()

    def check_signatures(self, event: Event) -> None:
        blocks = (block for block in self.blocks if block not in self.signed_late)
        if any(block.kind == "thinking" and not any(block.signature) for block in blocks):
            self._exchange.flag("thinking-unsigned", event)

    def _check_call(self, event: Event, block: Block) -> None:
        fields = block.fields
        self._identities.check_id(Spot(event, fields, "id"), block.sent_id, block.index, block.as_call)
        self._identities.check_name(Spot(event, fields, "name"))
        if isinstance(text := fields.get("input"), str):
            value = parse(text) if text.strip() else Json()
            fix = self._exchange.flag("tool-input-not-an-object", event, text=text)
            fix.set(fields, "input", value if is_object(value) else {})
            if not is_object(value):
                fix.refuse()
        require(self._exchange, event, fields, {"input": {}})
