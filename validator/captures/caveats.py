"""What cannot be known about an exchange that was saved or pasted, and what that means for its findings."""

import re
from dataclasses import dataclass, replace

from ..rules import Finding, Level, Policy, rules

_ONE_LOWER = {Level.ERROR: Level.WARNING, Level.WARNING: Level.NOTE, Level.NOTE: Level.NOTE}

# A finish comes after the last output, and arguments after their call's name. So an excerpt that has the one
# is enough to judge the other.
_ENOUGH_FOR = {
    "finish-reason-missing": re.compile(rb'"(?:content|text|arguments|reasoning\w*)": ?"[^"]'),
    "length-overwritten": re.compile(rb'"name": ?"[^"]'),
}


@dataclass(frozen=True)
class Doubt:
    """These rules may fire through no fault of the server's. `words` say so, and the level is lowered by one."""

    rules: tuple[str, ...]
    words: str
    lowers: bool = True


@dataclass(frozen=True)
class Caveats:
    """`after_gap` is the end of an excerpt that has a part left out in its middle."""

    doubts: tuple[Doubt, ...] = ()
    is_excerpt: bool = False
    after_gap: bytes | None = None

    def narrow(self, policy: Policy, body: bytes) -> Policy:
        """`policy` without the rules that an excerpt cannot answer."""
        if not self.is_excerpt:
            return policy
        unbroken = body if self.after_gap is None else self.after_gap
        answered = {rule_id for rule_id, sign in _ENOUGH_FOR.items() if sign.search(unbroken)}
        unanswered = [rule.id for rule in rules().values() if "whole" in rule.needs and rule.id not in answered]
        return replace(policy, ignore=[*policy.ignore, *unanswered])

    def soften(self, finding: Finding) -> Finding:
        doubt = next((doubt for doubt in self.doubts if finding.rule in doubt.rules), None)
        if doubt is None:
            return finding
        level = _ONE_LOWER[finding.level] if doubt.lowers else finding.level
        return replace(finding, level=level, message=f"{finding.message} ({doubt.words})")
