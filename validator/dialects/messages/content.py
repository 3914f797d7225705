"""What a message's content blocks say, whether they came whole or in a stream."""

from ...checks import Arguments, Exchange, require
from ...protocol import Call, Choice, Event, Json, as_text, encode, is_object, parse

EMPTY_FIELDS: dict[str, Json] = {"text": {"text": ""}, "thinking": {"thinking": "", "signature": ""}}


class Block:
    def __init__(self, exchange: Exchange, index: int, fields: Json) -> None:
        exchange.count_call()
        self.index = index
        self.fields = fields
        self.kind = as_text(fields.get("type"))
        self.pieces = [as_text(fields.get(self.kind))]
        self.arguments = Arguments(exchange)
        self.is_signed = bool(fields.get("signature"))

    def as_call(self, *, may_be_cut: bool) -> Call:
        """No input at all stands for `{}`, unless the limit may have come first."""
        whole = self.fields.get("input")
        text = self.arguments.text or ("" if may_be_cut and not whole else encode(whole or {}).decode())
        return Call(as_text(self.fields.get("id")), as_text(self.fields.get("name")), text)


class Content:
    def __init__(self, exchange: Exchange) -> None:
        self.blocks: list[Block] = []
        self._exchange = exchange
        self._call_ids: set[str] = set()

    def add(self, event: Event, fields: Json) -> Block:
        require(self._exchange, event, fields, EMPTY_FIELDS.get(as_text(fields.get("type")), {}))
        if fields.get("type") == "tool_use":
            self._check_call(event, fields)
        self.blocks.append(Block(self._exchange, len(self.blocks), fields))
        return self.blocks[-1]

    def snapshot(self, finish: str | None, *, may_be_cut: bool = False) -> Choice:
        calls = (
            block.as_call(may_be_cut=may_be_cut and block is self.blocks[-1] and not self._needs_nothing(block))
            for block in self.blocks
            if block.kind == "tool_use"
        )
        return Choice(self._text_of("text"), self._text_of("thinking"), "", tuple(calls), finish)

    @property
    def last_text(self) -> str:
        return next(("".join(block.pieces) for block in reversed(self.blocks) if block.kind == "text"), "")

    def check_signatures(self, event: Event) -> None:
        if any(block.kind == "thinking" and not block.is_signed for block in self.blocks):
            self._exchange.flag("thinking-unsigned", event)

    def _text_of(self, kind: str) -> str:
        return "".join(piece for block in self.blocks if block.kind == kind for piece in block.pieces)

    def _needs_nothing(self, block: Block) -> bool:
        tool = (self._exchange.request.tools or {}).get(as_text(block.fields.get("name")))
        return tool is None or not tool.requires_arguments

    def _check_call(self, event: Event, fields: Json) -> None:
        flag, call_id = self._exchange.flag, as_text(fields.get("id"))
        if not call_id or call_id in self._call_ids:
            fix = flag("tool-id-duplicate" if call_id else "tool-id-missing", event, id=call_id)
            fix.set(fields, "id", self._exchange.make_id(event, len(self.blocks)))
        self._call_ids.add(fields["id"])
        if not as_text(fields.get("name")):
            flag("tool-name-missing", event).refuse()
        if isinstance(text := fields.get("input"), str):
            value = parse(text) if text.strip() else Json()
            fix = flag("tool-input-not-an-object", event, text=text)
            fix.set(fields, "input", value if is_object(value) else {})
            if not is_object(value):
                fix.refuse()
        require(self._exchange, event, fields, {"input": {}})
