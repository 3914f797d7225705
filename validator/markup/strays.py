"""Finds markup left in a text: known markers, and unknown ones that look like markers."""

import re
from collections.abc import Iterator
from itertools import islice

from .formats import formats
from .markers import call_openers, stray_markers
from .offer import NESTED_TAGS, Offer
from .quoting import unquoted

_TOKEN = r"<\|[A-Za-z][\w:|.-]{2,40}\|>|</?\uff5c[A-Za-z][\w▁:.-]{2,40}\uff5c>?"
_PURPOSE = r"(?:tool_calls?|function_calls?|tool_use|think)"
_VENDORS_TAG = (
    rf"</?(?:\w{{1,20}}[:|]{_PURPOSE}|{_PURPOSE}[:|]\w{{0,20}}|\|{_PURPOSE}|\w{{1,20}}_(?:tool|function)_calls?)>"
)
_CALLS_TAG = (
    r"<\|?(?:[\w-]{1,20}[:|_.-])?(?i:(?:tool|function)?call|invoke|tool|function|action)s?(?:[:|_]\w{1,20})?(?![\w-])"
    r"|\[(?:[A-Z]{1,20}_)?(?:CALL|INVOKE|TOOL|FUNCTION|ACTION)S?(?:_[A-Z]{1,20})?\b"
)
SHAPES = (_TOKEN, _VENDORS_TAG, _CALLS_TAG)
"""Patterns for a control token, a vendor's variant of a common tag, and a tag that may stand around a call."""

_UP_TO_A_NAME = (
    r"""(?=[\s|]{0,2}(?:[>\]=:]|\w{1,20}=)(?:\W{0,12}(?:name|tool|tool_name|function)\b){0,3}\W{0,12}([\w.-]+))"""
)
_TAG_AND_NAME = re.compile(rf"(?:{_CALLS_TAG}){_UP_TO_A_NAME}")
_SURE_OF_A_CALL = re.compile("call|invoke", re.I)
_KEY = re.compile(r"""([\w-]+)["'>=:<]""")
_REACH = 200
_MOST_SOUGHT = 100  # Each costs a search of the whole request.


def stray_marker(text: str, offer: Offer, *, cut_short: bool) -> str:
    """The first marker in `text` that is neither in code nor in the request, or "".

    Opening markers do not count in a truncated reply, which may rightly contain an unfinished call.
    """
    opening, other = stray_markers()
    for known in (other,) if cut_short else (other, opening):
        if found := next(unquoted(known, text), None):
            return "" if offer.request.quotes(found[0]) else found[0]
    shaped = islice(_by_shape(text, offer, cut_short=cut_short), _MOST_SOUGHT)
    return next((one for one in shaped if not offer.request.quotes(one)), "")


def _by_shape(text: str, offer: Offer, *, cut_short: bool) -> Iterator[str]:
    known = formats()
    judged = {*known.ends, *call_openers(), *(form.open for form in known.reasoning)}
    for found in unquoted(re.compile(_TOKEN if cut_short else f"{_TOKEN}|{_VENDORS_TAG}"), text):
        if found[0] not in judged:
            judged.add(found[0])
            yield found[0]
    if not cut_short:
        yield from dict.fromkeys(_around_a_tool(text, offer))


def _around_a_tool(text: str, offer: Offer) -> Iterator[str]:
    """Find tags around a tool's name. `<tool>` and `<action>` are common XML, so they need a parameter after them."""
    for found in unquoted(_TAG_AND_NAME, text) if offer else ():
        if offer.tool(found[1]):
            keys = _KEY.findall(text, found.end(1), found.end(1) + _REACH)
            if _SURE_OF_A_CALL.search(found[0]) or any(offer.declares(found[1], key) for key in keys):
                yield found[0]
    for found in unquoted(NESTED_TAGS, text) if offer else ():
        if offer.declares(*found.groups()) and not offer.teaches_elements:
            yield found[0]
