"""Which of an exchange's findings accounts for a difference between two of its views.

Every change that the proxy makes is a finding, so the cause is among those. The tables only choose between them.
"""

import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from ..validator import Finding, Level, rules
from .blocks import Block

_LIFTED = "tool-call-in-text tool-call-shown"

IN_REQUEST = {
    "tool removed": ["tool-dropped tool-choice-reworded left-out-in-translation", "tools-reworded"],
    "tool name": ["tools-reworded request-translated"],
    "tool": ["schema-simplified tools-reworded"],
    "reasoning": ["reasoning-stripped reasoning-restored"],
    "call content": ["arguments-emptied tools-reworded"],
    "call name": ["tools-reworded"],
    "role": ["role-renamed", "messages-rearranged"],
    "joined": ["messages-rearranged", "history-reworded"],
    "added": ["messages-rearranged", "tools-reworded"],
    "content": ["messages-rearranged", "history-reworded"],
    "removed": ["history-reworded left-out-in-translation"],
    "id": ["history-reworded"],
    "form": ["history-reworded reasoning-stripped reasoning-restored", "tools-reworded parameter-dropped"],
    "": ["request-edited", "request-translated", "requests"],
}
IN_REPLY = {
    "text": [f"{_LIFTED} content"],
    "reasoning": ["reasoning-* content-not-a-string", _LIFTED],
    "call added": [_LIFTED],
    "call id": ["tool-id-*"],
    "call name": ["tool-name-*"],
    "call content": ["tool-arguments-* tool-input-*"],
    "call": ["tools"],
    "finish": ["finish", _LIFTED, "errors"],
    "usage": ["usage usage-requested"],
    "error": ["errors stream-truncated no-response", "finish"],
}
"""By the kind of block, the kind of difference, or both: names of rules or of families, in order of preference."""

_OF_A_SETTING = {"stream": "request-streamed request-unstreamed", "stream_options": "usage-requested request-*streamed"}


def causes_in_request(block: Block, differences: Sequence[str], findings: Sequence[Finding]) -> list[str]:
    edits = [finding for finding in findings if rules()[finding.rule].basis == "wirelint"]
    if block.kind != "setting":
        return _chosen(IN_REQUEST, block, differences, edits)
    naming = [one.rule for one in edits if re.search(rf"(?<![\w.-]){re.escape(block.name)}(?![\w-])", one.message)]
    known = _first([_OF_A_SETTING.get(block.name, "")], edits)
    return known or naming or _first(IN_REQUEST[""], edits)


def causes_in_reply(block: Block, differences: Sequence[str], findings: Sequence[Finding]) -> list[str]:
    """In strict mode nothing is repaired, and it is an error that has cut the reply short."""
    made = [one for one in findings if one.repair and rules()[one.rule].family != "requests"]
    faults = [one.rule for one in made if rules()[one.rule].basis != "wirelint"]
    translated = [one.rule for one in findings if one.rule in ("request-translated", "tools-reworded")]
    errors = [one.rule for one in findings if one.level is Level.ERROR]
    failed = [one.rule for one in findings if one.repair and one.rule == "prompt-truncated"]
    return _chosen(IN_REPLY, block, differences, made) or failed or translated or faults or errors


def _chosen(
    table: dict[str, list[str]], block: Block, differences: Sequence[str], findings: Sequence[Finding]
) -> list[str]:
    keys = ((f"{block.kind} {difference}", block.kind, difference, "") for difference in differences)
    found = (_first((names for key in some for names in table.get(key, ())), findings) for some in keys)
    return list(dict.fromkeys(rule for some in found for rule in some))


def _first(choices: Iterable[str], findings: Sequence[Finding]) -> list[str]:
    for names in choices:
        if found := [one.rule for one in findings if any(_is_named(one.rule, name) for name in names.split())]:
            return found
    return []


def _is_named(rule: str, name: str) -> bool:
    return rules()[rule].family == name or fnmatchcase(rule, name)
