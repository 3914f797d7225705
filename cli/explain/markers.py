"""Finds a chat template's markers in pasted text."""

import re
from collections.abc import Iterator
from functools import cache

from ...validator.markup import call_openers, formats
from .report import Report, Suspect

_LEAKED = "template-marker-leaked"
_UNKNOWN_TOKEN = re.compile(r"</?\|{1,2}[\w▁]{2,40}\|{1,2}[\w▁]{0,40}>?")


def by_markers(report: Report) -> Iterator[Suspect]:
    text = report.line.replace("||", "|")
    is_sure = not report.has("jinja")  # A pasted template holds every marker.
    for rule_id, markers in _markers().items():
        if marker := next((marker for marker in markers if marker in text), None):
            cause = f"the text holds {marker}"
            yield from (Suspect(one, marker, cause=cause, is_sure=is_sure) for one in (rule_id, _LEAKED))
    if token := _UNKNOWN_TOKEN.search(text):
        yield Suspect(_LEAKED, token[0], cause=f"the text holds {token[0]}", is_sure=is_sure)


@cache
def _markers() -> dict[str, list[str]]:
    known = formats()
    # Without its attribute, `<function` is how Python prints one.
    calls = [f"{opener} name=" if re.fullmatch(r"<[\w:]+", opener) else opener for opener in call_openers()]
    calls = [opener for opener in calls if opener != "<|channel|>"]  # It opens reasoning too.
    reasoning = [marker for form in known.reasoning for marker in (*[form.open] * form.marked, *form.close)]
    by_rule = {
        "tool-call-in-text": [*calls, *known.section_closers, " to=functions."],
        "reasoning-in-text": [*(marker for marker in reasoning if marker not in known.ends), "<|channel|>final"],
        "end-token-leaked": [*known.ends],
    }
    return {rule_id: [marker.replace("\uff5c", "|") for marker in markers] for rule_id, markers in by_rule.items()}
