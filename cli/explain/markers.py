"""Finds a chat template's markers in pasted text."""

import re
from collections.abc import Iterator
from functools import cache

from ...validator.checks import END_TOKENS
from ...validator.markup import call_openers, formats
from .report import Report, Suspect

_LEAKED = "template-marker-leaked"
_UNKNOWN_TOKEN = re.compile(r"</?\|{1,2}[\w▁]{2,40}\|{1,2}[\w▁]{0,40}>?")
_SHARED_BY_CHANNELS = "<|channel|>"


def by_markers(report: Report) -> Iterator[Suspect]:
    text = report.line.replace("||", "|")
    for rule_id, markers in _markers().items():
        if marker := next((marker for marker in markers if marker in text), None):
            yield from (Suspect(one, marker, cause=f"the text holds {marker}") for one in (rule_id, _LEAKED))
    if token := _UNKNOWN_TOKEN.search(text):
        yield Suspect(_LEAKED, token[0], cause=f"the text holds {token[0]}")


@cache
def _markers() -> dict[str, list[str]]:
    known = formats()
    by_rule = {
        "tool-call-in-text": [*call_openers(), *known.section_closers, " to=functions."],
        "reasoning-in-text": [
            *(marker for form in known.reasoning if form.marked for marker in (form.open, *form.close)),
            *(marker for form in known.reasoning if not form.marked for marker in form.close),
            f"{_SHARED_BY_CHANNELS}final",
        ],
        "end-token-leaked": [*END_TOKENS, *known.ends],
    }
    return {
        rule_id: [marker.replace("\uff5c", "|") for marker in markers if marker != _SHARED_BY_CHANNELS]
        for rule_id, markers in by_rule.items()
    }
