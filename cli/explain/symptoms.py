"""The error messages that point to each rule: those measured from real clients, and those in specs/symptoms.yaml."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from ...validator.findings import SERVERS_MESSAGE, Impact, measurements, rules
from .phrases import Phrase
from .report import Report, Suspect, listing, pattern

_PHRASE_BREAKS = re.compile(
    rf"""…|{SERVERS_MESSAGE}|\(from |\(in (?=\w+\))|Error message: |Received arguments|Available tools|"message": """
    r"|(?<=failed): |\b(?=\w+Error: )"
)
"""Splits a measured error into phrases, since a user may paste only some of them."""
_SPECIMEN_DETAILS = re.compile(
    r"""(?<=tool )'[^']*'|'?\b(get_weather|(msg|fc|opaque)_\d+|call_[ab])\b'?|[{(]['"a-z_]+[:=].*"""
)


@dataclass(frozen=True)
class Symptom:
    """An error message that points to a rule.

    `odds` ranks rules with the same words. `clients` were seen to print it.
    """

    rule: str
    words: str
    phrases: tuple[Phrase, ...]
    odds: float
    clients: tuple[str, ...] = ()


@cache
def symptoms() -> list[Symptom]:
    return [*_measured(), *_listed()]


def by_clues(report: Report, subject: str) -> Iterator[Suspect]:
    """Yield the rules of each clue under `subject` in symptoms.yaml whose patterns all match the text."""
    text = report.line if subject == "replies" else report.message  # A stack frame alone may name the field.
    for clue in listing()["clues"][subject]:
        first, *others = clue["when"]
        if (found := pattern(first).search(text)) and all(pattern(other).search(report.line) for other in others):
            cause, is_sure = clue.get("cause", ""), clue.get("sure", False)
            for rule_id, _, case in (name.partition("/") for name in clue["rules"]):
                yield Suspect(rule_id, found[0][:200], cause=cause, is_sure=is_sure, case=case or "default")


def _measured() -> Iterator[Symptom]:
    commonest: list[str] = listing()["commonest"]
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
    for entry in listing()["symptoms"]:
        for words in entry["words"]:
            phrases = tuple(Phrase.exactly(part) for part in words.split("…"))
            for place, rule_id in enumerate(entry["rules"]):
                yield Symptom(rule_id, words, phrases, len(rules()) - place)
