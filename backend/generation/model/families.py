"""Finds a model's markup: that of the family in specs/families whose calls its template writes, or else mlx-lm's."""

# pyright: reportMissingTypeStubs=false, reportUnknownMemberType=false

import re
from collections.abc import Container
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import msgspec
from mlx_lm.tool_parsers import json_tools

from .... import specs
from .markup import BUILT_IN_CALLS, CallFormat, Markup
from .template import Template


@dataclass(frozen=True)
class _Family:
    name: str
    special: tuple[str, ...]
    markers: tuple[str, ...]
    calls: CallFormat
    reasoning: dict[str, Any] = field(default_factory=dict[str, Any])
    text: dict[str, str] = field(default_factory=dict[str, str])

    def tokens_in(self, text: str) -> list[str]:
        return re.findall("|".join(map(re.escape, (*self.special, *self.markers))), text)

    def is_written_by(self, template: Template, vocabulary: Container[str]) -> bool:
        """White space is left out, since it differs between the generations of a family."""
        form = self.calls
        if channel := self.text.get("open"):  # A call's header has several spellings, and the answer's has one.
            return f"{channel}Answer." in template.sample()
        if not self.tokens_in(form.call + form.open) and not all(token in vocabulary for token in self.special):
            return False  # Bare JSON is too common to go by alone.
        arguments = {
            "json": '{"key": "value"}',
            "tagged": form.parameter.replace("$key", "key").replace("$value", "value"),
            "bare-keys": f"{{key:{form.quote}value{form.quote}}}",
        }
        sample = template.sample(form.call_id("", "probe", 0))
        return "".join(form.write("probe", arguments[form.arguments]).split()) in "".join(sample.split())

    def can_reason(self, vocabulary: Container[str]) -> bool:
        return bool(self.reasoning) and all(token in vocabulary for token in self.tokens_in(self.reasoning["open"]))

    def markup(self) -> Markup:
        before, _, after = self.calls.call_parts
        channel = self.text.get("open", "")
        # On channels, a call's first token also begins reasoning and text.
        opener = before if channel else "".join(self.tokens_in(self.calls.open + before)[:1])
        closer = "".join(self.tokens_in(after + self.calls.close)[-1:])
        return Markup(
            family=self.name,
            tokens=frozenset(self.markers),
            think_start=self.reasoning.get("open", "").strip(),
            think_end=self.reasoning.get("close", "").strip(),
            text_start=channel,
            preamble=(self.text["open_before_calls"], self.text["close_before_calls"]) if channel else (),
            calls=replace(self.calls, opener=opener, closer=closer),
            template_writes_calls=True,
        )


@cache
def _families() -> list[_Family]:
    names = sorted(path.stem for path in (specs.ROOT / "families").glob("*.yaml"))
    return [msgspec.convert({"name": name, **specs.load(f"families/{name}.yaml")}, _Family) for name in names]


def find_markup(tokenizer: Any, template: Template | None) -> Markup:
    vocabulary = tokenizer.get_vocab()
    fitting = [family for family in _families() if template and family.is_written_by(template, vocabulary)]
    if reasoning := [family for family in fitting if family.can_reason(vocabulary)]:
        return reasoning[0].markup()
    # Of families with the same calls, take the one without reasoning. The model may still reason in a way of its own.
    markup = min(fitting, key=lambda family: bool(family.reasoning)).markup() if fitting else _from_mlx_lm(tokenizer)
    markup = replace(markup, think_start=tokenizer.think_start or "", think_end=tokenizer.think_end or "")
    return replace(markup, tokens=markup.tokens | markup.markers | {markup.calls.opener, markup.calls.closer})


def _from_mlx_lm(tokenizer: Any) -> Markup:
    others = {state: dict(edges) for state, edges in tokenizer.response_transitions.items()}
    others.setdefault("normal", {}).update(dict.fromkeys(tokenizer.structural_markers, "normal"))
    native: bool = tokenizer.has_tool_calling
    return Markup(
        calls=CallFormat.json_between(tokenizer.tool_call_start, tokenizer.tool_call_end) if native else BUILT_IN_CALLS,
        template_writes_calls=native,
        parse_call=None if tokenizer.tool_parser is json_tools.parse_tool_call else tokenizer.tool_parser,
        initial_state=tokenizer.response_initial_state,
        other_transitions=others,
    )
