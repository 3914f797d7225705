"""Finds the rules behind a JSON decoder's error about a field, whatever language the client is written in."""

import re
from collections.abc import Iterator
from itertools import islice

from ...validator.checks import meaning_of, tells_of_failure
from .report import Report, Suspect, listing, pattern

_MOST_COMPLAINTS = 20
_STATES = {"missing": "is missing", "null": "is null", "wrong": "has the wrong type or value", "holder": "is missing"}
_NAME = re.compile(r"[A-Za-z_]\w*|^0$")
_CAMEL_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])")
_NO_WORD = ("", "null", "none", "nil")


def by_fields(report: Report) -> Iterator[Suspect]:
    """Yield the rules about each field that a decoder complains of.

    They keep the complaints' order, since a union's decoder goes on to complain about its other members.
    """
    holder = next((found[1] for source in listing()["holders"] if (found := pattern(source).search(report.line))), "")
    complaints = [
        (found, state)
        for state, sources in listing()["complaints"].items()
        for source in sources
        for found in islice(pattern(source).finditer(report.line), _MOST_COMPLAINTS)
    ]
    for found, state in sorted(complaints, key=lambda complaint: complaint[0].start("path")):
        name = _dotted(found["path"])
        path = ".".join(filter(None, (_dotted(holder), _dotted(found.groupdict().get("under") or ""), name)))
        for entry in (entry for entry in listing()["fields"] if pattern(rf"(?:^|\.)(?:{entry['path']})$").search(path)):
            if rule_ids := entry.get(state) or (state == "null" and entry.get("missing")):
                subject = f'what should hold "{name}"' if state == "holder" else f'"{name}"'
                cause = f"{subject} {_STATES[state]} in what the client read"
                is_sure = state != "holder" and len(rule_ids) == 1
                yield from (Suspect(rule_id, found[0][:200], cause=cause, is_sure=is_sure) for rule_id in rule_ids)
                break


def by_finish_reason(report: Report) -> Iterator[Suspect]:
    """Yield the rules that a finish reason quoted in the error breaks. Clients often quote one that they refuse."""
    for found in filter(None, (pattern(source).search(report.line) for source in listing()["finish_reasons"])):
        word = found["word"].lower()
        if word in _NO_WORD:
            rule_ids = ("finish-reason-empty", "finish-reason-missing")
        elif tells_of_failure(word):
            rule_ids = ("finish-reason-failure",)
        elif meaning_of(word) == word:
            continue
        else:
            rule_ids = ("finish-reason-alias" if meaning_of(word) else "finish-reason-unknown",)
        cause = f'the finish reason is "{word}"'
        yield from (Suspect(rule_id, found[0][:200], cause=cause, is_sure=not rule_ids[1:]) for rule_id in rule_ids)


def _dotted(path: str) -> str:
    """Normalise `$.choices[0].finishReason` or `["choices", 0, "finish_reason"]` to choices.finish_reason."""
    if keys := re.findall(r'(?:\w\[|stringValue: )"(?!Index )(\w+)"', path):  # Jackson and Swift name more than keys.
        path = ".".join(keys)
    return ".".join(_CAMEL_HUMP.sub("_", name).lower() for name in _NAME.findall(path))
