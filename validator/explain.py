"""From what a client said, or did, to the rules that can cause it."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache

from .. import specs
from .catalogue import rules
from .clients import SERVERS_MESSAGE, Outcome, measurements
from .jsontext import Json
from .phrases import Paste, Phrase, Sighting

_LONGEST_PASTE = 200_000
_AS_GOOD = 0.9
"""Matches this close to the best are told apart by how common their faults are."""
_WORTH_NAMING = 0.6
_BREAKS = re.compile(
    rf"""…|{SERVERS_MESSAGE}|\(from |\(in (?=\w+\))|Error message: |Received arguments|Available tools|"message": """
    r"|(?<=failed): |\b(?=\w+Error: )"
)
_OF_THE_SPECIMEN = re.compile(
    r"(?<=tool )'[^']*'|'?\b(get_weather|(msg|fc|opaque)_\d+|call_[ab])\b'?|[{(]['\"a-z]+[:=].*"
)


@dataclass(frozen=True)
class Suspect:
    """A rule that may be the cause, and the known words that resemble the paste.

    `clients` were measured to say them. It is empty for words from specs/symptoms.yaml, and for a rule that is named.
    """

    rule: str
    words: str
    clients: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Symptom:
    """`place` is the rule's among those that specs/symptoms.yaml lists for these words."""

    suspect: Suspect
    phrases: tuple[Phrase, ...]
    place: int | None = None


def suspects(text: str) -> list[Suspect]:
    """The rules that `text` points to, the likeliest first. Empty if it resembles nothing that is known."""
    if len(text) > _LONGEST_PASTE:
        text = f"{text[: _LONGEST_PASTE // 2]} {text[-_LONGEST_PASTE // 2 :]}"
    # wirelint's own errors name their rule.
    if named := [word for word in dict.fromkeys(re.findall(r"[a-z0-9]+(?:-[a-z0-9]+)+", text)) if word in rules()]:
        return [Suspect(rule_id, rule_id) for rule_id in named]
    phrases = {phrase for symptom in _symptoms() for phrase in symptom.phrases}
    paste = Paste(text, phrases)
    sightings = {phrase: sighting for phrase in phrases if (sighting := paste.find(phrase))}
    scored = [(score, symptom) for symptom in _symptoms() if (score := _score(symptom, sightings))]
    best = max((score for score, _ in scored), default=0.0)

    def rank(match: tuple[float, _Symptom]) -> tuple[float, ...]:
        score, symptom = match
        listed = len(rules()) if symptom.place is None else symptom.place
        return -min(score / best, _AS_GOOD), listed, _commonness(symptom.suspect.rule), -score

    found: dict[str, Suspect] = {}
    for _, symptom in sorted((match for match in scored if match[0] >= best * _WORTH_NAMING), key=rank):
        earlier = found.get(symptom.suspect.rule)
        if earlier is None or (symptom.suspect.clients and not earlier.clients):
            found[symptom.suspect.rule] = symptom.suspect
    return list(found.values())


def _score(symptom: _Symptom, sightings: Mapping[Phrase, Sighting]) -> float:
    """Zero unless some phrase is too much to have turned up by chance."""
    seen = [sightings[phrase] for phrase in symptom.phrases if phrase in sightings]
    is_listed = symptom.place is not None
    if is_listed and len(seen) < len(symptom.phrases):
        return 0.0
    if not any(is_listed or one.words >= 4 or one.has_class or one.share > 0.6 for one in seen):
        return 0.0
    return sum(one.weight for one in seen)


def _commonness(rule_id: str) -> int:
    commonest: list[str] = _listing()["commonest"]
    return commonest.index(rule_id) if rule_id in commonest else len(commonest)


@cache
def _listing() -> Json:
    return specs.load("symptoms.yaml")


@cache
def _symptoms() -> list[_Symptom]:
    return [*_measured(), *_listed()]


def _measured() -> Iterator[_Symptom]:
    for rule_id in rules():
        speakers: dict[str, dict[str, None]] = {}
        for measurement in measurements(rule_id):
            for reaction in measurement.reactions:
                if reaction.words and reaction.outcome in (Outcome.RAISES, Outcome.FLAGGED):
                    speakers.setdefault(reaction.words, {})[reaction.client] = None
        for words, names in speakers.items():
            yield _Symptom(Suspect(rule_id, words, tuple(names)), _phrases(_OF_THE_SPECIMEN.sub(" ", words), _BREAKS))


def _listed() -> Iterator[_Symptom]:
    for entry in _listing()["symptoms"]:
        for words in entry["words"]:
            for place, rule_id in enumerate(entry["rules"]):
                yield _Symptom(Suspect(rule_id, words), _phrases(words, re.compile("…")), place)


def _phrases(words: str, breaks: re.Pattern[str]) -> tuple[Phrase, ...]:
    phrases = (Phrase.of(part.lstrip()) for part in breaks.split(words))
    return tuple(dict.fromkeys(phrase for phrase in phrases if phrase.words))
