"""A run's exchanges and the findings on each. The list, the cut strips and the bug reports all read this one index."""

from collections import defaultdict
from dataclasses import dataclass, replace

from ....gate import Evidence, Outcome, Run, Signature
from ....validator import Capture, rules
from ....validator.protocol import as_object, encode

_UPSTREAM = "/upstream#"
"""In a gateway test, an upstream exchange is named by its client exchange's name, this, and a number."""
_STANDINGS = ("new", "accepted", "minor", "known", "allowed")
"""What most needs a look comes first."""


@dataclass(frozen=True)
class Sighting:
    """A finding on one exchange, and how it counts in the scenario that found it."""

    outcome: Outcome
    item: Evidence
    standing: str
    other: str | None
    """The second exchange, if the finding is about how two differ."""


class Exchanges:
    """Scenarios share some exchanges. Each is listed once, with what any of them has found on it."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self.captures = {capture.name: capture for outcome in run.outcomes for capture in outcome.captures}
        self.outcomes = defaultdict[str, list[Outcome]](list)
        self._found = defaultdict[str | None, list[Sighting]](list)
        self._alike = defaultdict[bytes, list[Capture]](list)
        self._upstream = {name.partition(_UPSTREAM)[0]: name for name in self.captures if _UPSTREAM in name}
        for capture in self.captures.values() if run.target and not run.upstream_port else ():
            self._alike[_without_mode(capture)].append(capture)
        for outcome in run.outcomes:
            for capture in outcome.captures:
                self.outcomes[capture.name].append(outcome)
            for item in (*outcome.evidence, *outcome.sightings):
                self._add(outcome, item)

    def link(self, name: str | None) -> str | None:
        """The name, if the page has that exchange. A saved report has none."""
        return name if name in self.captures else None

    def found_on(self, name: str) -> list[Sighting]:
        """One finding for each signature, the most pressing first."""
        found: dict[Signature, Sighting] = {}
        for one in sorted(self._found[name], key=_urgency):
            found.setdefault(one.item.signature, one)
        return list(found.values())

    def counterpart(self, name: str) -> Capture | None:
        """The exchange that a finding compares this one with, or else its other side or its latest twin."""
        compared = (one.other for one in self.found_on(name) if one.other in self.captures)
        if other := next(compared, None) or self._other_side(name):
            return self.captures[other]
        capture = self.captures[name]
        twins = reversed(self._alike[_without_mode(capture)])
        return next((one for one in twins if is_streamed(one) != is_streamed(capture)), None)

    def twins_differ(self, name: str) -> bool:
        """Whether any try of this request has such a finding. The gate repeats a request to prove one."""
        tries = self._alike[_without_mode(self.captures[name])]
        return any(found.other for one in tries for found in self._found[one.name])

    def _add(self, outcome: Outcome, item: Evidence) -> None:
        name, finding, standing = item.exchange, item.finding, self._run.standing(outcome, item)
        is_relayed = name and self._upstream and rules()[finding.rule].needs_a_test
        other = item.twin or (self._other_side(name) if name and is_relayed else None)
        self._found[name].append(Sighting(outcome, item, standing, other))
        if other:  # The event and the excerpt are those of the first exchange.
            copy = replace(item, finding=replace(finding, event=None, excerpt=None))
            self._found[other].append(Sighting(outcome, copy, standing, name))

    def _other_side(self, name: str) -> str | None:
        client, is_upstream, _ = name.partition(_UPSTREAM)
        return client if is_upstream else self._upstream.get(client)


def is_streamed(capture: Capture) -> bool:
    return bool(as_object(capture.request.body).get("stream"))


def is_upstream(capture: Capture) -> bool:
    return _UPSTREAM in capture.name


def _urgency(one: Sighting) -> tuple[int, int]:
    return _STANDINGS.index(one.standing), one.item.finding.level.rank


def _without_mode(capture: Capture) -> bytes:
    body = as_object(capture.request.body)
    return encode([capture.request.path, {key: body[key] for key in body if key not in ("stream", "stream_options")}])
