"""The findings on one exchange."""

from dataclasses import dataclass

from ..protocol import Json, Reply
from .catalogue import Level
from .finding import Finding


@dataclass(frozen=True)
class Result:
    """The result of checking one exchange. If it was not checked, `unchecked` says why, and it is never clean.

    `not_applied` names the rules that were skipped because the request is not known.
    """

    name: str
    dialect: str | None
    findings: tuple[Finding, ...] = ()
    reply: Reply | None = None
    unchecked: str | None = None
    not_applied: tuple[str, ...] = ()

    def reaches(self, level: Level) -> bool:
        return any(finding.level.reaches(level) for finding in self.findings)

    def to_json(self) -> Json:
        return {
            "name": self.name,
            "dialect": self.dialect,
            "checked": self.unchecked is None,
            **({"reason": self.unchecked} if self.unchecked else {}),
            **({"not_applied": list(self.not_applied)} if self.not_applied else {}),
            "findings": [finding.to_json() for finding in self.findings],
        }
