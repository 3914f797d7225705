"""Checks a reply's text for leaked stop strings and tokens, and against what the request asked for."""

from collections.abc import Iterable

from ..markup import sure_ends
from ..protocol import Choice, Event
from .answer_format import check_format
from .calls import check_types
from .exchange import Exchange
from .leaks import check_leaks
from .reasons import is_cut_short
from .sink import Cut, TextSink, piece_check


def _stops_to_cut_at(exchange: Exchange) -> dict[str, str]:
    """The strings at which to cut the text, each mapped to the rule that it breaks."""
    request, stops = exchange.request, dict[str, str]()
    if exchange.will_repair("end-token-leaked", opt_in=True):
        stops |= {token: "end-token-leaked" for token in sure_ends() if not request.quotes(token)}
    if exchange.will_repair("stop-string-leaked"):
        stops |= dict.fromkeys(request.stop, "stop-string-leaked")
    return stops


@piece_check("end-token-leaked", "stop-string-leaked", when=_stops_to_cut_at)
def cut_at_stop(stops: dict[str, str], sink: TextSink, piece: str) -> None:
    """Cut the text at a leaked stop string or end token. With that repair off, `check_text` reports it at the end."""
    held = sink.held_tail(max(map(len, stops)))
    text = held + piece
    if found := [(text.index(stop), stop) for stop in stops if stop in text]:
        at, stop = min(found)
        sink.cut_at(at - len(held), Cut(sink.flag(stops[stop], stop=stop), stop))
    elif any(text.endswith(stop[:length]) for stop in stops for length in range(1, len(stop))):
        sink.wait()


def check_text(
    exchange: Exchange, event: Event, choice: Choice, reason: str, answer: str | None = None, *, is_answer: bool = True
) -> None:
    """Check a finished choice's text. With several texts, `answer` is the last, which alone must fit the format."""
    request, flag, text = exchange.request, exchange.flag, choice.text
    is_cut = is_cut_short(reason)
    if leaked := next((stop for stop in request.stop if stop in text), None):
        flag("stop-string-leaked", event, stop=leaked)
    elif leaked := next((token for token in sure_ends() if token in text and not request.quotes(token)), None):
        flag("end-token-leaked", event, stop=leaked)
    check_leaks(exchange, event, choice, cut_short=is_cut)
    if "\ufffd" in (text.rstrip("\ufffd") if is_cut else text) and not request.quotes("\ufffd"):
        at = text.index("\ufffd")
        flag("replacement-character", event, text=text[max(0, at - 20) : at + 20])
    if request.logprobs and text and not choice.logprobs:
        flag("logprobs-missing", event)
    if reason == "stop" and not choice.calls and not choice.refusal and not request.stop:
        check_format(exchange, event, choice, (text if answer is None else answer) if is_answer else None)


def check_unfinished(exchange: Exchange, choices: Iterable[Choice]) -> None:
    """Check a failed reply's partial text and calls. Rescue mode may have edited them, and all modes report alike."""
    for choice in choices:
        check_leaks(exchange, last := Event(None, b""), choice, cut_short=True)
        for call in choice.calls:
            check_types(exchange, last, call)
