"""What a request asked for, in the same terms for every dialect."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from typing import Any, Literal, NamedTuple

from .jsontext import Json, as_object, as_text, encode, is_array, is_count, is_object

_QUOTABLE = 2**16  # So many characters at each end of a conversation are searched for what a reply may be quoting.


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
        """Whether anyone but the model has lately written `marker` in the request. A reply may then well repeat it."""
        if marker not in self._quoted:
            self._quoted[marker] = any(marker.strip() in text for key in self.body for text in self._texts_under(key))
        return self._quoted[marker]

    def digest(self, more: bytes) -> bytes:
        """A hash of `more` and of what tells this turn of a conversation from the others."""
        return sha256(self._fingerprint + more).digest()

    def forget(self, keys: Iterable[str], may_be_quoted: Callable[[str], bool]) -> None:
        """Empty the conversation under `keys` in place, except for turns that declare tools.

        `digest` gives what it did before, and so does `quotes` for any marker that `may_be_quoted` looks for.
        """
        self.digest(b"")
        for key in filter(self.body.get, keys):
            self._texts[key] = list(filter(may_be_quoted, self._texts_under(key)))
            if is_array(turns := self.body[key]):
                turns[:] = [turn for turn in turns if "tools" in as_object(turn)]
            else:
                self.body[key] = ""

    def _texts_under(self, key: str) -> list[str]:
        if key not in self._texts:
            value = self.body[key]
            self._texts[key] = _both_ends(value if is_array(value) else [value])
        return self._texts[key]

    @cached_property
    def _quoted(self) -> dict[str, bool]:
        return {}

    @cached_property
    def _texts(self) -> dict[str, list[str]]:
        return {}

    @cached_property
    def _fingerprint(self) -> bytes:
        ends = [[len(value), value[-1:]] if is_array(value) else value for value in self.body.values()]
        return sha256(encode(ends)).digest()


def _both_ends(turns: list[Any]) -> list[str]:
    """The texts with which a conversation begins and ends, apart from the model's own."""
    found: list[str] = []
    for step in (1, -1):
        room = _QUOTABLE
        for text in (text for turn in turns[::step] if not _is_a_reply(as_object(turn)) for text in _texts_in(turn)):
            found.append(text[:room] if step == 1 else text[-room:])
            if (room := room - len(text)) <= 0:
                break
        else:
            break
    return found


def _texts_in(value: object) -> Iterator[str]:
    pending: list[Any] = [value]
    for one in pending:
        if type(one) is str:
            yield one
        elif is_object(one):
            pending += one.values()
        elif is_array(one):
            pending += one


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
