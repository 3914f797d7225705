"""How a puppet says what it is, so that the gate can tell which replies to expect."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass

from ..specs import Family
from ..validator.protocol import Part
from .recitals import Recital, recital
from .script import Script

VERSION = 2
IDENTITY_CUE = "@@identity@@"
NO_CUE = "no-cue"
MANIFEST = "puppet.json"
"""The name of the manifest file in the folder of a --like puppet."""
OWN_TEMPLATE = "(Modelfile)"
"""The marker at the start of a prompt that the Modelfile's template wrote. The server did not choose that layout."""
_LINE = re.compile(r"wirelint puppet v(\d{1,4}) ([a-z0-9-]{1,40}) ([0-9a-f]{12})")
GREETING = Script(NO_CUE, parts=(Part("text", "Puppets only recite scripts."),))


@dataclass(frozen=True)
class Identity:
    version: int
    family: str
    digest: str
    """A hash of every cue and its output tokens."""

    def __str__(self) -> str:
        return f"wirelint puppet v{self.version} {self.family} {self.digest}"


def identity(family: Family, scripts: Mapping[str, Script]) -> Identity:
    """The identity that a puppet made from this family and these scripts reports."""
    said = sorted((one.cue, one.tokens, one.end) for one in _recitals(family, scripts).values())
    return Identity(VERSION, family.name, hashlib.sha256(repr(said).encode()).hexdigest()[:12])


def parse_identity(text: str) -> Identity | None:
    """Find the identity line anywhere in `text`, since a server with no parser leaves markup around it."""
    found = _LINE.search(text)
    return Identity(int(found[1]), found[2], found[3]) if found else None


def repertoire(family: Family, scripts: Mapping[str, Script]) -> dict[str, Recital]:
    """All that a puppet says, by name: the scripts, its `identity`, and `no-cue` for a prompt without a cue."""
    introduction = Script("identity", parts=(Part("text", str(identity(family, scripts))),))
    return _recitals(family, {NO_CUE: GREETING, introduction.name: introduction, **scripts})


def _recitals(family: Family, scripts: Mapping[str, Script]) -> dict[str, Recital]:
    return {name: said for name, script in scripts.items() if (said := recital(family, script))}
