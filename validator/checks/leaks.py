"""Calls, reasoning and markers that the server has left in a finished reply's text."""

import re

from ..markup import Offer, Scanner, calls_ending, cast, first_unquoted, may_hold_markup
from ..protocol import Call, Choice, Event, encode, is_object, parse
from .exchange import Exchange
from .request_schema import breach_of

# A reply cut at its limit may rightly hand over a call that it could not finish, so these count only otherwise.
_OPENING_MARKER = re.compile(r"<tool_call(>|\s*\Z)|\[TOOL_CALLS\]|<\|python_tag\|>|<function=\w|\A\s*<think>")
_OTHER_MARKER = re.compile(r"</tool_call>|</think>|<\|(im_start|channel|message|start_header_id|tool_call\w*)\|>")


def offer_of(exchange: Exchange) -> Offer:
    return Offer(exchange.request, lambda schema, value: breach_of(schema, value) is None)


def calls_to_add(scanner: Scanner, choice: Choice, *, cut_short: bool) -> list[Call]:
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
    is_telling = bool(choice.text.strip()) and not cut_short
    exchange.prompt_opens_reasoning = False if is_telling else None
    if not may_hold_markup(choice.text if choice.text.strip() else choice.reasoning):
        return
    flag, scanner = exchange.flag, _scan(exchange, choice, cut_short=cut_short)
    added, lifted = calls_to_add(scanner, choice, cut_short=cut_short), list[str]()
    if calls := added or scanner.calls:
        case = "repeated" if not added else "default" if scanner.calls else "reasoning"
        flag("tool-call-in-text", event, case, name=calls[0].name)
        lifted.append("tool-call-in-text")
    if scanner.marker or scanner.was_opened_by_prompt:
        flag("reasoning-in-text", event, "opened" if scanner.was_opened_by_prompt else "default", marker=scanner.marker)
        lifted.append("reasoning-in-text")
    if scanner.was_opened_by_prompt and not choice.reasoning:
        exchange.prompt_opens_reasoning = True
    if scanner.left or not (lifted and all(map(exchange.will_repair, lifted))):
        _check_markers(exchange, event, choice, "" if cut_short else scanner.left, cut_short=cut_short)


def _scan(exchange: Exchange, choice: Choice, *, cut_short: bool) -> Scanner:
    scanner = Scanner(offer_of(exchange), expects_reasoning=not choice.reasoning)
    scanner.feed(choice.text)
    scanner.flush(cut_short=cut_short)
    return scanner


def _check_markers(exchange: Exchange, event: Event, choice: Choice, left: str, *, cut_short: bool) -> None:
    request, text = exchange.request, choice.text
    marker = first_unquoted(_OTHER_MARKER, text) or ("" if cut_short else first_unquoted(_OPENING_MARKER, text)) or left
    is_data = request.json_format is not None and text.lstrip().startswith(("{", "["))
    if marker and not is_data and not request.quotes(marker):
        exchange.flag("template-marker-leaked", event, marker=marker.strip(), place="text")
    elif "</tool_call>" in choice.reasoning and not (choice.calls or cut_short or text.strip()):
        exchange.flag("template-marker-leaked", event, marker="</tool_call>", place="reasoning")


def _likeness(call: Call, offer: Offer) -> object:
    """Equal for two readings of one call, although a server's parser may have typed or trimmed its values otherwise."""
    tool = offer.tool(call.name)
    arguments = parse(cast(call.arguments or "{}", tool.parameters if tool else {}))
    members = arguments.items() if is_object(arguments) else ()
    values = ((key, value.strip() if isinstance(value, str) else encode(value).decode()) for key, value in members)
    return offer.resolve(call.name), frozenset(values)
