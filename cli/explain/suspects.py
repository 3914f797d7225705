"""Finds the rules whose faults can cause a client's error message, by weighing what its parts point to."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from ...validator import check
from ...validator.findings import Level, rules
from ...validator.wire import dialect_of_bytes
from .fields import by_fields, by_finish_reason
from .markers import by_markers
from .phrases import Match, Paste, Phrase
from .refusals import refusal_in
from .report import Report, Suspect, names_the_field, pattern
from .symptoms import Symptom, by_clues, symptoms

_SENTENCE_END = re.compile(r"(?<=[.!?]) ")
_MOST_QUOTED_EVENTS = 20
_NEAR_TIE = 0.9
"""Matches that score at least this share of the best count as tied, and are ranked by their odds."""
_LEAST_SCORE_SHARE = 0.65
_SIGNIFICANT_WEIGHT = 12.0
"""The weight of about three uncommon words."""
_IGNORED_IN_QUOTES = ("index-wrong", "tool-name-missing", "finish-reason-key-missing")
"""Rules to ignore in a quoted event: two need the whole stream, and the third is too common to mean much."""


def suspects(text: str) -> list[Suspect]:
    """The rules that `text` points to, the likeliest first. Empty if no part of it does."""
    report = Report(text)
    found = _weigh(report)
    if found and found[0].is_sure and report.has("guess"):
        # A client may give the same advice on every failure, so the rest of the text has to agree.
        facts = " ".join(part for part in _SENTENCE_END.split(report.line) if not pattern("{guess}").search(part))
        agrees = any(one.is_sure and one.rule == found[0].rule for one in _weigh(Report(facts)))
        found[0] = replace(found[0], is_sure=agrees)
    return found


def _weigh(report: Report) -> list[Suspect]:
    # The errors that wirelint itself sends name their rule.
    if named := [word for word in re.findall(r"[a-z0-9]+(?:-[a-z0-9]+)*", report.raw.lower()) if word in rules()]:
        return [Suspect(rule_id, rule_id, is_sure=True) for rule_id in dict.fromkeys(named)]
    markers, phrases = list(by_markers(report)), _by_phrases(report.raw)
    is_on_topic = bool(markers) or report.has("wire")
    if not is_on_topic and report.has("elsewhere"):
        return []
    is_foreign_trace = not is_on_topic and report.has_frames  # An LLM client's trace would have named it.
    found = by_clues(report, "transport") if is_foreign_trace else _by_parts(report, markers, phrases)
    measured = {suspect.rule: suspect for suspect in phrases if suspect.clients}
    by_rule: dict[str, Suspect] = {}
    for suspect in found:
        known = measured.get(suspect.rule, suspect)
        is_sure = is_on_topic and suspect.is_sure and not by_rule
        by_rule.setdefault(suspect.rule, replace(suspect, words=known.words, clients=known.clients, is_sure=is_sure))
    return list(by_rule.values())


def _by_parts(report: Report, markers: list[Suspect], phrases: list[Suspect]) -> Iterator[Suspect]:
    """Yield every suspect, from the strongest kind of evidence to the weakest."""
    yield from by_clues(report, "logs")
    refused = refusal_in(report)
    if refused and refused.has_status and not refused.is_vague:
        yield refused.suspect  # Fields, markers or templates that a refusal quotes are not from a reply.
        return
    yield from by_clues(report, "templates")
    yield from (Suspect(*pair, is_sure=True) for pair in _broken_by_doubled_words(report.raw))
    yield from by_clues(report, "tools")
    yield from (Suspect(*pair, is_sure=True) for pair in _broken_by_quoted_events(report.raw))
    yield from by_finish_reason(report)
    if refused and not refused.is_vague and report.has("request"):
        yield refused.suspect
    yield from markers
    yield from by_clues(report, "replies")
    fields = list(by_fields(report))
    if phrases and any(field.rule == phrases[0].rule for field in fields):
        yield from phrases  # Known messages are specific to a client, so they rank the field's rules better.
    yield from fields
    yield from by_clues(report, "parsers")
    yield from by_clues(report, "transport")
    if refused and refused.has_status:
        yield refused.suspect
    yield from phrases
    if refused:
        yield refused.suspect
    yield from by_clues(report, "words")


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
    return [Suspect(one.rule, one.words, one.clients, is_sure=_names_its_cause(one)) for one in closest]


def _names_its_cause(symptom: Symptom) -> bool:
    """Whether the words name the rule's field in an API context. "JSONDecodeError", say, has many causes."""
    return bool(pattern("{wire}").search(symptom.words)) and names_the_field(symptom.words, symptom.rule)


def _score(symptom: Symptom, found: Mapping[Phrase, Match]) -> float:
    """How well the paste matches. A listed symptom needs all its phrases, a measured one any distinctive one."""
    seen = [found[phrase] for phrase in symptom.phrases if phrase in found]
    if symptom.clients:
        counts = any(one.weight >= _SIGNIFICANT_WEIGHT or one.has_class or one.share > 0.6 for one in seen)
    else:
        counts = len(seen) == len(symptom.phrases)
    return sum(one.weight for one in seen) if counts else 0.0


def _broken_by_doubled_words(text: str) -> Iterator[tuple[str, str]]:
    """Find doubled names such as get_timeget_time, which a client makes by joining a field that was repeated."""
    for word in re.finditer(r"\b([a-z]{2,20}[_A-Z]\w{2,40}?)\1+\b", text):
        yield "tool-id-repeated" if word[0].startswith("call_") else "tool-name-repeated", word[0]


def _broken_by_quoted_events(text: str) -> Iterator[tuple[str, str]]:
    """Validate the events that the error quotes, as many clients do. Without its stream, only the schema applies."""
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
