"""Grammars, in llguidance's Lark dialect, that hold a chat reply to what its request asks for."""

import json
from typing import Any

from llguidance import LLMatcher, LLTokenizer

from .calls import call_head, call_tail
from .errors import ApiError, invalid, one_line
from .markup import Markup
from .request import ChatRequest, Function

_ANY_OBJECT = {"type": "object"}
_TERMINALS = r"""
TEXT: /(?s:.*)/
GAP: /\n{1,2}/
"""
# Keywords that can allow or demand properties beyond those that a schema lists.
_WIDENING = {"additionalProperties", "patternProperties", "minProperties", "allOf", "anyOf", "oneOf", "$ref"}


def has_fixed_shape(request: ChatRequest) -> bool:
    """Whether the reply can only be reasoning and then calls or JSON."""
    return request.must_call or request.wants_json


def constrains_calls(request: ChatRequest, markup: Markup) -> bool:
    """Whether calls are held to JSON. A model with a format of its own keeps it unless a promise is due."""
    strict = any(tool.function.strict for tool in request.callable_tools)
    return markup.parse_call is None or strict or has_fixed_shape(request)


def matcher_for(
    request: ChatRequest, markup: Markup, tokenizer: LLTokenizer, *, reasoning_open: bool
) -> LLMatcher | None:
    if has_fixed_shape(request):
        rules = _fixed_reply(request, markup, reasoning_open)
    elif request.callable_tools and constrains_calls(request, markup):
        lead = f"lead[lazy]: TEXT {_literal(markup.call_start)}"
        rules = ["start: TEXT | lead calls", lead, *_calls(request, markup)]
    elif request.tool_choice == "none":
        # Calls in the history tempt a model to write one as text.
        stem = _literal(markup.call_start.strip("<>"))
        rules = ["start: PROSE", f'PROSE: TEXT & ~(TEXT ("<" | "</") {stem} TEXT)']
    else:
        return None
    matcher = LLMatcher(tokenizer, LLMatcher.grammar_from_lark("\n".join(rules) + _TERMINALS), log_level=0)
    if matcher.is_error():
        raise _refusal("tools" if request.callable_tools else "response_format", matcher.get_error())
    return matcher


def _fixed_reply(request: ChatRequest, markup: Markup, reasoning_open: bool) -> list[str]:
    rules: list[str] = []
    answers: list[str] = []
    if request.callable_tools:
        rules += _calls(request, markup)
        answers.append(f"{_literal(markup.call_start)} calls")
    if not request.must_call:
        rules.append(f"document: %json {_document_schema(request)}")
        answers.append("document")
    rules.append(f"answer: {' | '.join(answers)}")
    if not markup.think_start:
        return ["start: answer", *rules]
    opening = "thought GAP?" if reasoning_open else f"({_literal(markup.think_start)} thought GAP?)?"
    return [f"start: {opening} answer", f"thought[lazy]: TEXT {_literal(markup.think_end)}", *rules]


def _calls(request: ChatRequest, markup: Markup) -> list[str]:
    """The rule `calls`: all that follows the first opening marker."""
    more = f"(GAP? {_literal(markup.call_start)} call)* GAP?" if request.may_call_several else ""
    rules = [f"calls: call {more}"]
    choices: list[str] = []
    for tool in request.callable_tools:
        index = request.tools.index(tool)
        schema = _arguments_schema(tool.function, f"tools[{index}].function.parameters")
        rules.append(f"arguments_{index}: %json {schema}")
        choices.append(f"{_literal(call_head(tool.function.name))} arguments_{index}")
    return [*rules, f"call: ({' | '.join(choices)}) {_literal(call_tail(markup))}"]


def _arguments_schema(function: Function, param: str) -> str:
    schema: dict[str, Any] = _ANY_OBJECT | (function.parameters or {"properties": {}})
    if schema["type"] != "object":
        raise invalid(param, "the arguments of a function must be an object")
    try:
        return _compilable(_closed(schema), param, strict=bool(function.strict))
    except ApiError:
        if function.strict:
            raise
        # Without `strict` the schema is advice, and one odd tool must not refuse an agent's every request.
        return _compilable(_ANY_OBJECT, param, strict=False)


def _closed(schema: dict[str, Any]) -> dict[str, Any]:
    """Allow only the listed properties, unless the schema speaks of others: small models invent them."""
    match schema:
        case {"properties": dict()} if _WIDENING.isdisjoint(schema):
            return schema | {"additionalProperties": False}
        case _:
            return schema


def _document_schema(request: ChatRequest) -> str:
    wanted = request.response_format
    if wanted and wanted.type == "json_schema" and wanted.json_schema and wanted.json_schema.schema:
        schema, strict = wanted.json_schema.schema, bool(wanted.json_schema.strict)
        return _compilable(schema, "response_format.json_schema.schema", strict=strict)
    return _compilable(_ANY_OBJECT, "response_format", strict=False)


def _compilable(schema: dict[str, Any], param: str, *, strict: bool) -> str:
    # Fixed separators: given free white space, a model can spend its whole limit on it.
    options = {
        "whitespace_flexible": False,
        "item_separator": ", ",
        "key_separator": ": ",
        "lenient": not strict,
        "coerce_one_of": not strict,
    }
    text = json.dumps(schema | {"x-guidance": options})
    if problem := LLMatcher.validate_grammar(LLMatcher.grammar_from_lark(f"start: %json {text}")):
        raise _refusal(param, problem)
    return text


def _refusal(param: str, problem: str) -> ApiError:
    first_line = problem.partition("\n")[0]  # the rest quotes the grammar, which the client never saw
    return invalid(param, f"the schema cannot be enforced: {one_line(first_line)}")


def _literal(text: str) -> str:
    return json.dumps(text)
