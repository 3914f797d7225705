"""Calls, reasoning and markers that the server has left in a finished reply's text."""

from typing import Any

from ..markup import Offer, Scanner, bare_closer, formats, joined, may_hold_markup, scan_reasoning, stray_marker
from ..protocol import Choice, Event
from .exchange import Exchange
from .request_schema import breach_of


def scanner_for(exchange: Exchange, choice: Choice, **options: Any) -> Scanner:
    """Create a scanner for the text of `choice`. The choice need only be known up to where its text starts."""
    offer = Offer(exchange.request, lambda schema, value: breach_of(schema, value) is None, exchange.parser_works)
    opens = None if choice.reasoning else exchange.policy.opens_reasoning_of(exchange.request.model)
    return Scanner(offer, opens_reasoning=opens, **options)


def with_the_calls(scanner: Scanner, choice: Choice, *, cut_short: bool) -> Scanner:
    """The scanner that has the reply's calls: `scanner`, or one for the reasoning if the reply has no answer."""
    if scanner.calls or scanner.has_answer or choice.calls or cut_short:
        return scanner
    return scan_reasoning(choice.reasoning or scanner.reasoning, scanner.offer)


def will_lift_a_call(exchange: Exchange, choice: Choice) -> bool:
    is_loose = exchange.will_repair("tool-call-shown")
    if not (is_loose or exchange.will_repair("tool-call-in-text")):
        return False
    scanner, _ = scan(exchange, choice, cut_short=False, is_loose=is_loose)
    return bool(with_the_calls(scanner, choice, cut_short=False).calls)


def check_leaks(exchange: Exchange, event: Event, choice: Choice, *, cut_short: bool) -> None:
    exchange.has_checked_text = True
    is_stated = exchange.policy.opens_reasoning_of(exchange.request.model)
    if not (is_stated or may_hold_markup(choice.text if choice.text.strip() else choice.reasoning)):
        return
    exchange.clues.markup = choice.text
    flag, (scanner, answer) = exchange.flag, scan(exchange, choice, cut_short=cut_short)
    found = with_the_calls(scanner, choice, cut_short=cut_short)
    if scanner.end and "end-token-leaked" not in exchange.findings:
        flag("end-token-leaked", event, stop=scanner.end)
    if found.calls:
        case = "repeated" if not found.new_calls else "default" if found is scanner else "reasoning"
        flag("tool-call-in-text", event, case, name=(found.new_calls or found.calls)[0].name)
    elif found.held_back:
        flag("tool-call-shown", event, found.held_back[1], name=found.held_back[0])
        exchange.goes_with["tool-call-shown"] = ["tool-call-in-text"]
    if scanner.marker or scanner.was_opened_by_prompt:
        flag("reasoning-in-text", event, "opened" if scanner.was_opened_by_prompt else "default", marker=scanner.marker)
    elif scanner.header:
        flag("reasoning-in-text", event, "header", marker=scanner.header)
    elif not choice.reasoning and (closer := bare_closer(choice.text, exchange.request)):
        flag("reasoning-in-text", event, "suspected", marker=closer, model=exchange.request.model or "*")
    _check_markers(exchange, event, choice, scanner, answer, cut_short=cut_short)


def scan(exchange: Exchange, choice: Choice, *, cut_short: bool, is_loose: bool = False) -> tuple[Scanner, str]:
    """Scan a choice's whole text. Return the scanner, and the text that remains without the markup."""
    scanner = scanner_for(exchange, choice, finds_end=True, is_loose=is_loose)
    scanner.feed(choice.text)
    return scanner, joined(scanner.flush(cut_short=cut_short, sent=choice.calls))


def _check_markers(
    exchange: Exchange, event: Event, choice: Choice, scanner: Scanner, answer: str, *, cut_short: bool
) -> None:
    request, text, offer = exchange.request, choice.text, scanner.offer
    left = "" if cut_short or (scanner.left and request.quotes(scanner.left)) else scanner.left
    stays = stray_marker(answer, offer, cut_short=cut_short) or left
    if not (stays or scanner.left or scanner.held_back):
        lifted = [rule for rule in ("tool-call-in-text", "reasoning-in-text") if rule in exchange.findings]
        exchange.goes_with["template-marker-leaked"] = lifted
    marker = stays or (answer != text and stray_marker(text, offer, cut_short=cut_short))
    is_data = request.json_format is not None and text.lstrip().startswith(("{", "["))
    if marker and not is_data:
        exchange.flag("template-marker-leaked", event, marker=marker.strip(), place="text")
    elif not (choice.calls or cut_short or text.strip()):
        if closer := next((one for one in formats().section_closers if one in choice.reasoning), None):
            exchange.flag("template-marker-leaked", event, marker=closer, place="reasoning")
