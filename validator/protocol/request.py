"""What a request asked for, in the same terms for every dialect."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import sha256
from typing import Any, Literal, NamedTuple

from .jsontext import Json, as_object, as_text, encode, is_array, is_count


class Tool(NamedTuple):
    parameters: Json
    strict: bool = False
    kind: Literal["function", "freeform", "built-in"] = "function"


@dataclass(frozen=True)
class JsonFormat:
    """The reply's text is to be JSON. `schema` is set only where the request made it binding."""

    schema: Json | None = None


@dataclass(frozen=True)
class ParsedRequest:
    """None stands for "not known", as when a stream is checked without its request: rules then stay quiet."""

    body: Json = field(default_factory=dict[str, object])
    stream: bool | None = None
    choices: int | None = None
    limit: int | None = None
    limit_binds_usage: bool = True
    usage: bool | None = None
    running_usage: bool = False
    listed_tools: Mapping[str, Tool] = field(default_factory=dict[str, Tool])
    lists_all_tools: bool = False
    tool_choice: Literal["auto", "none", "required", "named"] = "auto"
    allowed_tools: frozenset[str] | None = None
    parallel_calls: bool = True
    legacy_functions: bool | None = None
    stop: tuple[str, ...] = ()
    logprobs: bool = False
    is_warm_up: bool = False
    """It only fills the server's cache, so its reply is empty."""
    json_format: JsonFormat | None = None

    @property
    def model(self) -> str:
        return as_text(self.body.get("model"))

    @property
    def tools(self) -> Mapping[str, Tool] | None:
        return self.listed_tools if self.lists_all_tools else None

    @property
    def forces_call(self) -> bool:
        return self.tool_choice in ("required", "named")

    def requires_arguments(self, name: str) -> bool:
        return self.tools is not None and name in self.tools and bool(self.tools[name].parameters.get("required"))

    def quotes(self, marker: str) -> bool:
        """Whether anyone but the model has written `marker` in the request. A reply may then well repeat it."""
        if marker not in self._quoted:
            self._quoted[marker] = encode(marker.strip())[1:-1] in self._without_replies
        return self._quoted[marker]

    @cached_property
    def _quoted(self) -> dict[str, bool]:
        return {}

    @cached_property
    def _without_replies(self) -> bytes:
        def by_others(value: object) -> object:
            return [turn for turn in value if not _is_a_reply(as_object(turn))] if is_array(value) else value

        return encode(list(map(by_others, self.body.values())))

    def digest(self, more: bytes) -> bytes:
        """A hash of `more` and of what tells this turn of a conversation from the others."""
        return sha256(self._fingerprint + more).digest()

    @cached_property
    def _fingerprint(self) -> bytes:
        ends = [[len(value), value[-1:]] if is_array(value) else value for value in self.body.values()]
        return sha256(encode(ends)).digest()

    def without_conversation(self, keys: Iterable[str], may_be_quoted: Callable[[str], bool]) -> "ParsedRequest":
        """The same, but under `keys` it has only the turns that declare tools or that `quotes` may be asked about."""

        def is_needed(turn: object) -> bool:
            fields = as_object(turn)
            return "tools" in fields or (not _is_a_reply(fields) and _any_text(turn, may_be_quoted))

        turns = {key: value if is_array(value := self.body[key]) else [value] for key in keys if key in self.body}
        smaller = replace(self, body=self.body | {key: list(filter(is_needed, turns[key])) for key in turns})
        vars(smaller)["_fingerprint"] = self._fingerprint
        return smaller


def _any_text(value: object, test: Callable[[str], bool]) -> bool:
    pending: list[Any] = [value]
    for one in pending:
        if type(one) is str:
            if test(one):
                return True
        elif is_object(one):
            pending += one.values()
        elif is_array(one):
            pending += one
    return False


def _is_a_reply(turn: Json) -> bool:
    return turn.get("role") == "assistant" or turn.get("type") in ("reasoning", "function_call")


def token_limit(body: Json, *keys: str) -> int | None:
    return next((body[key] for key in keys if is_count(body.get(key)) and body[key]), None)


def stop_strings(value: object) -> tuple[str, ...]:
    return tuple(filter(None, map(as_text, value if is_array(value) else [value])))


def json_format(kind: object, declaration: Json) -> JsonFormat | None:
    if kind == "json_schema" and declaration.get("strict") is True:
        return JsonFormat(as_object(declaration.get("schema")))
    return JsonFormat() if kind in ("json_object", "json_schema") else None
