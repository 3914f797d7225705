"""Calls, reasoning and markers that the server has left in a finished reply's text."""

from ..markup import Offer, Scanner, calls_ending, cast, first_unquoted, formats, may_hold_markup, stray_markers
from ..protocol import Choice, Event, Part, encode, is_object, parse
from .exchange import Exchange
from .request_schema import breach_of


def offer_of(exchange: Exchange) -> Offer:
    return Offer(exchange.request, lambda schema, value: breach_of(schema, value) is None)


def calls_to_add(scanner: Scanner, choice: Choice, *, cut_short: bool) -> list[Part]:
    """The calls that the model made in its text, or else ended its reasoning with, and that were not sent as calls."""
    if not (scanner.calls or scanner.has_answer or choice.calls or cut_short):
        return calls_ending(choice.reasoning or scanner.reasoning, scanner.offer)
    if choice.calls and scanner.offer.is_for_one_call:
        return []
    sent = {_likeness(call, scanner.offer) for call in choice.calls} if scanner.calls else set[object]()
    return [call for call in scanner.calls if _likeness(call, scanner.offer) not in sent]


def will_lift_a_call(exchange: Exchange, choice: Choice) -> bool:
    if not exchange.will_repair("tool-call-in-text"):
        return False
    return bool(calls_to_add(_scan(exchange, choice, cut_short=False), choice, cut_short=False))


def check_leaks(exchange: Exchange, event: Event, choice: Choice, *, cut_short: bool) -> None:
    exchange.has_checked_text = True
    is_telling = bool(choice.text.strip()) and not cut_short
    exchange.prompt_opens_reasoning = False if is_telling else None
    if not may_hold_markup(choice.text if choice.text.strip() else choice.reasoning):
        return
    flag, scanner = exchange.flag, _scan(exchange, choice, cut_short=cut_short)
    added = calls_to_add(scanner, choice, cut_short=cut_short)
    if scanner.end and "end-token-leaked" not in exchange.findings:
        flag("end-token-leaked", event, stop=scanner.end)
    if calls := added or scanner.calls:
        case = "repeated" if not added else "default" if scanner.calls else "reasoning"
        flag("tool-call-in-text", event, case, name=calls[0].name)
    if scanner.marker or scanner.was_opened_by_prompt:
        flag("reasoning-in-text", event, "opened" if scanner.was_opened_by_prompt else "default", marker=scanner.marker)
    if scanner.was_opened_by_prompt and not choice.reasoning:
        exchange.prompt_opens_reasoning = True
    if not scanner.left:
        lifted = [rule for rule in ("tool-call-in-text", "reasoning-in-text") if rule in exchange.findings]
        exchange.goes_with["template-marker-leaked"] = lifted
    _check_markers(exchange, event, choice, "" if cut_short else scanner.left, cut_short=cut_short)


def _scan(exchange: Exchange, choice: Choice, *, cut_short: bool) -> Scanner:
    scanner = Scanner(offer_of(exchange), finds_end=True, expects_reasoning=not choice.reasoning)
    scanner.feed(choice.text)
    scanner.flush(cut_short=cut_short and not choice.calls)  # Text that calls have followed was not cut.
    return scanner


def _check_markers(exchange: Exchange, event: Event, choice: Choice, left: str, *, cut_short: bool) -> None:
    """A reply cut at its limit may rightly hand over a call that it could not finish, with its opening marker."""
    request, text, (opening, other) = exchange.request, choice.text, stray_markers()
    marker = first_unquoted(other, text) or ("" if cut_short else first_unquoted(opening, text)) or left
    is_data = request.json_format is not None and text.lstrip().startswith(("{", "["))
    if marker and not is_data and not request.quotes(marker):
        exchange.flag("template-marker-leaked", event, marker=marker.strip(), place="text")
    elif not (choice.calls or cut_short or text.strip()):
        if closer := next((one for one in formats().section_closers if one in choice.reasoning), None):
            exchange.flag("template-marker-leaked", event, marker=closer, place="reasoning")


def _likeness(call: Part, offer: Offer) -> object:
    """Equal for two readings of one call, although a server's parser may have typed or trimmed its values otherwise."""
    tool = offer.tool(call.name)
    arguments = parse(cast(call.arguments or "{}", tool.schema if tool else {}))
    members = arguments.items() if is_object(arguments) else ()
    values = {key: value.strip() if isinstance(value, str) else encode(value).decode() for key, value in members}
    return Part.call("", offer.resolve(call.name), encode(values).decode()).meaning
