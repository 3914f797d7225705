"""What all checks of one exchange share: the request, the findings, and the means to repair."""

import hashlib
import string
from typing import Any

from ..protocol import ABSENT, Event, Failure, Json, ParsedRequest, Spot
from ..repair import Outbox
from ..rules import Finding, Form, Level, Policy, Setting, describe, excerpt, rules

_ENDS_WITH_AN_ERROR = "end the reply with an error"
_ID_ALPHABET = string.ascii_letters + string.digits


class Exchange:
    def __init__(self, dialect: str, request: ParsedRequest, policy: Policy, *, strict: bool, now: int) -> None:
        self.dialect = dialect
        self.request = request
        self.policy = policy
        self.strict = strict
        self.now = now
        self.form = Form.BODY if request.stream is False else Form.STREAM
        self.outbox = Outbox()
        self.findings: dict[str, Finding] = {}
        self.fired: list[str] = []
        """The rules that have fired on the frame being read, whether they run or not."""
        self.failure: Failure | None = None
        self.server_error: str | None = None
        self.has_timed_out = False
        self._calls = 0

    def flag(
        self,
        rule_id: str,
        event: Event | None,
        case: str = "default",
        /,
        *,
        repairable: bool = True,
        opt_in: bool = False,
        **facts: object,
    ) -> "Fix":
        """Record that a rule fired on `event`. `case` and `facts` pick and fill its message.

        Shared checks need not know which dialects a rule is for: the catalogue does.
        """
        rule = rules()[rule_id]
        if rule.dialects and self.dialect not in rule.dialects:
            return Fix(self, event, None, on=False)
        self.fired.append(rule_id)
        finding = self.findings.get(rule_id)
        if finding is None:
            setting = Setting(self.dialect, self.form, case)
            level = self.policy.level_of(rule_id, setting)
            if level is None:
                return Fix(self, event, None, on=False)
            message = describe(rule, case, facts)
            finding = self.findings[rule_id] = Finding(rule_id, level, message, count=0, setting=setting)
            finding.audience = self.policy.audience
            finding.field = str(facts.get("key") or rule.field or "") or None
            if event is not None:
                finding.event, finding.excerpt = event.number, excerpt(event.raw, finding.field)
        finding.count += 1
        if self.strict and finding.level is Level.ERROR and self.failure is None:
            self.failure = self.failure_of(finding)
        on = repairable and self.policy.allows_repair(rule_id, opt_in=opt_in)
        if on and finding.repair is None:
            finding.repair = rule.repair
        return Fix(self, event, finding, on=on and not self.strict)

    def failure_of(self, finding: Finding) -> Failure:
        return Failure.of_rule(finding.rule, finding.message, 504 if self.has_timed_out else 502)

    def forced(self) -> "Fix":
        """The means to finish a repair that an earlier finding began."""
        return Fix(self, None, None, on=True)

    def will_repair(self, rule_id: str) -> bool:
        return not self.strict and self.policy.allows_repair(rule_id)

    def note_repair(self, rule_id: str) -> None:
        """A finding that called for no repair turns out to need its rule's."""
        if rule_id in self.findings and self.policy.allows_repair(rule_id):
            self.findings[rule_id].repair = rules()[rule_id].repair

    def count_call(self) -> None:
        """State is about to be kept for one more call, block, item or part."""
        self._calls += 1
        self.policy.limits.enforce("calls", self._calls)

    def make_id(self, event: Event, salt: object = "") -> str:
        """Nine letters and digits, which is all that some chat templates accept. Same input, same id."""
        digest = hashlib.sha256(self.request.text + event.raw + f"{self.now} {salt}".encode()).digest()
        return "".join(_ID_ALPHABET[byte % len(_ID_ALPHABET)] for byte in digest[:9])


class Fix:
    """The means to repair one occurrence of a fault. It is true if that repair is switched on.

    Edits always reach the event's data and are hidden from the client if the repair is off, so they need no
    test around them. Adding or moving events does.
    """

    __slots__ = ("_event", "_exchange", "_finding", "_on")

    def __init__(self, exchange: Exchange, event: Event | None, finding: Finding | None, *, on: bool) -> None:
        self._exchange = exchange
        self._event = event
        self._finding = finding
        self._on = on

    def __bool__(self) -> bool:
        return self._on

    def set(self, holder: Json, key: str, value: Any) -> None:
        """Edit an object inside the flagged event."""
        assert self._event is not None
        self._event.edit(holder, key, value, visible=self._on)

    def remove(self, holder: Json, key: str) -> None:
        self.set(holder, key, ABSENT)

    def set_at(self, spot: Spot, value: Any) -> None:
        """Edit any event that has not yet left."""
        spot.event.edit(spot.holder, spot.key, value, visible=self._on)

    def reframe(self) -> None:
        """Write the flagged event anew from its data."""
        if self._on and self._event is not None:
            self._event.changed = True

    def replace(self, raw: bytes) -> None:
        if self._on and self._event is not None:
            self._event.replacement = raw

    def drop(self) -> None:
        self.replace(b"")

    def refuse(self) -> None:
        """End the reply with an error in place of the flagged event."""
        self.drop()
        self.fail()

    def fail(self, cause: Failure | None = None) -> None:
        """End the reply with the server's own error `cause`, or else with one that tells of the finding."""
        exchange, finding = self._exchange, self._finding
        if finding is None:
            return
        if cause is None and finding.repair is not None:
            finding.repair = _ENDS_WITH_AN_ERROR
        if self._on and exchange.failure is None:
            exchange.failure = cause or exchange.failure_of(finding)
