"""Which scenarios to run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase

from ...puppet import Profile, Script, load_scripts
from ...validator.dialects import DIALECTS
from ...validator.findings import suggest
from .errors import GateError
from .scenario import Scenario


@dataclass(frozen=True)
class Plan:
    """The selection of scenarios and dialects for a run.

    `only`, `skip` and `require` hold ids such as chat/tool-auto, names such as tool-auto, or patterns of either.
    """

    scenarios: Sequence[Scenario]
    dialects: Sequence[str] = ()
    only: Sequence[str] = ()
    skip: Sequence[str] = ()
    require: Sequence[str] = ()
    quick: bool = False
    scripts: Mapping[str, Script] = field(default_factory=load_scripts)
    """The scripts that the server's puppet must have been made from."""
    needs_puppet: bool = False
    likeness: Profile | None = None
    """The profile of the server's puppet, if it was made with --like."""
    full: bool = False
    """Cut a puppet's scripts at every token, in every dialect."""

    def __post_init__(self) -> None:
        known = [(dialect, scenario) for scenario in self.scenarios for dialect in scenario.dialects]
        for pattern in [*self.only, *self.skip, *self.require]:
            if not any(_matches([pattern], *pair) for pair in known):
                hint = suggest(pattern.rpartition("/")[2], [scenario.name for scenario in self.scenarios])
                raise GateError(f"there is no scenario {pattern!r}.{hint or ' --list shows them.'}")
        if not (steps := self.steps()):
            raise GateError("the options leave no scenario to run")
        for pattern in self.require:
            if not any(_matches([pattern], *step) for step in steps):
                raise GateError(f"{pattern!r} is required, but the other options leave it out")

    def steps(self) -> list[tuple[str, Scenario]]:
        """The (dialect, scenario) pairs to run, ordered by scenario so that the risky ones come last."""
        return [
            (dialect, self._with_cuts(scenario) if scenario.is_script else scenario)
            for scenario in self.scenarios
            for dialect in scenario.dialects
            if dialect in (self.dialects or DIALECTS)
            and (scenario.quick or scenario.is_script or not self.quick)
            and _matches(self.only or ["*"], dialect, scenario)
            and not _matches(self.skip, dialect, scenario)
        ]

    def _with_cuts(self, script: Scenario) -> Scenario:
        """Adjust where a script is cut: at every token in a full run, and mostly not at all in a quick one."""
        if self.full and script.cuts:
            return replace(script, cuts=("every",))
        return replace(script, cuts=()) if self.quick and not script.quick else script

    def left_without(self, steps: Sequence[tuple[str, Scenario]], dialects: Sequence[str]) -> str | None:
        """The first `only` or `require` pattern that matches a planned step in `dialects`, but none of `steps`."""
        planned = [step for step in self.steps() if step[0] in dialects]
        for pattern in [*self.only, *self.require]:
            if any(_matches([pattern], *s) for s in planned) and not any(_matches([pattern], *s) for s in steps):
                return pattern
        return None

    def requires(self, dialect: str, scenario: Scenario) -> bool:
        return _matches(self.require, dialect, scenario)

    def names(self, dialect: str) -> bool:
        """Whether a `require` pattern names this dialect explicitly."""
        return any(pattern.startswith(f"{dialect}/") for pattern in self.require)


def matches(pattern: str, scenario_id: str) -> bool:
    """Whether the pattern fits the id, or the name in it."""
    return fnmatchcase(scenario_id, pattern) or fnmatchcase(scenario_id.partition("/")[2], pattern)


def _matches(patterns: Sequence[str], dialect: str, scenario: Scenario) -> bool:
    return any(matches(pattern, f"{dialect}/{scenario.name}") for pattern in patterns)
