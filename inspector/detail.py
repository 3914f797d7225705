"""All that the page shows of one exchange, and the files that it hands out."""

from collections.abc import Callable, Iterator
from itertools import zip_longest

import msgspec

from ..validator import Capture, Policy, repair, rules
from ..validator.protocol import Json, as_object, encode, objects_in, quote
from ..validator.requests import Try
from .bug_report import bug_report, curl_of, masked, report_of_test
from .entry import Entry, pace_of
from .reply import sent_reply
from .steps import Step, place_of, steps_of


def detail_of(entry: Entry, policy: Policy) -> Json:
    """The page's data for one exchange. A saved one is shown beside what repair mode would deliver."""
    capture, findings, tested = entry.capture, entry.result.findings, entry.tested
    detail: Json = {"mode": entry.mode and entry.mode.value, "remark": entry.remark, "gaps": list(_gaps(entry))}
    steps: list[Step] = []
    if capture is not None:
        delivered, body = entry.delivered, capture.request.body
        if entry.mode is None and findings:
            repaired, result = repair(capture, policy=policy)
            delivered = repaired.response if result.findings else None
        steps = steps_of(capture.response, delivered, is_open=entry.is_open)
        first_output, stalls = pace_of(capture.response)
        detail |= {
            "request": body if body is None or isinstance(body, str) else encode(body).decode(),
            "reply": msgspec.to_builtins(sent_reply(capture)),
            "size": len(capture.response.body),
            "firstOutput": first_output,
            "stalls": [list(stall) for stall in stalls],
            "tries": [_try(Try.from_json(one), as_object(body)) for one in objects_in(capture.extra.get("tries"))],
        }
    if tested and (other := tested.counterpart):
        reply = msgspec.to_builtins(sent_reply(other.capture))
        detail["counterpart"] = {"id": other.id, "name": other.capture.name, "labels": other.labels, "reply": reply}
    detail["findings"] = [
        finding.to_json()
        | {"why": rules()[finding.rule].why, "step": place_of(finding, steps) if steps else None, "sides": sides}
        for finding, sides in zip_longest(findings, tested.sides if tested else ())
    ]
    return detail | {"steps": msgspec.to_builtins(steps)}


def _gaps(entry: Entry) -> Iterator[str]:
    """What the checks could not look at."""
    if skipped := entry.result.not_applied:
        yield f"The request is not known, so these rules were not applied: {', '.join(skipped)}."
    if entry.capture and entry.capture.caveats.is_excerpt:
        yield "This is an excerpt, so the rules that need the whole reply were not applied."


def _try(one: Try, asked: Json) -> Json:
    def shown(value: object) -> str | None:
        return None if value is None else quote(value, 400)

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
    "curl": lambda entry, capture, _policy: curl_of(capture, entry.result.dialect, entry.server),
    "masked": lambda entry, capture, _policy: masked(capture, entry.result.dialect).to_line().decode(),
    "report": bug_report,
}


def exports_of(entry: Entry, policy: Policy) -> dict[str, str]:
    """Those that a file holds for an exchange. Masking is slow, and a clean exchange has nothing to report."""
    capture, tested, findings = entry.capture, entry.tested, entry.result.findings
    if capture is None:
        return {}
    names = ("capture",) if tested else EXPORTS if findings else ("capture", "curl")
    exports = {name: EXPORTS[name](entry, capture, policy) for name in names}
    if tested and tested.curl:
        exports["curl"] = tested.curl
    if tested and findings:
        exports["report"] = report_of_test(entry, capture, tested)
    return exports
