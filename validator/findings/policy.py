"""What the user wants done about each rule."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from fnmatch import fnmatchcase
from functools import cache

from .catalogue import FAMILIES, Level, Safety, rules, suggest
from .clients import Impact, Setting, clients_and_agents, reactions_of
from .finding import Finding, describe
from .limits import Limits

_MISCOUNTS = ("twin-usage-differs", "usage-omits-choices")
"""Rules that no single response shows, so they are not measured. Their only effect on a client is wrong usage."""


class Mode(StrEnum):
    REPORT = "report"
    REPAIR = "repair"
    STRICT = "strict"
    RESCUE = "rescue"

    @property
    def repairs(self) -> bool:
        return self in (Mode.REPAIR, Mode.RESCUE)


class PolicyError(ValueError):
    """A policy names a rule, a level, a repair or a client that does not exist."""


@dataclass(frozen=True)
class Policy:
    """Which rules run, at what level, and which repairs are made.

    A rule is named by its id, its family or a pattern such as `tool-*`. A rule that does not run repairs
    nothing, because every repair is a finding. With `clients`, a level says what the fault does to those clients.
    """

    select: Sequence[str] = ()
    ignore: Sequence[str] = ()
    levels: Mapping[str, str] = field(default_factory=dict[str, str])
    repairs: Mapping[str, bool] = field(default_factory=dict[str, bool])
    trust_done: bool = False
    limits: Limits = field(default_factory=Limits)
    clients: Sequence[str] = ()
    opens_reasoning: Sequence[str] = ()
    """Patterns for the models whose chat template opens their reasoning, so that a reply only closes it."""

    audience: frozenset[str] = field(init=False, repr=False, compare=False)
    """The names of the measured clients that `clients` expands to."""
    _levels: dict[str, Level] = field(init=False, repr=False, compare=False)
    _repairs: dict[str, bool] = field(init=False, repr=False, compare=False)
    _relevelled: set[str] = field(init=False, repr=False, compare=False)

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
        object.__setattr__(self, "_relevelled", _matching(self.levels))
        object.__setattr__(self, "audience", frozenset(_clients_named(self.clients)))

    @staticmethod
    @cache
    def default() -> "Policy":
        return Policy()

    def level_of(self, rule_id: str, setting: Setting | None = None) -> Level | None:
        """The level that a finding gets, or None if the rule does not run."""
        level = self._levels.get(rule_id)
        if level is None or rule_id in self._relevelled:
            return level
        if setting and not {setting.dialect, setting.case}.isdisjoint(rules()[rule_id].warning_in):
            level = Level.WARNING
        return self._level_for_clients(rule_id, setting) or level

    def finding(self, rule_id: str, setting: Setting | None, facts: Mapping[str, object]) -> Finding | None:
        """Create a finding, with `facts` filled into its message. None if the rule does not run."""
        if (level := self.level_of(rule_id, setting)) is None:
            return None
        rule = rules()[rule_id]
        message = describe(rule, setting.case if setting else "default", facts)
        field = str(facts.get("key") or rule.field or "") or None
        if setting and (named := str(facts.get("key") or facts.get("missing") or "")):
            setting = setting._replace(shape=f"{setting.shape} {named.partition(' of ')[0]}".strip())
        return Finding(rule_id, level, message, field=field, setting=setting, audience=self.audience)

    def opens_reasoning_of(self, model: str) -> bool:
        return any(model == pattern or fnmatchcase(model, pattern) for pattern in self.opens_reasoning)

    def sets_level(self, rule_id: str, setting: Setting | None = None) -> bool:
        """Whether the user's choices decide this finding's level, rather than the catalogue."""
        return rule_id in self._relevelled or self._level_for_clients(rule_id, setting) is not None

    def allows_repair(self, rule_id: str, *, opt_in: bool = False, rescue: bool = False) -> bool:
        """Whether this rule's repair is on in repair mode, or in `rescue` mode. `opt_in` marks a case that is risky."""
        safety = rules()[rule_id].safety
        by_default = (safety is Safety.SAFE or (rescue and safety is Safety.RESCUE)) and not opt_in
        return rule_id in self._levels and self._repairs.get(rule_id, by_default)

    def _level_for_clients(self, rule_id: str, setting: Setting | None) -> Level | None:
        """The level that follows from the fault's effect on the user's clients. None if that is not known."""
        if not self.audience or rules()[rule_id].family in ("checker", "requests"):
            return None
        exposed = {name for name in self.audience if clients_and_agents()[name].can_meet(rule_id, setting)}
        outcomes = [reaction.outcome for reaction in reactions_of(exposed, rule_id, setting)]
        if set(outcomes) - {Impact.OK, Impact.SILENT_USAGE}:
            return Level.ERROR
        if len(outcomes) < len(exposed):
            return Level.WARNING if rule_id in _MISCOUNTS else None
        return Level.WARNING if Impact.SILENT_USAGE in outcomes else Level.NOTE


def _clients_named(names: Iterable[str]) -> set[str]:
    """Expand names to measured clients. A package's name stands for each measured way of using it."""
    found: set[str] = set()
    for name in names:
        known = clients_and_agents()
        matches = {client.name for client in known.values() if name.lower() in (client.name, client.package)}
        if not matches:
            hint = suggest(name.lower(), [*known, *(client.package for client in known.values())])
            raise PolicyError(f"There is no client {name!r}.{hint} The clients are: {', '.join(known)}.")
        found |= matches
    return found


def _matching(names: Iterable[str]) -> set[str]:
    found: set[str] = set()
    for name in names:
        candidates = [rules()[name]] if name in rules() else rules().values()
        matches = {rule.id for rule in candidates if name == rule.family or fnmatchcase(rule.id, name)}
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
