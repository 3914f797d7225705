"""All that the page shows of one exchange, and the files that it hands out."""

from collections.abc import Callable, Iterator
from itertools import zip_longest

import msgspec

from ..validator import Capture, Finding, Mode, Policy, repair, rules
from ..validator.findings import Safety
from ..validator.protocol import Json, as_object, encode, quote
from ..validator.requests import Try
from .bug_report import bug_report, curl_of, masked, reports_of_test
from .compare import comparisons_of
from .entry import Entry, is_own_doing, pace_of
from .pairs import Pair
from .steps import Step, beside, place_of, steps_of
from .tested import Annotation, Tested
from .views import replies_of, requests_of

_LONGEST_BODY = 200_001  # One more than the page lays out, so that it knows that there is more.


def detail_of(entry: Entry, policy: Policy) -> Json:
    capture, findings, tested = entry.capture, entry.result.findings, entry.tested
    mode = None if entry.mode is Mode.REPORT else entry.mode.value
    detail: Json = {"mode": mode, "remark": entry.remark, "gaps": list(_gaps(entry)), "steps": []}
    places: list[Json] = [{} for _ in findings]
    if capture is not None:
        causes = () if tested else findings
        client, requests, replies = (
            capture.client_side or capture,
            requests_of(capture, causes),
            replies_of(capture, causes),
        )
        # A client's test shows only what the client got: no repair of the scripted reply would mend the client.
        can_repair = any(one.repair for one in findings) and not (tested and tested.transcript)
        steps, client_steps = _steps(capture, policy, can_repair=can_repair)
        pace = pace_of(capture)
        places = [_place(finding, capture, steps, requests, replies) for finding in findings]
        detail |= {
            "request": requests and requests.to_json(),
            "bodies": list(dict.fromkeys(map(_body, (client.request.body, capture.sent.body)))),
            "reply": replies.to_json() | {"isRewritten": client.response.body != capture.response.body},
            "steps": msgspec.to_builtins(steps),
            "clientSteps": msgspec.to_builtins(client_steps),
            "size": len(capture.response.body),
            "firstOutput": pace.first_output,
            "stalls": [list(stall) for stall in pace.stalls],
            "tries": [_try(one, as_object(capture.asked.body)) for one in capture.tries],
            "isTranslated": client.dialect != capture.dialect,
        }
        if tested:
            detail |= {"comparisons": comparisons_of(capture, findings, tested), "transcript": tested.transcript}
    notes = [_annotated(note, tested) for note in tested.annotations] if tested else ()
    detail["findings"] = [
        finding.to_json() | {"why": rules()[finding.rule].why, "isOwn": is_own_doing(finding.rule, finding.level)}
        | (place or {}) | (note or {})
        for finding, place, note in zip_longest(findings, places, notes)
    ]  # fmt: skip
    return detail


def _annotated(note: Annotation, tested: Tested) -> Json:
    shown = {"signature": note.signature, "standing": note.standing, "part": note.part, "sides": note.sides}
    is_compared = note.sides or note.is_shared or note.prompts or tested.transcript
    return shown | ({"tab": "compare"} if is_compared else {})


def _steps(capture: Capture, policy: Policy, *, can_repair: bool) -> tuple[list[Step], list[Step] | None]:
    """The server's events, each with what the client got for it. Where that is not known, the client's come apart.

    Only the checker knows which event became which, so it is run again. For a capture of report mode, that also gives
    what repair mode would deliver.
    """
    steps, client = steps_of(capture.response, is_open=capture.is_open), capture.client_side or capture
    got = client.response
    if got is capture.response and (capture.mode is not Mode.REPORT or capture.is_open or not can_repair):
        return steps, None
    # While an exchange is open, an event that is only being held would look dropped.
    if client.dialect == capture.dialect and not capture.is_open:
        origins: list[tuple[bytes, int | None]] = []
        mode = Mode.REPAIR if capture.mode is Mode.REPORT else capture.mode
        repaired, _ = repair(capture, policy=policy, mode=mode, on_event=lambda raw, at: origins.append((raw, at)))
        got = repaired.response if got is capture.response else got
        if paired := beside(steps, capture.response, got, origins):
            return paired, None
    return steps, steps_of(got, is_open=capture.is_open, is_timed=False)


