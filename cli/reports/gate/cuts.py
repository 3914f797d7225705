"""The cut strips: each token limit of a scenario, with the findings on its streamed and its non-streamed exchange."""

from ....gate import Outcome, Run
from ....validator import Capture
from ....validator.dialects import spec_of
from ....validator.protocol import Json, as_object
from .exchanges import Exchanges, is_streamed
from .text import Cause

_MODES = {True: "stream", False: "body"}


class Strips:
    def __init__(self, run: Run, exchanges: Exchanges) -> None:
        self._exchanges = exchanges
        self.cuts = {outcome.id: self._cuts(outcome) if len(outcome.cuts) > 1 else [] for outcome in run.outcomes}
        """By scenario. A single cut shows no pattern, and gets no strip."""

    def best_for(self, cause: Cause) -> str | None:
        """The scenario whose strip shows a cause at the most cuts. It may only share its exchanges with one that fails.

        None if the limit makes no difference to the fault.
        """
        signatures = {str(item.signature) for _, item in cause.seen}
        sharing = (one for _, item in cause.seen for one in self._exchanges.outcomes[item.exchange or ""])
        outcomes = {one.id: one for one in (cause.outcome, *(outcome for outcome, _ in cause.seen), *sharing)}
        counts = {name: self._cuts_with(outcome, signatures) for name, outcome in outcomes.items()}
        return max(counts, key=counts.__getitem__) if any(counts.values()) else None

    def _cuts_with(self, outcome: Outcome, signatures: set[str]) -> int:
        """How many cuts have one of the signatures. 0 if all do, and an uncut reply does too."""

        def has(name: str) -> bool:
            return any(str(one.item.signature) in signatures for one in self._exchanges.found_on(name))

        cuts = self.cuts[outcome.id]
        count = sum(any(has(cut[mode]["exchange"]) for mode in _MODES.values() if mode in cut) for cut in cuts)
        uncut = (one for one in outcome.captures if _limit_of(one) not in outcome.cuts)
        return 0 if not count or (count == len(cuts) and any(has(one.name) for one in uncut)) else count

    def _cuts(self, outcome: Outcome) -> list[Json]:
        """Of several tries at one limit, one with a finding is shown."""
        cuts: dict[int, Json] = {
            limit: {"limit": limit, "token": outcome.cuts[limit]} for limit in sorted(outcome.cuts)
        }
        for capture in sorted(outcome.captures, key=lambda one: len(self._exchanges.found_on(one.name))):
            if (limit := _limit_of(capture)) in cuts:
                found = [
                    {"signature": str(one.item.signature), "level": one.item.finding.level.value}
                    for one in self._exchanges.found_on(capture.name)
                ]
                cell = {"exchange": capture.name, "status": capture.response.status, "findings": found}
                cuts[limit][_MODES[is_streamed(capture)]] = cell
        return list(cuts.values())


def _limit_of(capture: Capture) -> int | None:
    return spec_of(capture.dialect).read_request(as_object(capture.request.body)).limit
