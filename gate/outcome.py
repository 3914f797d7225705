"""The outcome of each scenario, and of the whole run."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from ..puppet import Profile, Recital
from ..validator import Capture, Level, Policy, rules
from ..validator.protocol import Json
from .scenarios import Scenario, Skip, Verdict
from .server import Target
from .trials import Evidence, Signature

SKIPPED = "scenario-skipped"
"""The rule that fails a scenario which had to be judged, and was not."""


@dataclass(frozen=True)
class Transcript:
    """A client's command and the end of its output, with credentials redacted. `status` is None if it timed out."""

    command: str
    status: int | None
    stdout: str
    stderr: str


@dataclass(frozen=True)
class Outcome:
    """The result of one scenario in one dialect.

    `reason` says why all or part of it was not judged. `Evidence.exchange` names one of `captures`.
    """

    id: str
    summary: str
    verdict: Verdict
    evidence: tuple[Evidence, ...] = ()
    reason: str | None = None
    seconds: float = 0.0
    captures: tuple[Capture, ...] = field(default=(), repr=False)
    sightings: tuple[Evidence, ...] = field(default=(), repr=False)
    """Every finding on every exchange. `evidence` has only the first of each kind that counts."""
    cuts: dict[int, str] = field(default_factory=dict[int, str], repr=False)
    """The token limits at which the reply was cut, each with the last token if that is known."""
    recitals: dict[str, Recital] = field(default_factory=dict[str, Recital], repr=False)
    """The puppet's scripted output in each exchange, by the exchange's name, where it is known."""
    unjudged_at: str | None = None
    """The exchange that shows the `reason`. It may be that of a scenario which this one needs."""
    transcript: Transcript | None = field(default=None, repr=False)

    @classmethod
    def of(cls, dialect: str, scenario: Scenario, skip: Skip | None, **details: Any) -> "Outcome":
        """An outcome that has passed or was skipped. `judged` may still fail it."""
        verdict, reason = (skip.verdict, skip.reason) if skip else (Verdict.PASS, None)
        outcome = cls(f"{dialect}/{scenario.name}", scenario.summary, verdict, reason=reason, **details)
        last = outcome.captures[-1].name if outcome.captures else None
        return replace(outcome, unjudged_at=skip.exchange or last) if skip else outcome

    def judged(self, threshold: Level, evidence: Iterable[Evidence]) -> "Outcome":
        """A copy with `evidence` added, which has failed if any finding reaches `threshold`."""
        added = (replace(one, exchange=self.unjudged_at) if one.finding.rule == SKIPPED else one for one in evidence)
        outcome = replace(self, evidence=(*self.evidence, *added))
        return replace(outcome, verdict=Verdict.FAIL) if outcome.failures(threshold) else outcome

    def failures(self, threshold: Level) -> list[Evidence]:
        return [item for item in self.evidence if item.finding.level.reaches(threshold) and not item.repeated]

    def has_as_well(self, item: Evidence) -> bool:
        """Whether this outcome fails for the same format fault as `item`.

        Lost or wrong output never matches, since it counts in every scenario that shows it.
        """
        rule = rules()[item.finding.rule]
        is_of_form = not (rule.needs_a_test or rule.spoils_output)
        return is_of_form and any(one.signature == item.signature for one in self.failures(item.finding.level))

    def new_failures(self, threshold: Level) -> list[Evidence]:
        return [item for item in self.failures(threshold) if not item.known]

    def to_json(self) -> Json:
        return {
            "id": self.id,
            "dialect": self.id.partition("/")[0],
            "verdict": self.verdict.value,
            "reason": self.reason,
            "seconds": round(self.seconds, 3),
            "findings": [item.to_json() for item in self.evidence],
            **({"client": asdict(self.transcript)} if self.transcript else {}),
        }


@dataclass
class Run:
    """The results of one test run. Without `fail_on` no finding fails it. `stopped` says why it ended early."""

    url: str
    model: str
    fail_on: Level | None
    outcomes: list[Outcome] = field(default_factory=list[Outcome])
    absent: dict[str, str] = field(default_factory=dict[str, str])
    """Why each dialect that was not tested counts as not offered."""
    need_puppet: list[str] = field(default_factory=list[str])
    """The planned scenarios that were left out because the model is not a puppet."""
    adapted: list[str] = field(default_factory=list[str])
    deterministic: bool | None = None
    puppet: str | None = None
    """The puppet's family or, if `like` is set, the real model that it imitates. None for an ordinary model."""
    like: bool = False
    profile: Profile | None = field(default=None, repr=False)
    spent: dict[str, int] = field(default_factory=dict[str, int])
    stale: list[tuple[str, Signature]] = field(default_factory=list[tuple[str, Signature]])
    """Each entry in the baseline that no longer fails."""
    baseline_changes: list[str] = field(default_factory=list[str])
    """What a baseline update removed. What it added is marked in the evidence."""
    notes: list[str] = field(default_factory=list[str])
    """What else a reader needs to know about the run as a whole."""
    stopped: str | None = None
    policy: Policy = field(default_factory=Policy.default)
    target: Target | None = None
    """The server under test; None in a client test. `upstream_port` is set only in a gateway test."""
    upstream_port: int | None = None
    options: list[str] = field(default_factory=list[str])
    """The command-line options needed to reproduce a scenario, apart from those for the target."""
    local_options: list[str] = field(default_factory=list[str])
    """Those that start the server or name its puppet's folder, and so work only on this machine."""
    client_command: list[str] = field(default_factory=list[str])
    has_parts: bool = True
    """False for the saved report of an early release, whose findings have no `part` or `change`."""

    @property
    def threshold(self) -> Level:
        """The lowest level that gives a scenario the verdict `fail`."""
        return self.fail_on or Level.ERROR

    @property
    def verdicts(self) -> Counter[Verdict]:
        return Counter(outcome.verdict for outcome in self.outcomes)

    @property
    def newly_failing(self) -> int:
        return sum(bool(outcome.new_failures(self.threshold)) for outcome in self.outcomes)

    @property
    def result(self) -> str:
        """`pass`, `fail` or `incomplete`. A run that ended early, or judged nothing, does not pass."""
        if self.fail_on and self.newly_failing:
            return "fail"
        judged = self.verdicts[Verdict.PASS] + self.verdicts[Verdict.FAIL]
        return "incomplete" if self.stopped or not judged else "pass"

    def standing(self, outcome: Outcome, item: Evidence) -> str:
        """How a finding counts in a scenario.

        It is `new`, `known`, `accepted` into the baseline by this run, too `minor` to fail, or `allowed` there.
        """
        counted = next((one for one in outcome.evidence if one.signature == item.signature), None)
        if counted is None:
            return "allowed"
        if counted.known:
            return "accepted" if counted.added else "known"
        return "new" if item.finding.level.reaches(self.threshold) else "minor"

    def summary(self) -> Json:
        return {
            "result": self.result,
            "url": self.url,
            "model": self.model,
            "puppet": self.puppet,
            "like": self.like,
            "scenarios": len(self.outcomes),
            **{verdict.value: self.verdicts[verdict] for verdict in Verdict},
            "known": self.verdicts[Verdict.FAIL] - self.newly_failing,
            "stale": [{"scenario": scenario, **asdict(signature)} for scenario, signature in self.stale],
            "not_offered": self.absent,
            "need_puppet": self.need_puppet,
            "adapted": self.adapted,
            "deterministic": self.deterministic,
            "notes": self.notes,
            "stopped": self.stopped,
            **self.spent,
        }
