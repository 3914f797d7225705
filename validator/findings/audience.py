"""Which client a request is from, and which findings matter to it."""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from ... import specs
from ..protocol import Json
from .catalogue import rules
from .clients import Impact, reactions_of
from .finding import Finding

_OF_FORM = ("framing", "envelope", "events", "usage")


class Audience(NamedTuple):
    """A client under the name that its user knows, and the measured clients that represent it."""

    title: str
    clients: frozenset[str]

    def is_affected_by(self, finding: Finding) -> bool:
        """Whether a finding matters to this client. If unmeasured it does, unless its family is in `_OF_FORM`."""
        rule = rules()[finding.rule]
        if rule.spoils_output or rule.family in ("requests", "checker"):
            return True
        outcomes = {one.outcome for one in reactions_of(self.clients, finding.rule, finding.setting)}
        return outcomes != {Impact.OK} if outcomes else rule.family not in _OF_FORM


@lru_cache(maxsize=64)
def audience_of(user_agent: str) -> Audience | None:
    known = (one for one in _user_agents() if re.search(one["pattern"], user_agent))
    return next((Audience(one["title"], frozenset(one["clients"])) for one in known), None)


@cache
def _user_agents() -> list[Json]:
    return specs.load("user-agents.yaml")
