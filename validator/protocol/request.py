"""What a request asked for, in the same terms for every dialect."""

import re
from collections.abc import Callable, Container, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from typing import Any, Literal

from .conversation import Conversation, Tool
from .jsontext import Json, as_object, as_text, encode, is_array, is_count, is_object, objects_in

_SHORTENING = ("context_management", "compaction", "truncation", "truncate_prompt_tokens", "transforms")
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]+")  # Thai, Japanese and Chinese


@dataclass(frozen=True, kw_only=True)
class Options:
    """The parameters of a request that wirelint builds. A spec's `features` lists those that its dialect supports."""

    temperature: float = 0
    stop: tuple[str, ...] = ()
    n: int | None = None
    logprobs: int | None = None
    omit_usage: bool = False
    tool_choice: str | None = None
    """`auto`, `none`, `required` or the name of a tool."""
    parallel_calls: bool | None = None
    json: Json | bool = False
    """Whether the text is to be JSON, or the schema that it is to fit."""
    reasoning: bool = False

    @property
    def named_tool(self) -> str | None:
        return None if self.tool_choice in ("auto", "none", "required") else self.tool_choice


@dataclass(frozen=True)
class JsonFormat:
    """A request's demand for JSON output. `schema` is set only if the request made it strict."""

    schema: Json | None = None
    loose_schema: Json | None = None
    """A schema that the request gives without making it strict."""


@dataclass
class ParsedRequest:
    """A request as the checks see it. None stands for "not known", and rules then stay quiet."""

    body: Json = field(default_factory=dict[str, object])
    stream: bool | None = None
    choices: int | None = None
    limit: int | None = None
    limit_binds_usage: bool = True
    usage: bool | None = None
    running_usage: bool = False
    listed_tools: Mapping[str, Tool] = field(default_factory=dict[str, Tool])
    other_tools: tuple[Tool, ...] = ()
    """Namespaces, and the tools that the conversation's own entries declare."""
    unenforced: frozenset[str] = frozenset()
    """Strict tools whose schemas the server no longer enforces, because wirelint edited the request."""
    lists_all_tools: bool = False
    tool_choice: Literal["auto", "none", "required", "named"] = "auto"
    allowed_tools: frozenset[str] | None = None
    parallel_calls: bool = True
    enforces_one_call: bool = False
    """wirelint must enforce the limit of one call, because its edit removed that limit from the request."""
    legacy_functions: bool | None = None
    stop: tuple[str, ...] = ()
    logprobs: bool = False
    is_warm_up: bool = False
    """The request only warms the server's cache, so its reply is empty."""
    json_format: JsonFormat | None = None
    reasoning: bool | None = None
    """Whether the request mentions reasoning. Set only in dialects where reasoning is off by default."""
    first_answer: str = ""
    """The text of the model's first turn in the conversation."""
    conversation: Callable[[], Conversation] = lambda: Conversation([])
    """A function, so that a long conversation can be freed, and parsed again if a check needs it."""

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
        return self.tools is not None and name in self.tools and bool(self.tools[name].schema.get("required"))

    def quotes(self, marker: str) -> bool:
        """Whether `marker` occurs in the request outside the assistant's turns, so that a reply may be quoting it."""
        return marker.strip() in self._others_words

    def digest(self, more: bytes) -> bytes:
        """A hash of `more` and of a fingerprint that differs for each turn of a conversation."""
        return sha256(self._fingerprint + more).digest()

    @property
    def words(self) -> int:
        """The number of words in the prompt. In writing systems without spaces, three characters count as a word."""
        return sum(len(text.split()) + sum(map(len, _UNSPACED.findall(text))) // 3 for text in self._texts_to_read())

    @cached_property
    def most_words(self) -> int:
        """An upper bound on `words` that is much faster to compute."""
        texts = self._texts_to_read()
        return sum(1 + text.count(" ") + text.count("\n") + (0 if text.isascii() else len(text) // 3) for text in texts)

    def _texts_to_read(self) -> list[str]:
        """The prompt's texts, less old reasoning, which templates omit. Empty if the server may shorten the prompt."""
        conversation = self.conversation()
        parts = [part for turn in conversation.all_turns for part in turn.parts]
        if any(_shortens(self.body.get(key)) for key in _SHORTENING) or any(
            part.name == "compaction" for part in parts
        ):
            return []
        tools = conversation.tools if self.tool_choice != "none" else ()
        described = [tool.description or "" for tool in tools if not as_object(tool.source).get("defer_loading")]
        return described + [part.all_text for part in parts if part.kind != "reasoning"]

    @cached_property
    def _others_words(self) -> str:
        conversation = self.conversation()
        own = {id(turn.source) for turn in conversation.turns if turn.role == "assistant"}
        return "\0".join(texts_in(conversation.source, own))

    @cached_property
    def _fingerprint(self) -> bytes:
        values = self.conversation().source.values()
        return sha256(encode([[len(value), value[-1:]] if is_array(value) else value for value in values])).digest()


def _shortens(setting: object) -> bool:
    """Whether a setting lets the server shorten the prompt.

    Clearing thinking, which Claude Code always asks for, does not count, since thinking is not counted either.
    """
    if edits := objects_in(as_object(setting).get("edits")):
        return not all(as_text(edit.get("type")).startswith("clear_thinking") for edit in edits)
    return setting not in (None, [], "disabled")


def texts_in(value: object, skipped: Container[int] = ()) -> Iterator[str]:
    """Every string in `value`, except in the objects whose ids are `skipped`."""
    pending: list[Any] = [value]
    for one in pending:
        if type(one) is str:
            yield one
        elif is_object(one) and id(one) not in skipped:
            pending += one.values()
        elif is_array(one):
            pending += one


def token_limit(body: Json, *keys: str) -> int | None:
    return next((body[key] for key in keys if is_count(body.get(key)) and body[key]), None)


def stop_strings(value: object) -> tuple[str, ...]:
    return tuple(filter(None, map(as_text, value if is_array(value) else [value])))


def json_format(kind: object, declaration: Json) -> JsonFormat | None:
    if kind == "json_schema" and declaration.get("strict") is True:
        return JsonFormat(as_object(declaration.get("schema")))
    return JsonFormat(None, as_object(declaration.get("schema"))) if kind in ("json_object", "json_schema") else None
