"""Slips: the ways in which real models stray from their own format.

Each rewrites the raw text of a reply. One that does not apply to a family changes nothing.
"""

import json
import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

from ..specs import Family
from ..validator.protocol import Part
from .pieces import TAG

_PYTHON = {"true": "True", "false": "False", "null": "None"}


class Draft(NamedTuple):
    """A reply's raw text in a family's format, as three sections that each include their markup."""

    reasoning: str
    text: str
    calls: str
    family: Family
    last_call: Part

    @property
    def raw(self) -> str:
        return self.reasoning + self.text + self.calls

    @property
    def reasoning_closer(self) -> str:
        """The tag that closes the reasoning. Empty if that markup runs into the next message's header."""
        closer = self.family.reasoning.close.strip() if self.reasoning and self.family.reasoning else ""
        return "" if closer[-1:].isalnum() else closer

    @property
    def call_closer(self) -> str:
        """The last line of the markup that ends a run of calls, if that has a tag."""
        form = self.family.calls
        line = (form.call.rpartition("$arguments")[2] + form.close).strip().rpartition("\n")[2]
        return line if self.calls and re.search(TAG, line) else ""

    @property
    def last_argument(self) -> tuple[str, str]:
        arguments: dict[str, object] = json.loads(self.last_call.arguments or "{}")
        return next(((key, str(value)) for key, value in reversed(arguments.items())), ("", ""))


def _text_before_reasoning(draft: Draft) -> Draft:
    """Move the text's first word in front of the reasoning."""
    form = draft.family.reasoning
    if draft.family.text.open or not form or form.opened_by_prompt:
        return draft
    first, space, rest = draft.text.partition(" ")
    return draft._replace(reasoning=first + space + draft.reasoning, text=rest)


def _line_breaks(draft: Draft, line_break: str, ending: str) -> Draft:
    ending = "" if draft.family.text.open else ending  # Nothing can stand between two messages with headers.
    reasoning, text, calls = (part and part.replace("\n", line_break) + ending for part in draft[:3])
    return draft._replace(reasoning=reasoning, text=text, calls=calls)


def _in_calls(draft: Draft, pattern: str, replacement: str | Callable[[re.Match[str]], str]) -> Draft:
    return draft._replace(calls=re.sub(pattern, replacement, draft.calls))


def _without_last(draft: Draft, markup: str) -> Draft:
    return draft._replace(calls="".join(draft.calls.rpartition(markup)[::2])) if markup else draft


def _tag_after(word: str, draft: Draft) -> str:
    found = re.search(rf"{re.escape(word)}\s*(?=</)({TAG})", draft.calls) if word else None
    return found[1] if found else ""


def _value_unclosed(draft: Draft) -> Draft:
    """Drop the delimiter after the last value. A learnt format declares none, so there the next tag is dropped."""
    form, (_, value) = draft.family.calls, draft.last_argument
    declared = form.quote or form.parameter.partition("$value")[2].strip()
    return _without_last(draft, declared.replace("$key", draft.last_argument[0]) or _tag_after(value, draft))


SLIPS: Mapping[str, Callable[[Draft], Draft]] = {
    "reasoning-unclosed": lambda draft: draft._replace(reasoning=draft.reasoning.replace(draft.reasoning_closer, "")),
    "reasoning-closed-twice": lambda draft: draft._replace(reasoning=draft.reasoning + draft.reasoning_closer),
    "text-before-reasoning": _text_before_reasoning,
    "line-breaks-missing": lambda draft: _line_breaks(draft, "", ""),
    "line-breaks-extra": lambda draft: _line_breaks(draft, "\n\n", "\n"),
    "line-break-unescaped": lambda draft: _in_calls(draft, r"\\n", "\n"),
    "python-literals": lambda draft: _in_calls(draft, r'(?<!")\b(true|false|null)\b', lambda word: _PYTHON[word[0]]),
    "name-prefixed": lambda draft: _in_calls(draft, rf"(?<!\.)\b(?={re.escape(draft.last_call.name)}\b)", "functions."),
    "call-unopened": lambda draft: _in_calls(draft, rf"^\s*(?:{TAG})\n", ""),
    "call-unclosed": lambda draft: _without_last(draft, draft.call_closer),
    "call-closed-twice": lambda draft: draft._replace(calls=draft.calls + draft.call_closer),
    "key-unclosed": lambda draft: _without_last(draft, _tag_after(draft.last_argument[0], draft)),
    "value-unclosed": _value_unclosed,
}
