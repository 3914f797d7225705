"""A response as the page lists it: its head, each event and its end, beside what the client got for each."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence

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
_MOST_ADDED = 100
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


def steps_of(response: Response, *, is_open: bool = False, is_timed: bool = True) -> list[Step]:
    timing = Timing.of(response) if is_timed else None
    head, end, events = _head(response), _end(response), _events(response, timing)
    if is_open:
        head = head if response.status else Step("head", "no response yet", "no response yet")
        end = Step("open", "still open", "The response is still open.")
    if timing:
        head.at, end.at = timing.head if response.status else 0, timing.end
    return [head, *events, end]


def beside(
    steps: list[Step], upstream: Response, delivered: Response, origins: Sequence[tuple[bytes, int | None]]
) -> list[Step] | None:
    """The `steps` of `upstream`, each with what was delivered for it.

    `origins` are the events that the checker delivers, each with the number of the one that it was made from.
    Returns None if they are not those of `delivered`, as after a run with other repairs.
    """
    head, *events, end = steps
    if (delivered.status, _lasting_headers(delivered)) != (upstream.status, _lasting_headers(upstream)):
        head = msgspec.structs.replace(head, delivered=_head(delivered).raw)
    if delivered.end not in (upstream.end, End.CLIENT_LEFT):
        end = msgspec.structs.replace(end, delivered=_ENDS[delivered.end])
    if delivered.body == upstream.body:
        return [head, *events, end]
    got = _events(delivered, None)
    if [step.kind for step in (*events, *got)] == ["body", "body"]:
        return [head, _paired(events[0], got[0]), end]
    numbers = [number for raw, number in origins for frame in frames_of(raw) if frame.data is not None]
    if not is_stream(delivered):
        numbers = [None] * len(got)
    if len(numbers) != sum(step.kind != "comment" for step in got):
        return None
    return [head, *_side_by_side(events, got, iter(numbers)), end]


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


def _side_by_side(sent: list[Step], delivered: list[Step], numbers: Iterator[int | None]) -> Iterator[Step]:
    """An event that has moved is shown as dropped, and as added at its new place."""
    places = [at for at, step in enumerate(sent) if step.number]
    firsts = [sent[at].number or 0 for at in places]
    done, added = 0, list[Step]()
    for step in delivered:
        nth = bisect_right(firsts, (step.kind != "comment" and next(numbers)) or 0)
        if nth and (at := places[nth - 1]) >= done:
            yield from _between(sent[done:at], added)
            yield _paired(sent[at], step)
            done, added = at + 1, []
        else:
            added.append(step)
    yield from _between(sent[done:], added)


def _between(sent: list[Step], delivered: list[Step]) -> Iterator[Step]:
    """What has no number, such as a comment, is known by its bytes."""
    done, raws = 0, [step.raw for step in delivered]
    for step in sent:
        if step.number is None and step.raw in raws[done : done + _MOST_ADDED]:
            at = raws.index(step.raw, done)
            yield from map(_added, delivered[done:at])
            yield step
            done = at + 1
        else:
            yield msgspec.structs.replace(step, delivered="")
    yield from map(_added, delivered[done:])


def _added(step: Step) -> Step:
    return Step(step.kind, step.summary, delivered=step.raw)


def _paired(before: Step, after: Step) -> Step:
    becomes = after.summary if after.summary != before.summary else None
    return before if before.raw == after.raw else msgspec.structs.replace(before, delivered=after.raw, becomes=becomes)


def _summarise(data: bytes) -> tuple[str, str]:
    kind, text = summarise_event(data)
    return kind, (text or _text(data[:800]))[:200]
