"""The grammar that enforces a model's format, and the request's constraints, on a reply.

The parser relies on it: wherever the parser takes a marker for the start of a call, the grammar does too.
"""

from dataclasses import replace

from llguidance import LLMatcher

from ...conversation import Conversation, Tool
from ..model import CallFormat, Markup, Model, Vocabulary
from .arguments import arguments_rule, can_enforce, tags
from .lark import Lark, literal, one_of, unenforceable


def markup_for(conversation: Conversation, markup: Markup) -> Markup:
    """The markup for this request: the model's own, with JSON calls if its format cannot meet the constraints."""
    form, tools = markup.calls, conversation.callable_tools
    strict = [tool.parameters for tool in tools if tool.parameters.strict]
    if tools and not form.opener and conversation.answer and not conversation.must_call:
        # A call in bare JSON could not be told from the answer.
        return replace(markup, calls=Markup.calls, template_writes_calls=False)
    if markup.parse_call and (strict or conversation.has_fixed_shape):
        return replace(markup, parse_call=None)
    if form.arguments != "json" and not all(can_enforce(form, schema) for schema in strict):
        return replace(markup, calls=CallFormat.json_between(form.opener, form.closer))
    return markup


def matcher_for(conversation: Conversation, markup: Markup, model: Model, *, reasoning_open: bool) -> LLMatcher | None:
    """Compile the grammar for a request. None if the model may write anything."""
    grammar = _Grammar(conversation, markup, model.vocabulary, reasoning_open)
    may_call = bool(conversation.callable_tools) and not markup.parse_call
    is_ordered = markup.text_start or (may_call and not markup.calls.opener)
    if is_ordered or conversation.has_fixed_shape or conversation.choice.mode == "none":
        start = grammar.ordered_reply()
    elif may_call:
        start = grammar.free_reply()
    else:
        return None
    matcher = LLMatcher(model.grammar_tokenizer, grammar.lark.source(start), log_level=0)
    if matcher.is_error():
        raise unenforceable(conversation.answer.param if conversation.answer else "tools", matcher.get_error())
    return matcher


class _Grammar:
    def __init__(
        self, conversation: Conversation, markup: Markup, vocabulary: Vocabulary, reasoning_open: bool
    ) -> None:
        self.lark = Lark()
        self._conversation = conversation
        self._markup = markup
        self._vocabulary = vocabulary
        self._form = markup.calls
        self._reasoning_open = reasoning_open
        self._several = conversation.choice.parallel and markup.calls.parallel

    def free_reply(self) -> str:
        """The grammar for reasoning, text and calls, in any order that the model's format allows."""
        lark, markup, form = self.lark, self._markup, self._form
        thought = lark.until(markup.think_end) if markup.think_start else ""
        repeated = [f"{lark.until(markup.think_start)} {thought}"] if thought else []
        if self._several and form.text_after:
            repeated.append(f"{lark.until(form.opener)} {self._run()}")
            last = "TEXT?"
        else:
            last = one_of("TEXT", f"{lark.until(form.opener)} {self._calls()}") + "?"
        return f"{thought if self._reasoning_open else ''} {f'{one_of(*repeated)}*' if repeated else ''} {last}"

    def ordered_reply(self) -> str:
        """The grammar for reasoning, followed by either calls or the answer."""
        lark, markup, conversation = self.lark, self._markup, self._conversation
        is_fixed = conversation.has_fixed_shape
        endings = [f"{literal(self._form.opener)} {self._calls()}"] if conversation.callable_tools else []
        if not conversation.must_call:
            answer = lark.json(conversation.answer) if conversation.answer else self._prose()
            endings.append(f"{literal(markup.text_start)} {answer}")
        ending = one_of(*endings)
        if markup.preamble and not is_fixed:
            opening, closing = markup.preamble
            ending = f"({literal(opening)} {lark.until(closing, self._without(self._form.opener))})? {ending}"
        if not markup.think_start:
            return ending
        thought = lark.until(markup.think_end) + ("" if markup.text_start else " GAP?")
        if self._reasoning_open:
            return f"{thought} {ending}"
        is_bare = is_fixed or markup.text_start
        opening = literal(markup.think_start) if is_bare else lark.until(markup.think_start, "SPACE")
        return f"({opening} {thought})? {ending}"

    def _prose(self) -> str:
        """The grammar for a plain answer, which is neither reasoning nor a call."""
        markup, form, conversation = self._markup, self._form, self._conversation
        starts = [markup.think_start] if markup.think_start else []
        if not form.opener:
            starts += markup.call_openers([tool.name for tool in conversation.tools])
        # Calls in the history tempt a model to write one as text, if need be with half a marker.
        terms = [self._without(form.opener.rstrip(">"), form.closer.rstrip(">"))]
        must_speak = conversation.choice.mode == "none"
        if must_speak:  # A model that may not call might otherwise say nothing, or only hidden markup.
            controls = sorted(self._vocabulary.controls_in(markup.markers))
            starts += filter(None, [markup.think_end, *(self._vocabulary.piece(token).decode() for token in controls)])
            terms.append("~SPACE")
        if starts:
            terms.append(f"~(SPACE {one_of(*map(literal, starts))} TEXT)")
        return self.lark.terminal(" & ".join(terms)) + ("" if must_speak else "?")

    def _without(self, *markers: str) -> str:
        return self.lark.terminal(" & ".join(["TEXT", *(f"~(TEXT {literal(one)} TEXT)" for one in markers if one)]))

    def _calls(self) -> str:
        """The grammar for all that follows the first opening marker, in a reply that ends with its calls."""
        run = self._run()
        if self._several and not self._form.close:
            return f"{run} (GAP? {literal(self._form.opener)} {run})* GAP?"
        return run

    def _run(self) -> str:
        """The grammar after an opening marker: one call, or the rest of the section if calls are grouped in one."""
        call = self.lark.rule(one_of(*map(self._call, self._conversation.callable_tools)))
        if not self._form.close:
            return call
        return f"{call}{'+' if self._several else ''} {self._fixed_text(self._form.close)}"

    def _call(self, tool: Tool) -> str:
        form, schema = self._form, tool.parameters
        before, between, after = form.call_parts
        head = before.removeprefix(form.opener) + tool.name + between
        # A schema also fixes the order of the properties, which only hinders a model that knows its tools.
        # But small models write Hermes's format, and need the help.
        to_schema = schema.strict or self._conversation.must_call or form.call == Markup.calls.call
        arguments = arguments_rule(self.lark, form, schema, to_schema=to_schema)
        if form.arguments == "tagged":
            head, after = head.rstrip(), after.rstrip()
        opening = " /[0-9]{1,4}/ ".join(map(self._fixed_text, head.split("$index")))
        if not (form.opener or self._conversation.has_fixed_shape):
            opening = self.lark.terminal(f"SPACE {opening}")  # One lexeme, like the prose that it competes with.
        return f"{opening} {arguments} {self._fixed_text(after)}"

    def _fixed_text(self, text: str) -> str:
        return tags(text) if self._form.arguments == "tagged" else literal(text)
