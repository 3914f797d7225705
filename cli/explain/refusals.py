"""Finds a server's refusal inside a client's error, and has it diagnosed."""

from dataclasses import dataclass

from ...validator.requests import diagnose
from .report import Report, Suspect, listing, pattern

_BEFORE, _AFTER = 600, 6000
_VAGUE = (
    ("request-refused", "default"),
    ("server-failed", "default"),
    ("server-failed", "unavailable"),
    ("access-refused", "forbidden"),
)


@dataclass(frozen=True)
class Refused:
    """A server's refusal, found in an error. `is_vague` if only the status points to the suspect."""

    suspect: Suspect
    has_status: bool
    is_vague: bool


def refusal_in(report: Report) -> Refused | None:
    found = next(filter(None, (pattern(source).search(report.message) for source in listing()["statuses"])), None)
    if found:
        status = int(found[1])
    elif report.has("decoded"):
        return None
    else:
        named = ((pattern(source).search(report.message), code) for code, source in listing()["status_names"].items())
        found, status = next((pair for pair in named if pair[0]), (None, None))
    if not (found := found or pattern("{objection}").search(report.message)):
        return None
    diagnosis = diagnose(status, report.message[max(found.start() - _BEFORE, 0) : found.end() + _AFTER])
    is_vague = (diagnosis.rule, diagnosis.case) in _VAGUE
    if status is None and (is_vague or not (report.has("wire") or report.has("request"))):
        return None
    cause = f"{diagnosis.place}: {diagnosis.cause}" if diagnosis.place else diagnosis.cause
    is_ambiguous = is_vague or f"{diagnosis.rule}/{diagnosis.case}" in listing()["ambiguous"]
    is_sure = not is_ambiguous and (status is not None or report.has("quoted"))
    return Refused(
        Suspect(diagnosis.rule, found[0], cause=cause, is_sure=is_sure, case=diagnosis.case, place=diagnosis.place),
        status is not None,
        is_vague,
    )
