"""What the user wants done about each rule."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from fnmatch import fnmatchcase
from functools import cache

from .catalogue import FAMILIES, Level, Safety, rules, suggest
from .limits import Limits


class Mode(StrEnum):
    REPORT = "report"
    REPAIR = "repair"
    STRICT = "strict"


class PolicyError(ValueError):
    """A policy names a rule, a level or a repair that does not exist."""


@dataclass(frozen=True)
class Policy:
    """Which rules run, at what level, and which repairs are made.

    A rule is named by its id, its family or a pattern such as `tool-*`. A rule that does not run repairs
    nothing, because every repair is a finding.
    """

    select: Sequence[str] = ()
    ignore: Sequence[str] = ()
    levels: Mapping[str, str] = field(default_factory=dict[str, str])
    repairs: Mapping[str, bool] = field(default_factory=dict[str, bool])
    trust_done: bool = False
    limits: Limits = field(default_factory=Limits)

    _levels: dict[str, Level] = field(init=False, repr=False, compare=False)
    _repairs: dict[str, bool] = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        running = (_matching(self.select) or set(rules())) - _matching(self.ignore)
        levels = {rule_id: rules()[rule_id].level for rule_id in running}
        for name, level in self.levels.items():
            levels |= dict.fromkeys(_matching([name]) & running, _level(level))
        repairs: dict[str, bool] = {}
        for name, wanted in self.repairs.items():
            repairable = [rule_id for rule_id in _matching([name]) if rules()[rule_id].repair]
            if wanted and not repairable:
                raise PolicyError(f"{name!r} has no repair to switch on.")
            repairs |= dict.fromkeys(repairable, wanted)
        object.__setattr__(self, "_levels", levels)
        object.__setattr__(self, "_repairs", repairs)

    @staticmethod
    @cache
    def default() -> "Policy":
        return Policy()

    def level_of(self, rule_id: str) -> Level | None:
        """The level that a finding gets, or None if the rule does not run."""
        return self._levels.get(rule_id)

    def allows_repair(self, rule_id: str, *, opt_in: bool = False) -> bool:
        """Whether repair mode mends this rule. `opt_in` marks a risky case of a rule that is otherwise safe."""
        by_default = rules()[rule_id].safety is Safety.SAFE and not opt_in
        return rule_id in self._levels and self._repairs.get(rule_id, by_default)


def _matching(names: Iterable[str]) -> set[str]:
    found: set[str] = set()
    for name in names:
        matches = {rule.id for rule in rules().values() if name == rule.family or fnmatchcase(rule.id, name)}
        if not matches:
            raise PolicyError(f"There is no rule {name!r}.{suggest(name, [*rules(), *FAMILIES])}")
        found |= matches
    return found


def _level(name: str) -> Level:
    try:
        return Level(name)
    except ValueError:
        hint = suggest(name, [level.value for level in Level]) or " Use error, warning or note."
        raise PolicyError(f"There is no level {name!r}.{hint}") from None
