"""A reply as the server sent it: its events joined as a client would join them, with nothing mended.

The validator's own `Reply` will not do for this, since each of its checks reads what the earlier ones have mended.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

from ..proxy.recording import is_stream
from ..validator import Capture
from ..validator.captures import dialect_of
from ..validator.checks import find_error
from ..validator.dialects import DIALECTS, Spec
from ..validator.protocol import DONE, Choice, Json, Part, as_object, encode, is_array, is_object, objects_in, parse
from ..validator.wire import payloads_of


@dataclass(frozen=True)
class Row:
    """A part of a reply as the page shows it. `kind` is also `finish`, `error`, or the server's own word."""

    kind: str
    text: str
    name: str = ""
    id: str = ""


@dataclass
class SentReply:
    """`sections` are its choices, by their titles. A reply with only one has the title ""."""

    sections: dict[str, list[Row]] = field(default_factory=dict[str, list[Row]])
    usage: dict[str, str] = field(default_factory=dict[str, str])
    unreadable: int = 0
    """How many events are left out, because they are not JSON objects."""

    @property
    def text(self) -> str:
        return " ".join(f"{part.name} {part.text}" for parts in self.sections.values() for part in parts)

    @property
    def meaning(self) -> list[object]:
        """What twins must have in common. Only the first choice is compared, since later ones may be sampled."""
        return _meaning(next(iter(self.sections.values()), list[Row]()))


def sent_reply(capture: Capture) -> SentReply | None:
    """None if the exchange is in no dialect, or its body holds no JSON object."""
    response, spec = capture.response, DIALECTS.get(dialect_of(capture) or "")
    values = [parse(data) for data in payloads_of(response.body) if data.strip() not in (DONE, b"")] if spec else []
    if spec is None or not (events := objects_in(values)):
        return None
    try:
        body = spec.gather(events) if is_stream(response) else events[0]
        sections = _sections(spec, body, events)
        failures = (find_error(event) or find_error(event.get("response")) for event in events)
        if errors := [Row("error", failure.message) for failure in failures if failure]:
            sections.setdefault("", []).extend(errors)
        return SentReply(sections, dict(_counts(as_object(body.get("usage")))), len(values) - len(events))
    except RecursionError:
        return None


def _sections(spec: Spec, body: Json, events: list[Json]) -> dict[str, list[Row]]:
    """A stream may say all of its output twice, in deltas and in its last event, and the two need not agree."""
    choices = spec.read_reply(body).choices
    titles = [f"Choice {number}" for number in range(len(choices))] if choices[1:] else [""]
    sections = {
        title: [*_rows(one), Row("finish", one.finish_word)] for title, one in zip(titles, choices, strict=False)
    }
    deltas = _rows(spec.read_reply(spec.join_deltas(events)).choices[0]) if spec.join_deltas else []
    *output, finish = sections.get("") or [Row("finish", "")]
    if not deltas or _meaning(deltas) == _meaning(output):
        return sections
    return {"": [*deltas, finish]} | ({"The last event says otherwise": output} if output else {})


def _rows(choice: Choice) -> list[Row]:
    return [_row(part) for part in choice.parts if part.text or part.kind not in ("text", "reasoning", "refusal")]


def _row(part: Part) -> Row:
    if part.kind not in ("other", "stored"):
        return Row(part.kind, part.text, part.name, part.id)
    if "name" not in (call := as_object(part.source)):
        return Row(part.name, _shown(part.source))
    # A call of one of the server's own tools.
    return Row("call", _shown(call.get("arguments", call.get("input"))), _shown(call["name"]), _shown(call.get("id")))


def _counts(usage: Json) -> Iterator[tuple[str, str]]:
    for key, value in usage.items():
        if is_object(value):
            yield from ((f"{key}.{inner}", count) for inner, count in _counts(value))
        elif value is not None and not is_array(value):
            yield key, _shown(value)


def _meaning(rows: list[Row]) -> list[object]:
    """Without ids, white space at the edges, and the way that a call's JSON is written."""
    said = (row for row in rows if row.text.strip() or row.name)
    return [
        Part.call("", row.name, row.text).meaning if row.kind == "call" else (row.kind, row.text.strip())
        for row in said
    ]


def _shown(value: object) -> str:
    return value if isinstance(value, str) else "" if value is None else encode(value).decode()
