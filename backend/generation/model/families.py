"""Finds a model's markup: from the family in specs/families that its template matches, or else from mlx-lm."""

# pyright: reportMissingTypeStubs=false, reportUnknownMemberType=false

from collections.abc import Container
from dataclasses import replace
from typing import Any

from mlx_lm.tool_parsers import json_tools

from ....specs import Family, families
from .markup import BUILT_IN_CALLS, CallFormat, Markup
from .template import Template


def known_families() -> list[Family]:
    """The families that the grammars support: an argument's markup has only one `$key` and one `$value`."""
    return [family for family in families().values() if family.calls.parameter.count("$") in (0, 2)]


def _tokens_in(family: Family, text: str) -> list[str]:
    return family.split_at_markers(text)[1::2]


def _is_written_by(family: Family, template: Template, vocabulary: Container[str]) -> bool:
    """Whether the template writes calls in this family's format. White space is ignored, as it varies by version."""
    form = _markup_of(family).calls
    if channel := family.text.open:  # A call's header has several spellings, so match the answer's.
        return f"{channel}Answer." in template.sample()
    if not form.opener and not all(token in vocabulary for token in family.special):
        return False  # Bare JSON alone is too common to identify a family.
    arguments = {
        "json": '{"key": "value"}',
        "tagged": form.parameter.replace("$key", "key").replace("$value", "value"),
        "bare-keys": f"{{key:{form.quote}value{form.quote}}}",
    }
    sample = template.sample(form.call_id("", "probe", 0))
    return "".join(form.write("probe", arguments[form.arguments]).split()) in "".join(sample.split())


def _markup_of(family: Family) -> Markup:
    calls, text, reasoning = family.calls, family.text, family.reasoning
    before, _, after = calls.call_parts
    # In a format with channels, a call's first token also begins reasoning and text, so use the whole header.
    opener = before if text.open else "".join(_tokens_in(family, calls.open + before)[:1])
    closer = "".join(_tokens_in(family, after + calls.close)[-1:])
    return Markup(
        family=family.name,
        tokens=frozenset(family.markers),
        think_start=reasoning.open.strip() if reasoning else "",
        think_end=reasoning.close.strip() if reasoning else "",
        text_start=text.open,
        preamble=(text.open_before_calls, text.close_before_calls) if text.open else (),
        calls=CallFormat(**vars(calls), opener=opener, closer=closer),
        template_writes_calls=True,
    )


def find_markup(tokenizer: Any, template: Template | None) -> Markup:
    vocabulary = tokenizer.get_vocab()
    fitting = [family for family in known_families() if template and _is_written_by(family, template, vocabulary)]
    for family in fitting:
        if family.reasoning and all(token in vocabulary for token in _tokens_in(family, family.reasoning.open)):
            return _markup_of(family)
    # Of families with the same calls, take the one without reasoning. The model may still reason in a way of its own.
    markup = _markup_of(min(fitting, key=lambda one: bool(one.reasoning))) if fitting else _from_mlx_lm(tokenizer)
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
