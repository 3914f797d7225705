"""A response as the page lists it: its head, each event and its end, beside what the client got for each."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import zip_longest

import msgspec

from ..proxy.recording import Timing, is_stream
from ..validator import End, Finding, Response, rules
from ..validator.dialects import summarise_event
from ..validator.findings import excerpt
from ..validator.wire import Flaw, Frame, FrameKind, frames_of, is_whole, unglue

_ENDS = {
    End.CLEAN: "the response ended cleanly",
    End.CUT: "the connection was dropped before the last HTTP chunk",
    End.OPEN: "the response was left open",
    End.CLIENT_LEFT: "the client left",
}
_RULES_ABOUT_THE_END = ("client-left-in-silence", "no-response")
_NEVER_COMPARED = ("date", "server", "transfer-encoding", "content-length", "connection")


class Step(msgspec.Struct, omit_defaults=True):
    """One row in the page's list of events. `number` is the one that findings use, and `at` is in seconds."""

    kind: str
    summary: str = msgspec.field(name="gist")
    raw: str | None = None
    """None for an event that a repair added."""
    number: int | None = None
    at: float | None = None
    delivered: str | None = None
    """What the client got, if that differs, and empty if it got nothing. `becomes` is its summary, if that differs."""
    becomes: str | None = None


def steps_of(upstream: Response, delivered: Response | None = None, *, is_open: bool = False) -> list[Step]:
    timing = Timing.of(upstream)
    head, end, events = _head(upstream), _end(upstream), _events(upstream, timing)
    if is_open:
        head = head if upstream.status else Step("head", "no response yet", "no response yet")
        end = Step("open", "still open", "The response is still open.")
    if timing:
        head.at, end.at = timing.head if upstream.status else 0, timing.end
    if delivered is None:
        return [head, *events, end]
    if (delivered.status, _lasting_headers(delivered)) != (upstream.status, _lasting_headers(upstream)):
        head.delivered = _head(delivered).raw
    if delivered.end is not upstream.end:
        end.delivered = _ENDS[delivered.end]
    if delivered.body != upstream.body:
        events = list(_side_by_side(events, _events(delivered, None)))
    return [head, *events, end]


def place_of(finding: Finding, steps: Sequence[Step]) -> int:
    """The index of the step that a finding is about."""
    if finding.rule in _RULES_ABOUT_THE_END:
        return len(steps) - 1
    if finding.event is None:
        body = next((at for at in range(min(len(steps), 3)) if steps[at].kind == "body"), 0)
        return body if finding.excerpt and finding.rule != "content-type-wrong" else 0
    # What has no data has no number either, so a finding on it bears the number of the next event.
    place, between = 0, list[int]()
    for at, step in enumerate(steps):
        if step.number is not None and step.number > finding.event:
            break
        if step.number is not None:
            place = at
            if step.number == finding.event:
                break
            between.clear()
        elif step.kind == "comment" and step.raw is not None:
            between.append(at)
    for at in between:
        raw = (steps[at].raw or "").encode(errors="surrogateescape")
        is_blank = finding.excerpt is None and raw.replace(b"\r", b"").endswith(b"\n\n")
        if (is_blank and rules()[finding.rule].family == "framing") or excerpt(raw, finding.field) == finding.excerpt:
            return at
    return place


def _head(response: Response) -> Step:
    if response.status is None:
        return Step("head", "no response", "no response")
    headers = {name.lower(): value for name, value in (response.headers or {}).items()}
    lines = [f"HTTP {response.status}", *(f"{name}: {value}" for name, value in sorted(headers.items()))]
    return Step("head", f"HTTP {response.status} {headers.get('content-type', '')}".strip(), "\n".join(lines))


def _lasting_headers(response: Response) -> dict[str, str]:
    headers = (response.headers or {}).items()
    return {name.lower(): value for name, value in headers if name.lower() not in _NEVER_COMPARED}


def _end(response: Response) -> Step:
    text = _ENDS[response.end] + (f": {response.problem}" if response.problem else "")
    return Step("end", text, text)


def _events(response: Response, timing: Timing | None) -> list[Step]:
    body = response.body
    if not is_stream(response):
        return [Step("body", _summarise(body)[1], _text(body), at=timing and timing.arrival(len(body)))] if body else []
    steps: list[Step] = []
    offset = count = 0
    for frame in frames_of(body):
        offset += len(frame.raw)
        if steps and _is_a_tail(frame, steps[-1]):
            steps[-1].raw = f"{steps[-1].raw}{_text(frame.raw)}"
            continue
        kind, summary = ("comment", _text(frame.raw[:200]).strip()) if frame.data is None else _summarise(frame.data)
        steps.append(Step(kind, summary, _text(frame.raw), at=timing and timing.arrival(offset)))
        if frame.data is not None and (frame.flaw is not Flaw.UNFINISHED or is_whole(frame)):
            steps[-1].number = count + 1
            count += len(unglue(frame.data))
    return steps


def _is_a_tail(frame: Frame, last: Step) -> bool:
    is_after_comment = last.kind == "comment" and len(last.raw or "") < 1000
    return frame.kind is FrameKind.LATE_LF or (frame.kind is FrameKind.BLANK and is_after_comment)


def _text(raw: bytes) -> str:
    return raw.decode(errors="surrogateescape")


def _side_by_side(sent: list[Step], delivered: list[Step]) -> Iterator[Step]:
    """Pair events by their summary, which most repairs leave alone. difflib would take minutes on a long stream."""
    places: dict[tuple[str, str], list[int]] = defaultdict(list)
    for at, step in enumerate(delivered):
        places[step.kind, step.summary].append(at)
    left = right = 0
    while left < len(sent) or right < len(delivered):
        # The nearest pair that agrees, or else the ends of both.
        best: tuple[int, int] = len(sent), len(delivered)
        for at in range(left, len(sent)):
            if at + right >= sum(best):
                break
            matches = places[sent[at].kind, sent[at].summary]
            if (nth := bisect_left(matches, right)) < len(matches) and at + matches[nth] < sum(best):
                best = at, matches[nth]
        yield from _paired(sent[left : best[0]], delivered[right : best[1]])
        yield from _paired(sent[best[0] : best[0] + 1], delivered[best[1] : best[1] + 1])
        left, right = best[0] + 1, best[1] + 1


def _paired(sent: list[Step], delivered: list[Step]) -> Iterator[Step]:
    for before, after in zip_longest(sent, delivered):
        if before is None:
            yield Step(after.kind, after.summary, delivered=after.raw)
        elif after is None:
            yield msgspec.structs.replace(before, delivered="")
        elif before.raw == after.raw:
            yield before
        else:
            becomes = after.summary if after.summary != before.summary else None
            yield msgspec.structs.replace(before, delivered=after.raw, becomes=becomes)


def _summarise(data: bytes) -> tuple[str, str]:
    kind, text = summarise_event(data)
    return kind, (text or _text(data[:800]))[:200]
