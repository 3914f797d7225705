"""Scenarios in which the scripted server plays a script, as specs/upstream/ describes them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from ... import specs
from ...puppet import Script
from ...validator.dialects import DIALECTS
from ...validator.protocol import Json, is_object
from ..scenarios import Scenario
from .reply import ScriptedReply

PLAIN_ANSWER = "text-sentence"
"""The script of a scenario that names none."""


@dataclass(frozen=True, kw_only=True)
class Played(Scenario):
    """A scenario that the scripted server plays. `verify` is the name of its group in the YAML file."""

    turn: ScriptedReply
    variants: Mapping[str, tuple[str, ...]]
    """The variants to apply, by the dialect of the incoming request. Unlisted dialects cannot play it."""
    settings: Json = field(default_factory=dict[str, object])
    """The scenario's YAML entry, for its other keys."""


def played(name: str, group: str, entry: Json, script: Script) -> Played:
    turn, named = ScriptedReply.of(script), entry.get("as", ())
    variants = {dialect: tuple(named[dialect]) for dialect in named} if is_object(named) else None
    variants = variants or dict.fromkeys(entry.get("dialects", DIALECTS), tuple(named))
    return Played(
        name=name,
        summary=entry["summary"],
        verify=group,
        attempts=(),
        dialects=tuple(dialect for dialect in variants if turn.is_sayable(DIALECTS[dialect])),
        quick=entry.get("quick", False),
        turn=turn,
        variants=variants,
        settings=entry,
    )


def load_played(file: str, scripts: Mapping[str, Script]) -> Iterator[Played]:
    for group, entries in specs.load(f"upstream/{file}.yaml").items():
        for name, entry in entries.items():
            yield played(name, group, entry, scripts[entry.get("script", PLAIN_ANSWER)])
