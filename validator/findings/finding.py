"""Findings, and their wording."""

import re
import string
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from ..protocol import Json, quote
from .catalogue import Blame, Level, Rule, rules
from .clients import (
    AGENT_MEASUREMENTS,
    MEASUREMENTS,
    Reaction,
    Setting,
    known_reactions,
    reactions,
    reactions_of,
    worst_of_each,
)

_EXCERPT_WIDTH = 110


@dataclass(slots=True)
class Finding:
    """A rule that fired in one exchange, with the details of its first occurrence.

    `event` counts a stream's events from 1, and is None for a body or the exchange as a whole. `repair` says what
    repair mode does about it, if anything. `excerpt` is the wire text around `field`. `audience` names the clients that
    the user has asked about, if any.
    """

    rule: str
    level: Level
    message: str
    event: int | None = None
    count: int = 1
    repair: str | None = None
    field: str | None = None
    excerpt: str | None = None
    setting: Setting | None = None
    audience: frozenset[str] = frozenset()
    place: str | None = None
    """A path such as `messages[2].role`, if the finding is about the request."""
    fix: str | None = None
    """Advice on how to stop the fault. If the server is not known, it has a line for each candidate."""

    @property
    def case(self) -> str:
        return self.setting.case if self.setting else "default"

    @property
    def blame(self) -> Blame:
        if self.rule not in rules():
            return Blame.UNKNOWN
        return rules()[self.rule].blame(self.case)

    @property
    def clients(self) -> tuple[Reaction, ...]:
        """What each real client was measured to do on this form of the fault, the worst first."""
        if self.setting is None:
            return reactions_of(self.audience, self.rule, None) if self.audience else reactions(self.rule)
        sources = (MEASUREMENTS, AGENT_MEASUREMENTS) if self.audience else (MEASUREMENTS,)
        known = (one for source in sources for one in known_reactions(self.rule, self.setting, source))
        return worst_of_each(one for one in known if not self.audience or one.client in self.audience)

    def to_json(self) -> Json:
        return {
            "rule": self.rule,
            "level": self.level.value,
            "message": self.message,
            "blame": self.blame.value,
            "event": self.event,
            "count": self.count,
            "fix": self.fix,
            "repair": self.repair,
            "field": self.field,
            **({"place": self.place} if self.place else {}),
            "excerpt": self.excerpt,
            "clients": [reaction.to_json() for reaction in self.clients],
        }


class _Wording(string.Formatter):
    """Formats a message template. `!r` quotes a value as JSON."""

    def convert_field(self, value: object, conversion: str | None) -> object:
        return quote(value, 160) if conversion == "r" else value


def describe(rule: Rule, case: str, facts: Mapping[str, object]) -> str:
    return _Wording().vformat(rule.messages[case], (), facts)


def excerpt(raw: bytes, field: str | None) -> str | None:
    """The stretch of `raw` around the key `field`, or its end if that is not there."""
    text = re.sub(r"(?<!\s)[^\S\r\n]*+[\r\n]\s*", " ", raw[:100_000].decode(errors="backslashreplace")).strip()
    at = text.find(f'"{field}"') if field else 0
    if at < 0:
        at = max(text.find('"choices"'), 0) + _EXCERPT_WIDTH // 3
    start = max(0, min(at - _EXCERPT_WIDTH // 3, len(text) - _EXCERPT_WIDTH))
    end = start + _EXCERPT_WIDTH
    return ("…" if start else "") + text[start:end] + ("…" if end < len(text) else "") or None


def plain(text: str) -> str:
    """Escape the unprintable characters in untrusted text, so that it is safe to show in a terminal."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def without_echoes(findings: Iterable[Finding]) -> list[Finding]:
    """Leave out each finding that is only a symptom of another, unless it alone accounts for a repair."""
    findings = list(findings)

    def is_echo(symptom: Finding) -> bool:
        causes = [cause for cause in findings if symptom.rule in rules()[cause.rule].explains]
        return any(cause.repair or not symptom.repair for cause in causes)

    return [finding for finding in findings if not is_echo(finding)]