def _place(finding: Finding, capture: Capture, steps: list[Step], requests: Pair | None, replies: Pair) -> Json:
    """The tab that shows a finding best, and its place: a `step` among the events, a `row` of a pair, or both."""
    rule, step = rules()[finding.rule], place_of(finding, steps)
    if requests and (finding.place or rule.family == "requests" or rule.basis == "wirelint"):
        row = _row_at(finding.place, capture, requests) if finding.place else requests.row_of(rule.id)
        is_of_a_try = any(one.accounts_for(rule.id) for one in capture.tries)
        if row is not None or finding.place or is_of_a_try:
            return {"tab": "request", "row": row}
    if rule.safety is Safety.RESCUE and (row := replies.row_of(rule.id)) is not None:
        return {"tab": "reply", "row": row, "step": step}
    return {"tab": "events", "step": step}


def _row_at(place: str, capture: Capture, requests: Pair) -> int | None:
    """A place is in the server's dialect. Of a translated request, only a dropped parameter is on the client's side."""
    if (capture.client_side or capture).dialect == capture.dialect:
        return requests.row_at(place)
    row = requests.row_at(place, on_right=True)
    return requests.row_at(place) if row is None and "[" not in place else row


def _body(body: object) -> str | None:
    return None if body is None else (body if isinstance(body, str) else encode(body).decode())[:_LONGEST_BODY]


def _gaps(entry: Entry) -> Iterator[str]:
    """What the checks could not look at, and what the capture lacks."""
    capture = entry.capture
    if skipped := entry.result.not_applied:
        yield f"The request is not known, so these rules were not applied: {', '.join(skipped)}."
    if capture and capture.caveats.is_excerpt:
        yield "This is an excerpt, so the rules that need the whole reply were not applied."
    if capture and capture.mode is Mode.REPORT and capture.tries:
        yield "This capture is of an earlier release, which did not keep all four views."


def _try(one: Try, asked: Json) -> Json:
    def shown(value: object) -> str | None:
        return None if value is None else quote(value, 120)

    return {
        "status": one.status,
        "changes": [change.what for change in one.changes],
        "message": one.message,
        "cause": one.diagnosis and ": ".join(filter(None, [one.diagnosis.place, one.diagnosis.cause])),
        "delivered": one.is_delivered,
        "parameters": [[key, shown(asked.get(key)), shown(value)] for key, value in one.parameters.items()],
    }


Export = Callable[[Entry, Capture, Policy], str]

EXPORTS: dict[str, Export] = {
    "capture": lambda _entry, capture, _policy: capture.to_line().decode(),
    "curl": lambda entry, capture, _policy: curl_of(capture.sent, entry.result.dialect, entry.server),
    "masked": lambda entry, capture, _policy: masked(capture, entry.result.dialect).to_line().decode(),
    "report": bug_report,
}


def exports_of(entry: Entry, policy: Policy) -> Json:
    """Those that a file holds for an exchange. Masking is slow, and a clean exchange has nothing to report."""
    capture, tested, findings = entry.capture, entry.tested, entry.result.findings
    if capture is None:
        return {}
    names = ("capture",) if tested else EXPORTS if findings else ("capture", "curl")
    exports: Json = {name: EXPORTS[name](entry, capture, policy) for name in names}
    if tested and tested.curl:
        exports["curl"] = tested.curl
    if tested and findings:
        reports = reports_of_test(entry, capture, tested)
        exports["report"] = reports.pop(tested.annotations[0].signature)
        exports |= {"otherReports": reports} if reports else {}
    return exports
