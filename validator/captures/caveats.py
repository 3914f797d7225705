"""What saving or pasting may have changed in a capture, and how that qualifies its findings."""

import re
from dataclasses import dataclass, replace

from ..findings import Finding, Level, Policy, rules

_LEVELS = (Level.NOTE, Level.WARNING, Level.ERROR)

# A finish comes after the last output, and arguments after their call's name. So an excerpt that has the one is enough
# to check the other.
_ENOUGH_FOR = {
    "finish-reason-missing": re.compile(rb'"(?:content|text|arguments|reasoning\w*)": ?"[^"]'),
    "length-overwritten": re.compile(rb'"name": ?"[^"]'),
}


@dataclass(frozen=True)
class Artifact:
    """A fault that saving or pasting may have caused, rather than the server."""

    rules: tuple[str, ...]
    explanation: str
    """Added to the message of a finding of one of `rules`."""
    lowers: int = 1
    """By how many levels such a finding is lowered."""


@dataclass(frozen=True)
class Caveats:
    """What saving or pasting may have changed in a capture."""

    artifacts: tuple[Artifact, ...] = ()
    is_excerpt: bool = False
    after_gap: bytes | None = None
    """If a part was left out of the middle of the body, the bytes that follow it."""

    def narrow(self, policy: Policy, body: bytes) -> Policy:
        """`policy` without the rules that cannot be checked on an excerpt."""
        if not self.is_excerpt:
            return policy
        unbroken = body if self.after_gap is None else self.after_gap
        answered = {rule_id for rule_id, sign in _ENOUGH_FOR.items() if sign.search(unbroken)}
        unanswered = [rule.id for rule in rules().values() if "whole" in rule.needs and rule.id not in answered]
        return replace(policy, ignore=[*policy.ignore, *unanswered])

    def soften(self, finding: Finding) -> Finding:
        artifact = next((artifact for artifact in self.artifacts if finding.rule in artifact.rules), None)
        if artifact is None:
            return finding
        level = _LEVELS[max(_LEVELS.index(finding.level) - artifact.lowers, 0)]
        return replace(finding, level=level, message=f"{finding.message} ({artifact.explanation})")
