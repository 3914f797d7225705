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
    """The parameters for a request that is to be written. A spec's `features` are those that its dialect has."""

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
    """The reply's text is to be JSON. `schema` is set only where the request made it binding."""

    schema: Json | None = None
    loose_schema: Json | None = None
    """One that the request gives and does not make binding."""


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
    """The strict tools whose schemas the server has not been told to keep to, because of an edit."""
    lists_all_tools: bool = False
    tool_choice: Literal["auto", "none", "required", "named"] = "auto"
    allowed_tools: frozenset[str] | None = None
    parallel_calls: bool = True
    enforces_one_call: bool = False
    """The server has not been told to keep to one call, because of an edit."""
    legacy_functions: bool | None = None
    stop: tuple[str, ...] = ()
    logprobs: bool = False
    is_warm_up: bool = False
    """It only fills the server's cache, so its reply is empty."""
    json_format: JsonFormat | None = None
    reasoning: bool | None = None
    """Whether it says anything of reasoning, in a dialect that has none unless asked."""
    first_answer: str = ""
    """The text of the model's first turn in the conversation."""
    conversation: Callable[[], Conversation] = lambda: Conversation([])
    """A function, so that a long conversation can be let go of, and read again if a check needs it."""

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
        """Whether anyone but the model has written `marker` in the request. A reply may then well repeat it."""
        return marker.strip() in self._others_words

    def digest(self, more: bytes) -> bytes:
        """A hash of `more` and of what tells this turn of a conversation from the others."""
        return sha256(self._fingerprint + more).digest()

    @property
    def words(self) -> int:
        """How many words the model must read. In scripts that have no spaces, three characters count as one."""
        return sum(len(text.split()) + sum(map(len, _UNSPACED.findall(text))) // 3 for text in self._texts_to_read())

    @cached_property
    def most_words(self) -> int:
        """No fewer than `words`, and far quicker to count."""
        texts = self._texts_to_read()
        return sum(1 + text.count(" ") + text.count("\n") + (0 if text.isascii() else len(text) // 3) for text in texts)

    def _texts_to_read(self) -> list[str]:
        """None at all if the request lets the server shorten it. Templates leave out old reasoning."""
        conversation = self.conversation()
        turns = [conversation.instructions, *conversation.turns] if conversation.instructions else conversation.turns
        parts = [part for turn in turns for part in turn.parts]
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
    """Claude Code always sends an edit that clears thinking, and thinking is not counted."""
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
