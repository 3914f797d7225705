"""One tool call, and one entry of `tool_calls` that opens or continues it."""

from ...checks import Arguments, Exchange, clean_name
from ...delivery import Fix, Hold
from ...protocol import Event, Json, Part, Spot, as_object, as_text, encode, is_count, is_object

_NO_ID = ("null", "None", "undefined")


class Entry:
    """One entry of `tool_calls` as the server sent it, with a misplaced or mistyped payload repaired."""

    def __init__(self, exchange: Exchange, event: Event, fields: Json) -> None:
        self.event = event
        self.fields = fields
        self.kind = "custom" if is_object(fields.get("custom")) else "function"
        self.text_key = "input" if self.kind == "custom" else "arguments"
        if not is_object(fields.get(self.kind)) and ("name" in fields or "arguments" in fields):
            flat = {key: fields[key] for key in ("name", "arguments") if key in fields}
            exchange.flag("tool-function-missing", event).set(fields, "function", flat)
        self.payload = as_object(fields.get(self.kind))
        text = self.payload.get(self.text_key)
        if not isinstance(text, str | None):
            fix = exchange.flag("tool-arguments-not-a-string", event)
            fix.set(self.payload, self.text_key, encode(text).decode())
        self.index = fields["index"] if is_count(fields.get("index")) else None
        self.id = "" if fields.get("id") in _NO_ID else as_text(fields.get("id"))
        self.name = as_text(self.payload.get("name"))

    @property
    def text(self) -> str:
        return as_text(self.payload.get(self.text_key))

    @property
    def text_spot(self) -> Spot:
        return Spot(self.event, self.payload, self.text_key)

    def as_call(self) -> Part:
        return Part.call(self.id, self.name, self.text)


class OpenCall:
    """The state of one tool call as it arrives.

    `sent_index` and `sent_id` are the server's. `index` and `id` are the client's, and are set once it has a name.
    """

    def __init__(self, exchange: Exchange, opener: Entry) -> None:
        exchange.count_call()
        self._request = exchange.request
        self.sent_index = opener.index
        self.sent_id = opener.id
        self.had_type = "type" in opener.fields
        self.index = -1
        self.id = ""
        self.renamed_by: Fix | None = None
        self.name = ""
        self.opener = opener
        self.signature: Json | None = None
        self.nameless: list[Entry] = []
        """Entries that came before the name."""
        self.repeats_name = False
        self.is_reopened = False
        """Its name was sent again after its arguments were complete."""
        self.may_be_a_copy = False
        self.dropped_by: Fix | None = None
        self.is_guesswork = False
        """Some of its pieces were assigned to it by their order alone."""
        self.name_hold: Hold | None = None
        """Holds the call's first event while more of the name may come."""
        self.arguments = Arguments(exchange, free_form=self.is_free_form)

    def is_named(self, name: str) -> bool:
        """Whether `name` is this call's name, template text in either aside."""
        return name == self.name or clean_name(self._request, name) == clean_name(self._request, self.name)

    @property
    def is_free_form(self) -> bool:
        return self.opener.kind == "custom"

    def snapshot(self) -> Part:
        return Part(
            "call", self.arguments.text, self.id, self.name, signature=self.signature, free_form=self.is_free_form
        )
