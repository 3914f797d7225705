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
    """`only`, `skip` and `require` hold ids such as chat/tool-auto, names such as tool-auto, or patterns of either."""

    scenarios: Sequence[Scenario]
    dialects: Sequence[str] = ()
    only: Sequence[str] = ()
    skip: Sequence[str] = ()
    require: Sequence[str] = ()
    quick: bool = False
    scripts: Mapping[str, Script] = field(default_factory=load_scripts)
    """Those that a puppet must have been made from."""
    needs_puppet: bool = False
    likeness: Profile | None = None
    """Of the puppet that the server runs, if that is like a real model."""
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
        """Each dialect and scenario. All dialects take a scenario before any takes the next, so risky ones are last."""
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
        """A quick run has every script said, but cuts only a few."""
        if self.full and script.cuts:
            return replace(script, cuts=("every",))
        return replace(script, cuts=()) if self.quick and not script.quick else script

    def left_without(self, steps: Sequence[tuple[str, Scenario]], dialects: Sequence[str]) -> str | None:
        """A pattern in `only` or `require` that the plan has steps for in these dialects, but `steps` has none."""
        planned = [step for step in self.steps() if step[0] in dialects]
        for pattern in [*self.only, *self.require]:
            if any(_matches([pattern], *s) for s in planned) and not any(_matches([pattern], *s) for s in steps):
                return pattern
        return None

    def requires(self, dialect: str, scenario: Scenario) -> bool:
        return _matches(self.require, dialect, scenario)

    def names(self, dialect: str) -> bool:
        """Whether the user has required something of this dialect in particular."""
        return any(pattern.startswith(f"{dialect}/") for pattern in self.require)


def matches(pattern: str, scenario_id: str) -> bool:
    """Whether the pattern fits the id, or the name in it."""
    return fnmatchcase(scenario_id, pattern) or fnmatchcase(scenario_id.partition("/")[2], pattern)


def _matches(patterns: Sequence[str], dialect: str, scenario: Scenario) -> bool:
    return any(matches(pattern, f"{dialect}/{scenario.name}") for pattern in patterns)
