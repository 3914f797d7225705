"""The tries of one exchange, as a capture keeps them under `tries`, and the findings that they make."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

from ..checks import Exchange
from ..findings import Clues, Finding, Mode, Policy, rules
from ..protocol import Json, ParsedRequest, as_object, as_text, is_count, objects_in
from .diagnosis import Diagnosis, is_known


class Change(NamedTuple):
    rule: str
    what: str


@dataclass(frozen=True)
class Try:
    """One request to the server. `changes` are all that set it apart from the client's, and `diagnosis` why it failed.

    `parameters` are the top-level keys that differed, other than the conversation, with None for one that was left
    out. The try whose response the client got `is_delivered`.
    """

    REPAIRS: ClassVar = {
        "usage-requested": "added stream_options to ask for usage",
        "request-streamed": "asked for a stream",
        "request-unstreamed": "asked for a body",
    }
    """By rule: the changes that are made before the first try. The checker reports these itself."""

    changes: tuple[Change, ...]
    status: int | None
    message: str | None = None
    diagnosis: Diagnosis | None = None
    is_delivered: bool = False
    parameters: Json = field(default_factory=dict[str, object])

    def applied_to(self, asked: Json) -> Json:
        """The client's request with this try's parameters."""
        changed = self.parameters
        return {key: value for key, value in (asked | changed).items() if value is not None or key not in changed}

    def accounts_for(self, rule: str) -> bool:
        """Whether this rule reports a change in this try, or a failure that the client was spared."""
        has_failed = self.diagnosis is not None and self.diagnosis.rule == rule and not self.is_delivered
        return has_failed or any(change.rule == rule for change in self.changes)

    def to_json(self) -> Json:
        data: Json = {"changes": [change._asdict() for change in self.changes], "status": self.status}
        data |= {"message": self.message} if self.message else {}
        data |= {"cause": self.diagnosis.to_json()} if self.diagnosis else {}
        data |= {"delivered": True} if self.is_delivered else {}
        return data | ({"parameters": self.parameters} if self.is_delivered or self.parameters else {})

    @classmethod
    def from_json(cls, data: Json) -> "Try":
        """What is not understood is passed over, since any part of a capture may be wrong."""
        changes = [
            Change(as_text(one.get("rule")), as_text(one.get("what"))) for one in objects_in(data.get("changes"))
        ]
        status, message = data["status"] if is_count(data.get("status")) else None, as_text(data.get("message"))
        return cls(
            tuple(change for change in changes if is_known(change.rule) or change.rule in Try.REPAIRS),
            status,
            message or None,
            Diagnosis.from_json(as_object(data.get("cause")), status, message),
            data.get("delivered") is True,
            as_object(data.get("parameters")),
        )


def as_sent(body: Json, tries: Sequence[Try]) -> Json:
    """The client's request with the parameters that the server got, by which its reply is judged."""
    return next((one.applied_to(body) for one in tries if one.is_delivered), body)


def with_findings_of(
    tries: Sequence[Try], findings: Sequence[Finding], dialect: str, policy: Policy, clues: Clues
) -> tuple[Finding, ...]:
    """`findings` are those of the delivered response. Before them go the refusals that the client was spared."""
    exchange = Exchange(dialect, ParsedRequest(), policy, mode=Mode.REPORT, now=0)
    exchange.clues = clues
    delivered = next((one for one in tries if one.is_delivered), None)
    changes: dict[str, dict[str, None]] = {}
    for one in tries:
        if one.diagnosis and one is not delivered and one.diagnosis.rule not in exchange.findings:
            one.diagnosis.report(exchange)
        for rule, what in one.changes:
            if rule not in Try.REPAIRS:
                changes.setdefault(rule, {})[what] = None
    has_worked = delivered is not None and delivered.message is None
    made = {change.rule for change in delivered.changes} if delivered else set[str]()
    for rule, whats in changes.items():
        outcome = "" if has_worked or rule in made else ", which did not help"
        exchange.flag(rule, None, subject=f"the proxy {'; '.join(whats)}{outcome}")
        if rule in exchange.findings and not outcome:
            exchange.findings[rule].repair = rules()[rule].repair
    known = {finding.rule for finding in findings}
    return (*(finding for finding in exchange.report() if finding.rule not in known), *findings)
