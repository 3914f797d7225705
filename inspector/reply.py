"""A reply as the server sent it: its events joined as a client would join them, with nothing mended.

The validator's own `Reply` will not do for this, since each of its checks reads what the earlier ones have mended.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from ..proxy.recording import is_stream
from ..validator import Capture
from ..validator.captures import dialect_of
from ..validator.checks import find_error
from ..validator.dialects import DIALECTS, Spec
from ..validator.protocol import (
    DONE,
    Choice,
    Json,
    Part,
    Reply,
    Usage,
    as_object,
    is_array,
    is_object,
    objects_in,
    parse,
)
from ..validator.wire import payloads_of
from .blocks import Block, blocks_of, is_empty


@dataclass
class SentReply:
    """`sections` are its choices, by their titles. A reply with only one has the title ""."""

    sections: dict[str, list[Block]] = field(default_factory=dict[str, list[Block]])
    usage: dict[str, str] = field(default_factory=dict[str, str])
    """In the server's own words. `counts` says the same in those of every dialect."""
    counts: Usage | None = None
    unreadable: int = 0
    """How many events are left out, because they are not JSON objects."""

    @classmethod
    def of(cls, reply: Reply) -> "SentReply":
        """For a reply that is not in a capture, such as the one that a script expects."""
        counts = {name: getattr(reply.usage, name, None) for name in ("input", "cached", "output", "reasoning")}
        return cls(_choices(reply), dict(_counts(counts)), reply.usage)

    @property
    def blocks(self) -> dict[str, list[Block]]:
        """The sections, with what is about the whole reply under the title ""."""
        counts, whole = self.counts or Usage(), list(self.sections.get("", ()))
        if self.unreadable:
            whole.append(Block("unreadable", f"Left out: {self.unreadable:,} of the events, with no JSON object."))
        if self.usage:
            meaning = (counts.prompt, counts.cached or 0, counts.output or 0)
            whole.append(Block("usage", fields=tuple(self.usage.items()), meaning=meaning))
        return self.sections | ({"": whole} if whole else {})


def sent_reply(capture: Capture) -> SentReply | None:
    """None if the exchange is in no dialect, or its body holds no JSON object."""
    response, spec = capture.response, DIALECTS.get(dialect_of(capture) or "")
    values = [parse(data) for data in payloads_of(response.body) if data.strip() not in (DONE, b"")] if spec else []
    if spec is None or not (events := objects_in(values)):
        return None
    try:
        body = spec.gather(events) if is_stream(response) else events[0]
        reply = spec.read_reply(body)
        sections = _sections(spec, reply, events)
        failures = (find_error(event) or find_error(event.get("response")) for event in events)
        status = f"HTTP {response.status}" if (response.status or 0) >= 400 else ""
        if errors := [Block("error", failure.message, status) for failure in failures if failure]:
            sections.setdefault("", []).extend(errors)
        return SentReply(sections, dict(_counts(as_object(body.get("usage")))), reply.usage, len(values) - len(events))
    except RecursionError:
        return None


def _sections(spec: Spec, reply: Reply, events: list[Json]) -> dict[str, list[Block]]:
    """A stream may say all of its output twice, in deltas and in its last event, and the two need not agree."""
    sections = _choices(reply)
    deltas = _output(spec.read_reply(spec.join_deltas(events)).choices[0]) if spec.join_deltas else []
    *output, finish = sections.get("") or [Block("finish")]
    if not deltas or _meaning(deltas) == _meaning(output):
        return sections
    return {"": [*deltas, finish]} | ({"The last event says otherwise": output} if output else {})


def _choices(reply: Reply) -> dict[str, list[Block]]:
    titles = [f"Choice {number}" for number in range(len(reply.choices))] if reply.choices[1:] else [""]
    return {
        title: [*_output(one), Block("finish", one.finish_word or one.finish or "", meaning=one.finish)]
        for title, one in zip(titles, reply.choices, strict=False)
    }


def _output(choice: Choice) -> list[Block]:
    """The form of a reply is for the list of events to show."""
    parts = (part for part in choice.parts if not is_empty(part))
    return [replace(block, form=frozenset()) for part in parts for block in blocks_of(part)]


def _counts(usage: Json) -> Iterator[tuple[str, str]]:
    for key, value in usage.items():
        if is_object(value):
            yield from ((f"{key}.{inner}", count) for inner, count in _counts(value))
        elif value is not None and not is_array(value):
            yield key, str(value)


def _meaning(rows: list[Block]) -> list[object]:
    """Without ids, white space at the edges, and the way that a call's JSON is written."""
    said = (row for row in rows if row.text.strip() or row.name)
    return [
        Part.call("", row.name, row.text).meaning if row.kind == "call" else (row.kind, row.text.strip())
        for row in said
    ]
