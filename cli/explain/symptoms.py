"""The words that point to each rule: those that clients were measured to say, and those of specs/symptoms.yaml."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from ... import specs
from ...validator.protocol import Json
from ...validator.rules import SERVERS_MESSAGE, Impact, measurements, rules
from .phrases import Phrase

_PHRASE_BREAKS = re.compile(
    rf"""…|{SERVERS_MESSAGE}|\(from |\(in (?=\w+\))|Error message: |Received arguments|Available tools|"message": """
    r"|(?<=failed): |\b(?=\w+Error: )"
)
"""Splits a measured error into phrases, since a user may paste only some of them."""
_SPECIMEN_DETAILS = re.compile(
    r"""(?<=tool )'[^']*'|'?\b(get_weather|(msg|fc|opaque)_\d+|call_[ab])\b'?|[{(]['"a-z_]+[:=].*"""
)
_COMPLAINT = (
    r"missing|required|absent|lacks|without|before an?\b|undefined|\bnull\b|NoneType|KeyError|unmarshal"
    r"|expected (number|string|array|object)"
)
_NEAR = 60


@dataclass(frozen=True)
class Symptom:
    """An error that points to a rule. `odds` ranks rules with the same words. `clients` were seen to say it."""

    rule: str
    words: str
    phrases: tuple[Phrase, ...]
    odds: float
    clients: tuple[str, ...] = ()


@cache
def symptoms() -> list[Symptom]:
    return [*_measured(), *_listed()]


def rules_of_fields(text: str) -> Iterator[tuple[str, str]]:
    """The rules about each field of the protocol that `text` complains of, each with that field."""
    for name, rule_ids in _listing()["fields"].items():
        # A name that is also a common word counts only in quotes, or straight after "field".
        pattern = rf"\b{name}\b" if "_" in name else rf"""(?<=['"`]){name}(?=['"`](?!\s*:))|(?<=field ){name}\b"""
        around = (text[max(found.start() - _NEAR, 0) : found.end() + _NEAR] for found in re.finditer(pattern, text))
        if any(re.search(_COMPLAINT, stretch, re.IGNORECASE) for stretch in around):
            yield from ((rule_id, name) for rule_id in rule_ids)


def _measured() -> Iterator[Symptom]:
    commonest: list[str] = _listing()["commonest"]
    for rule_id in rules():
        reactions = [reaction for measurement in measurements(rule_id) for reaction in measurement.reactions]
        per_client = Counter(reaction.client for reaction in reactions)
        speakers: dict[str, list[str]] = {}
        for reaction in reactions:
            if reaction.words and reaction.outcome in (Impact.RAISES, Impact.FLAGGED):
                speakers.setdefault(reaction.words, []).append(reaction.client)
        prior = 1 / (4 + (commonest.index(rule_id) if rule_id in commonest else 2 * len(commonest)))
        for words, names in speakers.items():
            distinct = tuple(dict.fromkeys(names))
            typicality = len(names) / sum(per_client[name] for name in distinct)
            parts = _PHRASE_BREAKS.split(_SPECIMEN_DETAILS.sub(" ", words))
            phrases = dict.fromkeys(Phrase.of(part.lstrip()) for part in parts)
            yield Symptom(rule_id, words, tuple(one for one in phrases if one.words), prior * typicality, distinct)


def _listed() -> Iterator[Symptom]:
    """The symptoms of symptoms.yaml. Their odds keep them in the file's order, ahead of the measured ones."""
    for entry in _listing()["symptoms"]:
        for words in entry["words"]:
            phrases = tuple(Phrase.exactly(part) for part in words.split("…"))
            for place, rule_id in enumerate(entry["rules"]):
                yield Symptom(rule_id, words, phrases, len(rules()) - place)


@cache
def _listing() -> Json:
    return specs.load("symptoms.yaml")
