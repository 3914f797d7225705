"""Finds the rules whose faults can cause a client's error message."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from ...validator import check
from ...validator.dialects import dialect_of_bytes
from ...validator.rules import Level, rules
from .phrases import Match, Paste, Phrase
from .symptoms import Symptom, rules_of_fields, symptoms

_LONGEST_PASTE = 200_000
_MOST_QUOTED_EVENTS = 20
_NEAR_TIE = 0.9
"""Matches this close to the best are told apart by their odds."""
_LEAST_SCORE_SHARE = 0.65
_SIGNIFICANT_WEIGHT = 12.0
"""The weight of about three uncommon words."""
_IGNORED_IN_QUOTES = ("index-wrong", "tool-name-missing", "finish-reason-key-missing")
"""Ignored in a quoted event: the first two need the whole stream, and the third is too common to mean much."""


@dataclass(frozen=True)
class Suspect:
    """A rule that may be the cause, and the known `words` that the paste has. `clients` were measured to say them."""

    rule: str
    words: str
    clients: tuple[str, ...] = ()


def suspects(text: str) -> list[Suspect]:
    """The rules that `text` points to, the likeliest first. Empty if it resembles nothing that is known."""
    if len(text) > _LONGEST_PASTE:
        text = f"{text[: _LONGEST_PASTE // 2]} {text[-_LONGEST_PASTE // 2 :]}"
    # The errors that wirelint itself sends name their rule.
    if named := [word for word in re.findall(r"[a-z0-9]+(?:-[a-z0-9]+)+", text.lower()) if word in rules()]:
        return [Suspect(rule_id, rule_id) for rule_id in dict.fromkeys(named)]
    shown = dict([*_broken_by_quoted_events(text), *_broken_by_doubled_words(text)])
    found = _by_phrases(text) or [Suspect(*pair) for pair in (shown or dict(rules_of_fields(text))).items()]
    return sorted(found, key=lambda suspect: suspect.rule not in shown)


def _by_phrases(text: str) -> list[Suspect]:
    phrases = {phrase for symptom in symptoms() for phrase in symptom.phrases}
    paste = Paste(text, phrases)
    found = {phrase: match for phrase in phrases if (match := paste.find(phrase))}
    scores = {symptom: score for symptom in symptoms() if (score := _score(symptom, found))}
    best = max(scores.values(), default=0.0)
    matches = [symptom for symptom, score in scores.items() if score >= best * _LEAST_SCORE_SHARE]
    matches.sort(key=lambda symptom: (min(scores[symptom] / best, _NEAR_TIE), symptom.odds), reverse=True)
    by_rule: dict[str, list[Symptom]] = {}
    for symptom in matches:
        by_rule.setdefault(symptom.rule, []).append(symptom)
    closest = (max(group, key=lambda one: (scores[one], bool(one.clients))) for group in by_rule.values())
    return [Suspect(symptom.rule, symptom.words, symptom.clients) for symptom in closest]


def _score(symptom: Symptom, found: Mapping[Phrase, Match]) -> float:
    """How well the paste matches. A listed symptom needs all its phrases, a measured one any distinctive one."""
    seen = [found[phrase] for phrase in symptom.phrases if phrase in found]
    if symptom.clients:
        counts = any(one.weight >= _SIGNIFICANT_WEIGHT or one.has_class or one.share > 0.6 for one in seen)
    else:
        counts = len(seen) == len(symptom.phrases)
    return sum(one.weight for one in seen) if counts else 0.0


def _broken_by_doubled_words(text: str) -> Iterator[tuple[str, str]]:
    """A client that joins a field's repeats ends up with a name such as get_timeget_time."""
    for word in re.finditer(r"\b([a-z]{2,20}[_A-Z]\w{2,40}?)\1+\b", text):
        yield "tool-id-repeated" if word[0].startswith("call_") else "tool-name-repeated", word[0]


def _broken_by_quoted_events(text: str) -> Iterator[tuple[str, str]]:
    """Many clients quote the event that they refuse. Out of its stream, only its schema can be judged."""
    for start in islice(re.finditer(r'\{\s*"(?:id|type|object|choices|created)"', text), _MOST_QUOTED_EVENTS):
        with suppress(ValueError, RecursionError):
            quoted, _ = json.JSONDecoder().raw_decode(text, start.start())
            data = json.dumps(quoted).encode()
            if dialect_of_bytes(data):
                is_event = b'"delta"' in data or not re.search(rb'"(message|output|content)"', data)
                for finding in check(b"data: %s\n\n" % data if is_event else data).findings:
                    rule = rules()[finding.rule]
                    if rule.basis == "schema" and rule.level is Level.ERROR and rule.id not in _IGNORED_IN_QUOTES:
                        yield rule.id, finding.field or finding.message
