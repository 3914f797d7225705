"""A rule's wrong and right examples, as text to read."""

import re
from difflib import SequenceMatcher
from functools import cache

from ... import specs
from ...validator import Capture, End, Rule, check, repair
from ...validator.captures import right_example, wrong_example
from ...validator.findings import Safety
from ...validator.protocol import Json, encode

_SOUND_ENVELOPES = (
    '"id":"chatcmpl-1","object":"chat.completion.chunk","created":1700000000,"model":"m",',
    '"id":"cmpl-1","object":"text_completion","created":1700000000,"model":"m",',
)
_ENDINGS = {
    End.CUT: "# the connection breaks",
    End.OPEN: "# the response stays open",
    End.CLIENT_LEFT: "# silence, until the client leaves",
}


def wrong_and_right(rule: Rule) -> tuple[str, str] | None:
    """The two examples, cut down to the events in which they differ."""
    wrong, right = wrong_example(rule), _counterpart(rule)
    if wrong is None or right is None:
        words = _illustrations().get(rule.id)
        return (words["wrong"], words["right"]) if words else None
    pair = _transcript(wrong, right), _transcript(right, wrong)
    shown: tuple[list[str], list[str]] = [], []
    # Ignore sequence numbers: one event more or less changes all that follow.
    first, second = ([re.sub(r'"sequence_number":\d+', "", event) for event in events] for events in pair)
    if first == second:
        first, second = pair
    changes = SequenceMatcher(None, first, second, autojunk=False).get_opcodes()
    for number, (kind, *bounds) in enumerate(changes):
        for lines, events, start, end in zip(shown, pair, bounds[::2], bounds[1::2], strict=True):
            stretch = events[start:end]
            lines += _abridged(stretch, number > 0, number < len(changes) - 1) if kind == "equal" else stretch
    example = rule.example or {}
    asked: Json = example.get("request", {})
    wrongly_asked = asked | example.get("wrong_request", {})
    return "\n".join([*_note(wrongly_asked), *shown[0]]), "\n".join([*_note(asked), *shown[1]])


def _note(asked: Json) -> list[str]:
    return [f"# the request has {encode(asked).decode()}".replace('"$absent"', "absent")] if asked else []


def _counterpart(rule: Rule) -> Capture | None:
    """The valid example. If possible it is the wrong one repaired, as the catalogue's may differ in other ways."""
    if rule.safety is Safety.SAFE and (wrong := wrong_example(rule)):
        mended = repair(wrong)[0]
        result = check(mended)
        if not result.findings and result.reply and not (result.reply.error or "").startswith("wirelint:"):
            return mended
    return right_example(rule)


def _transcript(example: Capture, other: Capture) -> list[str]:
    """The example's events as text, with any unusual ending, and its status line where that matters."""
    response = example.response
    text = response.body.decode(errors="backslashreplace").replace("\ufeff", "\\ufeff").replace("\r", "\\r")
    for envelope in _SOUND_ENVELOPES:
        text = text.replace(envelope, "")
    *events, rest = text.split("\n\n")
    # Blank lines are not shown, except after an SSE comment, where one matters.
    events = [re.sub(r"(?m)(^:.*)\Z", r"\1\n# a blank line follows", event) for event in events]
    if rest:
        events.append(rest.rstrip("\n") + ("\n# no blank line follows" if rest.endswith("\n") else ""))
    head: list[str] = []
    if response.status != 200 or other.response.status != 200 or response.headers != other.response.headers:
        head = [f"# status {response.status}, {(response.headers or {}).get('content-type')}"]
    return [*head, *(events or ["# no body"]), *([_ENDINGS[response.end]] if response.end in _ENDINGS else [])]


def _abridged(events: list[str], follows_a_change: bool, precedes_a_change: bool) -> list[str]:
    """Shorten a run of events that both examples have, keeping those beside a change."""
    first, last = events[:follows_a_change], events[len(events) - precedes_a_change :]
    return events if len(events) <= len(first) + len(last) else [*first, "…", *last]


@cache
def _illustrations() -> Json:
    return specs.load("illustrations.yaml")
