"""What real clients do when a rule is broken, as scripts/clients measured it into specs/clients.yaml."""

import re
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from typing import Any, NamedTuple

from ... import specs
from ..protocol import Json

MEASUREMENTS = "clients.yaml"
AGENT_MEASUREMENTS = "agents.yaml"
"""Agents are measured on few rules, so their results are shown only to a user who names them."""
SERVERS_MESSAGE = "<the server's message>"
"""A placeholder for the server's message inside a client's error text."""

_MET_ONLY_BY = {
    "sdk-failed": ("openai-python-stream",),
    "bad-request-accepted": (),
    "bad-request-as-server-error": (),
    "unknown-model-accepted": (),
    "models-list-invalid": (),
    "models-field-invalid": (),
}
"""Rules that only the listed clients can meet, since the gate finds them with requests that others do not send."""


class Form(StrEnum):
    """What the client is reading when it meets a fault."""

    STREAM = "stream"
    CUT = "cut"  # The end of a stream whose connection broke.
    OPEN = "open"  # The end of a stream that was never closed.
    BODY = "body"
    REFUSAL = "refusal"  # A status of 400 or more.


class Setting(NamedTuple):
    """The circumstances in which a rule fired. A fault can break a client in one setting and be harmless in another."""

    dialect: str
    form: Form
    case: str = "default"
    shape: str = ""
    """The error status if there is one, then the field or event that the finding names."""


class Impact(StrEnum):
    """What a fault does to a client, worst first. Silent damage is worst: nobody checks a result that looks right."""

    SILENT = "silent"
    HANGS = "hangs"
    RAISES = "raises"
    FLAGGED = "flagged"
    SILENT_FINISH = "silent-finish"
    SILENT_USAGE = "silent-usage"
    OK = "ok"


@dataclass(frozen=True)
class Client:
    """One way of using a library. `version` is that of `package`."""

    name: str
    package: str
    version: str
    how: str
    dialects: tuple[str, ...]
    reads_bodies: bool

    def reads(self, setting: Setting) -> bool:
        return setting.dialect in self.dialects and (self.reads_bodies or setting.form is not Form.BODY)

    def can_meet(self, rule_id: str, setting: Setting | None) -> bool:
        return self.name in _MET_ONLY_BY.get(rule_id, [self.name]) and (setting is None or self.reads(setting))


@dataclass(frozen=True)
class Reaction:
    """What one client did on a fault. `words` is its own error message, or a description of what it got wrong."""

    client: str
    outcome: Impact
    words: str | None = None

    def to_json(self) -> Json:
        return {"client": self.client, "outcome": self.outcome.value, "words": self.words}


@dataclass(frozen=True)
class Measurement:
    """The distinct reactions to one rule's sample replies in one setting."""

    setting: Setting
    reactions: tuple[Reaction, ...]


@cache
def clients(source: str = MEASUREMENTS) -> Mapping[str, Client]:
    """The clients in one file of measurements, by name."""
    return {
        name: Client(name, **entry | {"dialects": tuple(entry["dialects"])})
        for name, entry in _section("clients", source).items()
    }


@cache
def measurements(rule_id: str, source: str = MEASUREMENTS) -> tuple[Measurement, ...]:
    """All measurements of a rule. The first is in the setting of the rule's own example."""
    return tuple(
        Measurement(
            Setting(entry["dialect"], Form(entry["form"]), entry["case"], str(entry.get("shape", ""))),
            tuple(_reactions(entry["direct"])),
        )
        for entry in _section(rule_id, source) or ()
    )


@cache
def reactions(rule_id: str, setting: Setting | None = None, source: str = MEASUREMENTS) -> tuple[Reaction, ...]:
    """Each client's worst reaction in the nearest setting that was measured, or by default in that of the example."""
    known = measurements(rule_id, source)
    nearest = _nearest(known, setting) if setting else known[:1]
    return worst_of_each([reaction for measurement in nearest for reaction in measurement.reactions])


def known_reactions(rule_id: str, setting: Setting, source: str = MEASUREMENTS) -> tuple[Reaction, ...]:
    """The reactions to exactly this case and shape of the fault. Omits a client that only some samples harm."""
    nearest = _nearest(measurements(rule_id, source), setting)
    seen = [one for each in nearest if each.setting[2:] == setting[2:] for one in each.reactions]
    unharmed = {one.client for one in seen if one.outcome is Impact.OK}
    return tuple(one for one in worst_of_each(seen) if one.outcome is Impact.OK or one.client not in unharmed)


def clients_and_agents() -> Mapping[str, Client]:
    return {**clients(), **clients(AGENT_MEASUREMENTS)}


def reactions_of(names: Container[str], rule_id: str, setting: Setting | None) -> tuple[Reaction, ...]:
    """The worst reaction of each named client or agent."""
    measured = (*reactions(rule_id, setting), *reactions(rule_id, setting, AGENT_MEASUREMENTS))
    return worst_of_each(reaction for reaction in measured if reaction.client in names)


def worst_of_each(seen: Iterable[Reaction]) -> tuple[Reaction, ...]:
    worst: dict[str, Reaction] = {}
    for reaction in sorted(seen, key=lambda reaction: list(Impact).index(reaction.outcome)):
        worst.setdefault(reaction.client, reaction)
    return tuple(worst.values())


def _nearest(known: Iterable[Measurement], setting: Setting) -> list[Measurement]:
    in_dialect = [measurement for measurement in known if measurement.setting.dialect == setting.dialect]
    forms = (setting.form, Form.STREAM) if setting.form in (Form.CUT, Form.OPEN) else (setting.form,)
    for form in forms:
        if in_form := [measurement for measurement in in_dialect if measurement.setting.form is form]:
            return [measurement for measurement in in_form if measurement.setting.case == setting.case] or in_form
    return []


def _reactions(groups: list[Json]) -> Iterable[Reaction]:
    for group in groups:
        for client in group["clients"]:
            yield Reaction(client, Impact(group["outcome"]), group.get("words"))


def _section(key: str, source: str) -> Any:
    """Parse one top-level key of a measurements file. Parsing the whole file would take longer than a small check."""
    found = re.search(rf"\n{re.escape(key)}:\n(?:[ -].*\n)+", specs.read_text(source))
    return specs.parse(found[0])[key] if found else None
