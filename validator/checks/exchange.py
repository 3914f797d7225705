"""What all checks of one exchange share: the request, the findings, and the means to repair."""

import string

from ..delivery import LOST_CALL, Fix, Outbox
from ..findings import Clues, Finding, Form, Level, Mode, Policy, Setting, excerpt, fix_for, rules, without_echoes
from ..protocol import Event, Failure, ParsedRequest

_ID_ALPHABET = string.ascii_letters + string.digits
_SAMPLE = 1000
_ACCIDENTS = ("stream-truncated", "no-response", "finish-reason-failure", "internal-error")
"""Faults that a retry may cure. Strict mode's errors for all others are marked as final."""


class Exchange:
    def __init__(self, dialect: str, request: ParsedRequest, policy: Policy, *, mode: Mode, now: int) -> None:
        self.dialect = dialect
        self.request = request
        self.policy = policy
        self.strict = mode is Mode.STRICT
        self.rescues = mode is Mode.RESCUE
        self.now = now
        self.form = Form.BODY if request.stream is False else Form.STREAM
        self.refusal = ""
        """The response's status if it is 400 or more, since a client's reaction depends on it."""
        self.outbox = Outbox()
        self.findings: dict[str, Finding] = {}
        self.fired: list[str] = []
        """The rules that have fired on the frame being read, whether they run or not."""
        self.server_failure: Failure | None = None
        self.is_refused = False
        """The server's error is the whole response."""
        self.has_output = False
        """Anything unrecognised counts as output, so that a request is never retried in case of doubt."""
        self.has_checked_text = False
        self.keep_alives = self.blank_size = 0
        """The keep-alives before any output, and the size in bytes of all events before any output."""
        self.texts: list[list[str]] = []
        """The pieces of each of the reply's texts."""
        self._anticipated: dict[str, Finding] = {}
        self.parser_works = False
        """The server is known to send structured tool calls for this model."""
        self.has_ended_bare = False
        """The previous reply to this request also had no finish reason, so another retry would not help."""
        self.is_translated = False
        self.goes_with: dict[str, list[str]] = {}
        """For a rule with no repair of its own, the rescue repairs that together remove its fault."""
        self.clues = Clues(model=request.model)
        self._rescued: set[str] = set()
        self._calls = 0

    @property
    def failure(self) -> Failure | None:
        return self.outbox.failure

    @property
    def server_error(self) -> str | None:
        return self.server_failure and self.server_failure.message

    def may_lose_a_call(self) -> bool:
        """Whether the reply has no output yet, and would become an error if it now finished with `tool_calls`."""
        return bool(self.request.listed_tools) and not self.has_output and self.will_repair(LOST_CALL)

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
        if not rule.applies_to(self.dialect):
            return Fix(self.outbox, event, None, on=False)
        self.fired.append(rule_id)
        finding = self.findings.get(rule_id)
        if finding is None:
            finding = self.policy.finding(rule_id, Setting(self.dialect, self.form, case, self.refusal), facts)
            if finding is None:
                return Fix(self.outbox, event, None, on=False)
            self.findings[rule_id], finding.count = finding, 0
            if event is not None:
                finding.event, finding.excerpt = event.number, excerpt(event.raw, finding.field)
        finding.count += 1
        if self.strict and finding.level is Level.ERROR:
            self.outbox.fail(finding, is_final=rule_id not in _ACCIDENTS)
        return Fix(self.outbox, event, finding, on=repairable and self.will_repair(rule_id, opt_in=opt_in))

    def enforce(self, rule_id: str, event: Event) -> None:
        """Fail the reply for a rule that has fired, because a request edit left wirelint to enforce that constraint."""
        Fix(self.outbox, event, self.findings.get(rule_id), on=True).fail()

    def anticipate(self, event: Event | None, rule_id: str | None = None) -> Fix:
        """Get a Fix for a rule before its finding can be made. Without `rule_id`, continue another rule's repair."""
        if rule_id is None or not self.will_repair(rule_id):
            return Fix(self.outbox, event, None, on=rule_id is None)
        finding = self._summary_finding(rule_id, event)
        return Fix(self.outbox, event, self._anticipated.setdefault(rule_id, finding), on=True)

    def record_rescue(self, rule_id: str) -> None:
        """Record that this rule's repair was made. The finding may come later, since it needs the whole reply."""
        self._rescued.add(rule_id)

    def report(self) -> list[Finding]:
        """The final findings, with repairs and advice. An anticipated one shows only if no other reports a repair."""
        findings = dict(self.findings)
        unclaimed = set(self._rescued)
        for rule_id, causes in self.goes_with.items():
            if causes and rule_id in findings and self._rescued.issuperset(causes):
                findings[rule_id].repair = "; ".join(rules()[cause].repair or "" for cause in causes)
                unclaimed -= set(causes).difference(findings)
        for rule in map(rules().__getitem__, sorted(unclaimed)):
            findings.setdefault(rule.id, self._summary_finding(rule.id, None)).repair = rule.repair
        if not any(finding.repair for finding in findings.values()):
            findings = findings | {rule: finding for rule, finding in self._anticipated.items() if finding.repair}
        for one in findings.values():
            one.fix = fix_for(one.rule, one.case, self.clues, one.message, one.place)
        return without_echoes(findings.values())

    def keep_sample(self, raw: bytes) -> None:
        """Keep both ends of the first event or the body, where a server's own fields are."""
        ends = raw if len(raw) <= 2 * _SAMPLE else raw[:_SAMPLE] + raw[-_SAMPLE:]
        self.clues.response += ends.decode(errors="replace")

    def will_repair(self, rule_id: str, *, opt_in: bool = False) -> bool:
        is_allowed = not self.strict and self.policy.allows_repair(rule_id, opt_in=opt_in, rescue=self.rescues)
        return is_allowed and rules()[rule_id].repairs_in(self.dialect)

    def count_call(self) -> None:
        """Count one more call, block, item or part against the `calls` limit."""
        self._calls += 1
        self.policy.limits.enforce("calls", self._calls)

    def make_id(self, event: Event, salt: object = "") -> str:
        """Make a deterministic id of nine letters and digits, the only form that some chat templates accept."""
        digest = self.request.digest(event.raw + f"{self.now} {salt}".encode())
        return "".join(_ID_ALPHABET[byte % len(_ID_ALPHABET)] for byte in digest[:9])

    def _summary_finding(self, rule_id: str, event: Event | None) -> Finding:
        rule = rules()[rule_id]
        return Finding(rule_id, self.policy.level_of(rule_id) or rule.level, rule.summary, event and event.number)
