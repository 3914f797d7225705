"""A scenario's verdicts, and the exceptions that end a scenario or a run early."""

from enum import StrEnum


class Verdict(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    UNSUPPORTED = "unsupported"
    INCONCLUSIVE = "inconclusive"


class GateError(Exception):
    """The run cannot start or go on. The message names the cause."""


class Skip(Exception):
    """One scenario cannot be judged. `exchange` names the one that shows why, such as a refused request."""

    def __init__(self, reason: str, verdict: Verdict = Verdict.INCONCLUSIVE, exchange: str | None = None) -> None:
        super().__init__(reason)
        self.reason = reason
        self.verdict = verdict
        self.exchange = exchange
