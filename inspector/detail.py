"""All that the page shows of one exchange, and the files that it hands out."""

from collections.abc import Callable
from dataclasses import asdict

import msgspec

from ..validator import Capture, Policy, check, repair, rules
from ..validator.protocol import Json, encode
from .bug_report import bug_report, curl_of, masked
from .entry import Entry
from .steps import Step, place_of, steps_of


def detail_of(entry: Entry, policy: Policy) -> Json:
    """The page's data for one exchange. A saved one is shown beside what repair mode would deliver."""
    capture, findings = entry.capture, entry.result.findings
    detail: Json = {"mode": entry.mode and entry.mode.value, "remark": entry.remark}
    steps: list[Step] = []
    if capture is not None:
        if entry.mode is None and findings:
            repaired, result = repair(capture, policy=policy)
            delivered = repaired.response if result.findings else None
        else:
            delivered, result = entry.delivered, check(capture, policy=policy)
        steps, body = steps_of(capture.response, delivered), capture.request.body
        detail |= {
            "request": body if body is None or isinstance(body, str) else encode(body).decode(),
            "reply": result.reply and asdict(result.reply),
            "size": len(capture.response.body),
        }
    detail["findings"] = [
        finding.to_json() | {"why": rules()[finding.rule].why, "step": place_of(finding, steps) if steps else None}
        for finding in findings
    ]
    return detail | {"steps": msgspec.to_builtins(steps)}


Export = Callable[[Entry, Capture, Policy], str]

EXPORTS: dict[str, Export] = {
    "capture": lambda _entry, capture, _policy: capture.to_line().decode(),
    "curl": lambda entry, capture, _policy: curl_of(capture, entry.result.dialect, entry.server),
    "masked": lambda entry, capture, _policy: masked(capture, entry.result.dialect).to_line().decode(),
    "report": bug_report,
}
