"""The text of the proxy's log: what affects the client comes first, and each cause is explained once."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import click

from ...proxy.recording import RelayedExchange
from ...validator import Finding, rules
from ...validator.findings import Audience, plain
from ..reports import Summary, count_of, finding_lines, fix_lines, some_of, tally_line, totals_line, verdict


class TextLog:
    def __init__(self, *, repairs: bool) -> None:
        self._repairs = repairs
        self._causes: dict[str, Finding] = {}
        """The first finding of each rule that affected its client."""
        self._counts = Counter[str]()
        self._summary = Summary()

    def exchange(self, exchange: RelayedExchange) -> list[str]:
        result = exchange.result
        line = f"{result.name} {plain(exchange.method)} {plain(exchange.path)} {exchange.status or '-'}"
        line += f" {exchange.seconds:.1f}s"
        if result.dialect is None and exchange.method == "GET" and exchange.status != 101:
            return [line]  # It asks the model nothing, so there is nothing to check.
        self._summary.add(result)
        self._counts.update(finding.rule for finding in result.findings)
        audience = _audience(exchange)
        leading = [one for one in result.findings if audience is None or audience.is_affected_by(one)]
        leading.sort(key=_causes_first)
        words = [verdict(replace(result, findings=tuple(leading)))] if leading or not result.findings else []
        if known := [one for one in leading if one.rule in self._causes]:
            words[0] += f": {', '.join(one.rule + ' (repaired)' * bool(one.repair and self._repairs) for one in known)}"
        if audience and (rest := len(result.findings) - len(leading)):
            words.append(click.style(f"{count_of(rest, 'finding')} not known to affect {audience.title}", dim=True))
        new = [one for one in leading if one.rule not in self._causes]
        self._causes |= {one.rule: one for one in new}
        return [
            f"{line} {'; '.join(words)}",
            *(text for one in new for text in finding_lines(one, repaired=self._repairs)),
        ]

    def summary(self) -> Iterator[str]:
        for one in sorted(self._causes.values(), key=_causes_first):
            yield tally_line(self._counts[one.rule], one.level, one.rule)
            yield from (f"{'':18}{line}" for line in fix_lines(one.fix))
        if rest := [rule for rule, _ in self._counts.most_common() if rule not in self._causes]:
            yield f"Not known to affect the client: {', '.join(rest)}"
        yield totals_line(self._summary)


def _causes_first(finding: Finding) -> tuple[bool, int]:
    """A sort key that puts refused requests and lost output first, and then goes by level."""
    rule = rules()[finding.rule]
    is_a_cause = rule.spoils_output or (rule.family == "requests" and rule.basis != "wirelint")
    return not is_a_cause, finding.level.rank


def _audience(exchange: RelayedExchange) -> Audience | None:
    """The clients that the user has named, or else the one that sent the request."""
    named = next((one.audience for one in exchange.result.findings), None)
    return Audience(some_of(sorted(named)), named) if named else exchange.audience
