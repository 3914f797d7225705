"""Totals over many exchanges."""

from collections import Counter

from ...validator.findings import Level, Result
from ...validator.protocol import Json


class Summary:
    def __init__(self) -> None:
        self.exchanges = 0
        self.clean = 0
        self.unchecked = 0
        self.worst = Counter[Level]()
        """The number of exchanges whose worst finding is at each level."""
        self._rules = Counter[tuple[Level, str]]()

    def add(self, result: Result) -> None:
        self.exchanges += 1
        if result.findings:
            self.worst[min((finding.level for finding in result.findings), key=lambda level: level.rank)] += 1
        elif result.unchecked:
            self.unchecked += 1
        else:
            self.clean += 1
        self._rules.update((finding.level, finding.rule) for finding in result.findings)

    def by_rule(self) -> list[tuple[tuple[Level, str], int]]:
        """In how many exchanges each rule fired, the worst and commonest first."""
        return sorted(self._rules.items(), key=lambda item: (item[0][0].rank, -item[1], item[0]))

    def fails(self, threshold: Level | None) -> bool:
        return threshold is not None and any(level.reaches(threshold) for level in self.worst)

    def to_json(self) -> Json:
        findings = {level: sum(n for (at, _), n in self._rules.items() if at is level) for level in reversed(Level)}
        return {
            "exchanges": self.exchanges,
            "clean": self.clean,
            "not_checked": self.unchecked,
            **{f"{level.value}s": count for level, count in findings.items()},
            "rules": {rule: count for (_, rule), count in self.by_rule()},
        }
