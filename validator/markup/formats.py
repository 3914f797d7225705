"""All known markup formats: those of the model families, plus those in specs/markup.yaml."""

import re
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

from ... import specs
from ..protocol import Json
from .patterns import Pattern

_JSON_CALL = re.compile(r'\{"name": "\$name", "\w+": \$arguments\}')
_LOOKAHEAD = 12  # Enough to tell most openers apart.


class Section(NamedTuple):
    open: Pattern
    close: Pattern


class Parameter:
    """How a tagged argument is written."""

    def __init__(self, source: str) -> None:
        head, _, tail = source.partition("$value")
        self.head, self.tail = Pattern(head), Pattern(tail)
        self.is_on_own_lines = head.endswith("\n")
        self.tags = re.compile(f"({re.escape(self.tail.opener)})|{re.escape(self.head.opener)}")


class CallForm:
    """One syntax for a tool call. Unless `is_marked`, it has no token of its own and could be ordinary text."""

    def __init__(self, entry: Json) -> None:
        head, _, tail = entry["call"].partition("$arguments")
        self.head, self.tail = Pattern(head), Pattern(tail)
        self.parameter = Parameter(entry["parameter"]) if "parameter" in entry else None
        self.is_nested: bool = entry.get("nested", False)
        self.quote: str | None = entry.get("quote", "") if entry.get("arguments") == "bare-keys" else None
        self.id: str = entry.get("id", "")
        self.is_marked: bool = entry.get("marked", True)
        self.has_cdata: bool = entry.get("cdata", False)
        self.needs_section = bool(entry.get("open"))


class ReasoningForm(NamedTuple):
    open: str
    close: tuple[str, ...]
    opened_by_prompt: bool = False
    marked: bool = True


class Candidates(NamedTuple):
    """The formats that can match at one place in a text."""

    marked: tuple[CallForm, ...]
    unmarked: tuple[CallForm, ...]
    sections: tuple[Section, ...]
    fences: tuple[Section, ...]
    framing: tuple[Pattern, ...]
    headers: tuple[Pattern, ...]


@dataclass(frozen=True)
class Formats:
    sections: tuple[Section, ...]
    fences: tuple[Section, ...]
    calls: tuple[CallForm, ...]
    reasoning: tuple[ReasoningForm, ...]
    framing: tuple[Pattern, ...]
    headers: tuple[Pattern, ...]
    ends: tuple[str, ...]
    section_closers: tuple[str, ...]
    late_closers: tuple[str, ...]
    """The markers that close reasoning whose opening marker was in the prompt."""

    @cached_property
    def first_characters(self) -> frozenset[str]:
        """The characters that can start a call, except for a call that starts with its tool's name."""
        patterns = (*(form.head for form in self.calls), *(one.open for one in (*self.sections, *self.fences)))
        return frozenset("{[").union(pattern.opener[:1] for pattern in patterns)

    @property
    def tokens(self) -> list[str]:
        parameters = [form.parameter for form in self.calls if form.parameter]
        patterns = [
            *(pattern for section in (*self.sections, *self.fences) for pattern in section),
            *(pattern for form in (*self.calls, *parameters) for pattern in (form.head, form.tail)),
            *self.framing,
            *self.headers,
        ]
        quotes = filter(None, (form.quote for form in self.calls))
        around_reasoning = (token for form in self.reasoning for token in (form.open, *form.close))
        return sorted({*(token for one in patterns for token in one.literals), *quotes, *around_reasoning, *self.ends})


def candidates(text: str, at: int) -> Candidates:
    """The formats whose opener agrees with the text from `at` on, as far as that goes."""
    return _candidates(text[at : at + _LOOKAHEAD])


@lru_cache(maxsize=256)  # Held text is read again as each piece comes.
def _candidates(ahead: str) -> Candidates:
    def agrees(pattern: Pattern) -> bool:
        return ahead.startswith(pattern.opener) or pattern.opener.startswith(ahead)

    known = formats()
    return Candidates(
        marked=tuple(form for form in known.calls if form.is_marked and agrees(form.head)),
        unmarked=tuple(form for form in known.calls if not form.is_marked and agrees(form.head)),
        sections=tuple(section for section in known.sections if agrees(section.open)),
        fences=tuple(fence for fence in known.fences if agrees(fence.open)),
        framing=tuple(filter(agrees, known.framing)),
        headers=tuple(filter(agrees, known.headers)),
    )


@cache
def formats() -> Formats:
    known: Json = specs.load("markup.yaml")
    sections, calls = [tuple(pair) for pair in known["sections"]], list(known["calls"])
    reasoning = [ReasoningForm(**entry | {"close": tuple(entry["close"])}) for entry in known["reasoning"]]
    framing, ends = list(known["framing"]), list(known["ends"])
    for family in specs.families().values():
        form = family.calls
        sections.append((form.open, form.close))
        if len(around := _JSON_CALL.split(form.call)) == 2:
            sections.append(tuple(around))
        else:
            calls.append({key: value for key, value in vars(form).items() if value})
        if thought := family.reasoning:
            reasoning.append(ReasoningForm(thought.open.strip(), (thought.close.strip(),), thought.opened_by_prompt))
        framing += (markup for markup in vars(family.text).values() if isinstance(markup, str) and markup.strip())
        ends += family.ends
    pairs = dict.fromkeys((opener.strip(), closer.strip()) for opener, closer in sections if opener)
    late_closers = (closer for form in reasoning if form.opened_by_prompt for closer in form.close)
    return Formats(
        sections=tuple(Section(Pattern(opener), Pattern(closer)) for opener, closer in pairs),
        fences=tuple(Section(Pattern(opener), Pattern(closer)) for opener, closer in known["fences"]),
        calls=tuple(map(CallForm, calls)),
        reasoning=tuple(dict.fromkeys(reasoning)),
        framing=tuple(map(Pattern, dict.fromkeys(framing))),
        headers=tuple(map(Pattern, known["headers"])),
        ends=tuple(dict.fromkeys(ends)),
        section_closers=tuple(dict.fromkeys(closer for _, closer in pairs if closer and "$" not in closer)),
        late_closers=tuple(dict.fromkeys(late_closers)),
    )
