"""Writes grammars in llguidance's dialect of Lark."""

import json

from llguidance import LLMatcher

from ...conversation import Schema
from ...errors import ApiError, invalid, one_line
from ..parsing import is_circular

# Without no_forcing, llguidance would demand the tokenizer's own tokens for fixed text, and overrule a model that
# tokenizes it differently.
_PRELUDE = r"""%llguidance {"no_forcing": true}
TEXT: /(?s:.*)/
GAP: /\n{1,2}/
SPACE: /[ \t\r\n]*/
"""


class Lark:
    """Collects a grammar's rules. Its methods define a rule and return the rule's name."""

    def __init__(self) -> None:
        self._names: dict[tuple[str, str], str] = {}
        self._recursive: dict[str, str] = {}

    def rule(self, body: str) -> str:
        return self._define("rule", body)

    def terminal(self, body: str) -> str:
        """Define one lexeme, whose body may use `&` and `~`."""
        return self._define("TERMINAL", body)

    def until(self, marker: str, text: str = "TEXT") -> str:
        """Define a rule for text up to and including the marker's first appearance."""
        return self._define("lazy", f"{text} {literal(marker)}")

    def json(self, schema: Schema) -> str:
        """Define a rule for JSON that fits the schema. Raises ApiError if the schema cannot be enforced."""
        try:
            if is_circular(schema.content):  # llguidance would compile it, and fail in the middle of the reply
                raise unenforceable(schema.param, "a '$ref' leads only to itself")
        except RecursionError:
            raise unenforceable(schema.param, "it is nested too deeply") from None
        # Given free white space, a model can spend its whole limit on it.
        options = {
            "whitespace_flexible": False,
            "item_separator": ", ?",
            "key_separator": ": ?",
            "lenient": not schema.strict,
            "coerce_one_of": not schema.strict,
        }
        body = f"%json {json.dumps(schema.content | {'x-guidance': options})}"
        if problem := LLMatcher.validate_grammar(LLMatcher.grammar_from_lark(f"start: {body}")):
            raise unenforceable(schema.param, problem)
        return self.rule(body)

    def recursive(self, name: str, body: str) -> str:
        """Define a rule under the caller's `name`, so that its body can refer to it."""
        self._recursive[name] = body
        return name

    def source(self, start: str) -> str:
        rules = [f"{name}{'[lazy]' * (kind == 'lazy')}: {body}" for (kind, body), name in self._names.items()]
        rules += [f"{name}: {body}" for name, body in self._recursive.items()]
        return LLMatcher.grammar_from_lark(_PRELUDE + "\n".join([f"start: {start}", *rules]))

    def _define(self, kind: str, body: str) -> str:
        return self._names.setdefault((kind, body), f"{kind}_{len(self._names)}")


def literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False) if text else ""


def one_of(*bodies: str) -> str:
    return f"({' | '.join(bodies)})"


def unenforceable(param: str, problem: str) -> ApiError:
    first_line = problem.partition("\n")[0]  # the rest quotes the grammar, which the client never saw
    return invalid(param, f"the schema cannot be enforced: {one_line(first_line)}")
