"""Checks a finished reply against the requested response format."""

from ..markup import Scanner
from ..protocol import Choice, Event, Shape, is_object, parse, shape_of
from .exchange import Exchange
from .leaks import scan
from .request_schema import breach_of

MISPLACED = "json-in-reasoning"


def check_format(exchange: Exchange, event: Event, choice: Choice, text: str | None) -> None:
    """Check a choice that ended naturally. `text` is its final answer, or None if it has none."""
    wanted = exchange.request.json_format
    if wanted is None:
        return
    if text is not None and shape_of(text) is Shape.COMPLETE:
        if wanted.schema and (breach := breach_of(wanted.schema, parse(text))):
            exchange.flag("response-off-schema", event, breach=breach)
        return
    if json_in_reasoning(scan(exchange, choice, cut_short=False)[0], choice):
        exchange.flag(MISPLACED, event)
        exchange.goes_with.setdefault("response-format-ignored", [MISPLACED])
    else:
        exchange.goes_with["response-format-ignored"] = []
    if text is not None:
        exchange.flag("response-format-ignored", event, text=text)


def json_in_reasoning(scanner: Scanner, choice: Choice) -> str:
    """The requested JSON, if the reply has it only as reasoning, or else "". `scanner` must have read the text."""
    wanted = scanner.offer.request.json_format
    if wanted is None or scanner.has_answer or any(part.kind not in ("text", "reasoning") for part in choice.parts):
        return ""
    text, schema = (choice.reasoning + scanner.reasoning).strip(), wanted.schema or wanted.loose_schema or {}
    value = parse(text)
    # A number, a list or a quoted phrase may well be a thought, unless the schema asks for one.
    is_data = is_object(value) or (value is not None and "type" in schema)
    return text if is_data and breach_of(schema, value) is None else ""
