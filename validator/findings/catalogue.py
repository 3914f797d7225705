"""The rules, as specs/rules/ describes them."""

import dataclasses
import difflib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from types import MappingProxyType

from ... import specs
from ..protocol import Json, is_object

FAMILIES = (
    "framing", "envelope", "finish", "tools", "usage", "errors", "content", "events", "requests", "checker", "gate",
    "gateways", "clients",
)  # fmt: skip


class Level(StrEnum):
    NOTE = "note"
    WARNING = "warning"
    ERROR = "error"

    @property
    def rank(self) -> int:
        """0 for an error, 1 for a warning and 2 for a note, so that sorting by it puts the worst first."""
        return list(reversed(Level)).index(self)

    def reaches(self, threshold: "Level") -> bool:
        return self.rank <= threshold.rank


class Safety(StrEnum):
    SAFE = "safe"
    RESCUE = "rescue"  # The repair takes judgement, so it is on by default only in rescue mode.
    OPT_IN = "opt-in"
    NONE = "none"


class Blame(StrEnum):
    """Who has to change something."""

    SERVER = "server"
    CLIENT = "client"
    MODEL = "model"
    UNKNOWN = "unknown"


class OnFastPath(StrEnum):
    """What the fast path may do about a rule, on an event that differs from the two before it only in its text."""

    REPEAT = "repeat"  # If the rule fired on those it fires on this one, and is repaired in the same way.
    SKIP = "skip"  # If the rule was quiet on those it is quiet on this one.


@dataclass(frozen=True)
class Rule:
    """One rule of the catalogue. `messages` has a template for each case, and `field` is the key that it is about.

    `needs` names what the rule cannot do without: the `request`, or the `whole` reply. Empty `dialects` means all, and
    empty `repair_dialects` means all that the rule applies to.
    """

    id: str
    family: str
    level: Level
    basis: str
    dialects: tuple[str, ...]
    needs: tuple[str, ...]
    summary: str
    why: str
    messages: Mapping[str, str]
    field: str | None
    repair: str | None
    safety: Safety
    explains: tuple[str, ...]
    example: Json | None
    repair_dialects: tuple[str, ...] = ()
    fast_path: OnFastPath | None = None
    warning_in: tuple[str, ...] = ()
    """The dialects, and the cases, in which an error is only a warning."""
    spoils_output: bool = False
    """The model's input or output is lost or wrong, whatever the client."""
    blames: Mapping[str, Blame] = dataclasses.field(default_factory=dict[str, Blame])
    """Who is to blame, by case. An unlisted case falls back to `default`, and then to the server."""

    def blame(self, case: str = "default") -> Blame:
        return self.blames.get(case) or self.blames.get("default", Blame.SERVER)

    @property
    def needs_a_test(self) -> bool:
        """Whether only an active test can detect it, since no single exchange shows it."""
        return self.family in ("gate", "gateways", "clients")

    def applies_to(self, dialect: str) -> bool:
        return not self.dialects or dialect in self.dialects

    def repairs_in(self, dialect: str) -> bool:
        return bool(self.repair) and dialect in (self.repair_dialects or self.dialects or (dialect,))


@cache
def rules() -> Mapping[str, Rule]:
    """Every rule, by id."""
    return MappingProxyType(
        {
            rule_id: _rule(rule_id, family, entry)
            for family in FAMILIES
            for rule_id, entry in specs.load(f"rules/{family}.yaml").items()
        }
    )


def _rule(rule_id: str, family: str, entry: Json) -> Rule:
    message, blame = entry["message"], entry.get("blame", "unknown" if family == "checker" else "server")
    return Rule(
        id=rule_id,
        family=family,
        level=Level(entry["level"]),
        basis=entry["basis"],
        dialects=tuple(entry.get("dialects", ())),
        needs=tuple(entry.get("needs", ())),
        summary=entry["summary"],
        why=entry["why"],
        messages=message if is_object(message) else {"default": message},
        field=entry.get("field"),
        repair=entry.get("repair"),
        safety=Safety(entry.get("safety", "safe" if "repair" in entry else "none")),
        explains=tuple(entry.get("explains", ())),
        example=entry.get("example"),
        warning_in=tuple(entry.get("warning_in", ())),
        spoils_output=entry.get("spoils_output", False),
        blames={case: Blame(who) for case, who in (blame if is_object(blame) else {"default": blame}).items()},
        repair_dialects=tuple(entry.get("repair_dialects", ())),
        fast_path=OnFastPath(entry["fast_path"]) if "fast_path" in entry else None,
    )


def suggest(word: str, known: Iterable[str]) -> str:
    """A "Did you mean" sentence for the closest of `known`, with a leading space. Empty if none is close."""
    nearest = difflib.get_close_matches(word, list(known), n=1)
    return f" Did you mean {nearest[0]!r}?" if nearest else ""
