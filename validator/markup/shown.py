"""Detects a call that the reply merely copies from the request, such as from a file that the model has read."""

import html
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import islice

from ..protocol import Conversation, Part, texts_in
from .calls import CALL_KEYS, CallReader
from .cursor import Cursor, Ending, Mismatch, RanOut
from .markers import call_openers
from .offer import Offer

_MARGIN = re.compile(r"^(?:[^\s:]*:)?[ \t]*\d+(?:[ \t]?[:|→│.)-]|[ \t]|\r?$)|^[ \t]*(?:[>+#*-]|//)+", re.M)
"""What viewers put before a line: its number, or the sign of a quotation, a diff or a comment."""
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|(.))", re.S)
_ESCAPED = {"n": "\n", "r": "\n", "t": "\t"}
_DEEPEST_ESCAPING = 4
_MOST_READ = 200


def is_shown(call: Part, written: str, offer: Offer, *, is_marked: bool) -> bool:
    """Whether the request quotes this call, whose text in the reply is `written`.

    False if the model has really made the same call before, since it may make it again.
    """
    conversation, likeness = offer.request.conversation(), offer.likeness(call.name, call.arguments)
    if any(
        offer.likeness(made.name, made.arguments) == likeness
        for made in conversation.parts("call")
        if made.name == call.name
    ):
        return False
    words = re.findall(r"(?<![\\\w])[A-Za-z]{6,}", call.arguments)[:5]
    for text in (text for text in _texts(conversation) if call.name in text and all(word in text for word in words)):
        for form in _forms(text):
            starts = list(islice(_starts(None if is_marked else call.name).finditer(form), _MOST_READ))
            if len(starts) == _MOST_READ or (is_marked and _letters(written) in _letters(form)):
                return True
            if any(likeness in _calls_at(form, start.start(), offer) for start in starts):
                return True
    return False


def _texts(conversation: Conversation) -> Iterator[str]:
    """The request's strings, except earlier reasoning, where a model may plan a call before it makes it."""
    thoughts = {id(part.text) for part in conversation.parts("reasoning")}
    yield from (text for text in texts_in(conversation.source) if id(text) not in thoughts)


def _forms(text: str) -> Iterator[str]:
    """Yield the text with each layer of escaping removed in turn, both with and without its line prefixes."""
    for _ in range(_DEEPEST_ESCAPING):
        yield from dict.fromkeys([text, plain := html.unescape(re.sub(r"&#\d{9,}", "", text)), _MARGIN.sub("", plain)])
        if "\\" not in text:
            return
        text = _ESCAPE.sub(lambda found: chr(int(found[1], 16)) if found[1] else _ESCAPED.get(found[2], found[2]), text)


@cache
def _marked_starts() -> str:
    keys = "|".join(sorted(CALL_KEYS))
    return "|".join([*map(re.escape, call_openers()), rf"""\{{\s*["'](?:{keys})["']\s*:"""])


def _starts(name: str | None) -> re.Pattern[str]:
    """A regex for where a call may start. `name(` and the like count only if the reply's call is unmarked too."""
    return re.compile(_marked_starts() + (rf"|\b{re.escape(name)}\s*[({{]|<{re.escape(name)}>" if name else ""))


def _calls_at(text: str, start: int, offer: Offer) -> list[object]:
    with suppress(Mismatch, RanOut):
        group = CallReader(Cursor(text, start, Ending.NATURAL), offer).group(unmarked=True, fenced=False, elements=True)
        admitted = (offer.admit(*one, is_marked=True) for one in group.calls)
        return [offer.likeness(call.name, call.arguments) for call in admitted if call]
    return []


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text)
