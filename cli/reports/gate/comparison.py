"""Several runs side by side. Each is compared with the one before it by signature, as with a baseline."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ....gate import Evidence, Outcome, Run, Signature
from ....validator import Level
from ....validator.protocol import Json
from .overview import fixed_line, line_of, overview_of, verdict_of


@dataclass(frozen=True)
class _Step:
    """One scenario in one run and in the run before it. Either may not have run it."""

    now: Outcome | None
    before: Outcome | None

    def standing(self, item: Evidence) -> str | None:
        """None if the run before did not look for it."""
        level = item.finding.level
        if any(
            one.signature.covers(item.signature) and one.finding.level.reaches(level) for one in _faults(self.before)
        ):
            return "known"
        return "new" if _is_judged(self.before) else None

    @property
    def new(self) -> list[Evidence]:
        return [item for item in _faults(self.now) if self.standing(item) == "new"]

    @property
    def fixed(self) -> list[Evidence]:
        before, now = _faults(self.before) if _is_judged(self.now) else [], _faults(self.now)
        return [item for item in before if not any(item.signature.covers(one.signature) for one in now)]

    @property
    def shifts(self) -> list[str]:
        """A scenario can be both worse and better. To be judged no longer is worse."""
        gained = _is_judged(self.now) - _is_judged(self.before) if self.now and self.before else 0
        return ["worse"] * bool(self.new or gained < 0) + ["better"] * bool(self.fixed or gained > 0)


def overviews_of(reports: Sequence[tuple[str, Run]]) -> list[Json]:
    """The overview of each named run. If there are several, each has its `column` of the comparison."""
    overviews, runs = [overview_of(run, name) for name, run in reports], [run for _, run in reports]
    if len(runs) < 2:
        return overviews
    has_parts = all(run.has_parts for run in runs)
    outcomes = [{one.id: one if has_parts else _without_parts(one) for one in run.outcomes} for run in runs]
    ids = list(dict.fromkeys(scenario for some in outcomes for scenario in some))
    columns = [
        {scenario: _Step(now.get(scenario), before.get(scenario)) for scenario in ids}
        for before, now in zip([dict[str, Outcome](), *outcomes], outcomes, strict=False)
    ]
    places = _places(columns)
    differs = {scenario: len({_state(column[scenario].now) for column in columns}) > 1 for scenario in ids}
    for overview, run, column in zip(overviews, runs, columns, strict=True):
        overview["column"] = {
            "hasParts": run.has_parts,
            "causes": [_cell(cause, [column[one] for one in scenarios]) for cause, scenarios in places.items()],
            "scenarios": [{"id": one, "differs": differs[one]} | _scenario(column[one], run) for one in ids],
        }
    return overviews


def _faults(outcome: Outcome | None) -> list[Evidence]:
    return [item for item in outcome.evidence if item.finding.level is not Level.NOTE] if outcome else []


def _is_judged(outcome: Outcome | None) -> bool:
    return outcome is not None and not outcome.reason


def _without_parts(outcome: Outcome) -> Outcome:
    return replace(outcome, evidence=tuple(replace(item, part=None, change=None) for item in outcome.evidence))


def _state(outcome: Outcome | None) -> object:
    faults = frozenset((item.signature, item.finding.level) for item in _faults(outcome))
    return outcome and (outcome.verdict, _is_judged(outcome), faults)


def _places(columns: list[dict[str, _Step]]) -> dict[Signature, dict[str, None]]:
    """The scenarios in which any run has each cause. The worst causes come first: by level, then new, then fixed."""
    found = [
        (item.finding.level.rank, 0 if item in step.new else 1 if item in step.fixed else 2, scenario, item)
        for column in columns
        for scenario, step in column.items()
        for item in (*_faults(step.now), *step.fixed)
    ]
    places: dict[Signature, dict[str, None]] = {}
    for _, _, scenario, item in sorted(found, key=lambda one: one[:2]):
        places.setdefault(item.signature.cause, {})[scenario] = None
    return places


def _cell(cause: Signature, steps: list[_Step]) -> Json:
    """One cause in one run. `steps` are the scenarios in which any run has it."""

    def own(items: list[Evidence]) -> list[Evidence]:
        return [item for item in items if item.signature.cause == cause]

    broken = {step.now.id: items for step in steps if step.now and (items := own(_faults(step.now)))}
    found = (item for items in broken.values() for item in items)
    worst = min(found, key=lambda item: item.finding.level.rank, default=None)
    return (line_of(worst, None) if worst else fixed_line(cause)) | {
        "scenarios": list(broken),
        "new": sum(bool(own(step.new)) for step in steps),
        "fixed": sum(bool(own(step.fixed)) for step in steps),
        "judged": sum(_is_judged(step.now) for step in steps),
        "total": len(steps),
    }


def _scenario(step: _Step, run: Run) -> Json:
    if step.now is None:
        return {"verdict": None, "shifts": [], "findings": []}
    found = [line_of(item, step.standing(item) if item in _faults(step.now) else None) for item in step.now.evidence]
    found += [fixed_line(item.signature) for item in step.fixed]
    return {"verdict": verdict_of(step.now, run), "reason": step.now.reason, "shifts": step.shifts, "findings": found}
