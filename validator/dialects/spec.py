"""`Spec`, the stateless description of a dialect. The rest of the project knows a dialect only through it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol

from ..protocol import (
    Conversation,
    Failure,
    Json,
    Kind,
    Options,
    ParsedRequest,
    Part,
    Path,
    Reply,
    Tie,
    Tool,
    Turn,
    as_object,
    as_text,
    is_array,
    is_object,
    objects_in,
    text_of,
)
from .bridge import Bridge
from .content import read_content, with_content, write_content
from .writing import Draft

_KEYS_WITH_EFFECTS = (
    "background", "conversation", "thread", "container", "mcp_servers", "web_search_options", "search_parameters",
    "data_sources", "plugins",
)  # fmt: skip
_RUN_BY_THE_CLIENT = ("apply_patch", "local_shell", "computer", "bash_", "text_editor_", "memory_")
"""Type prefixes of the built-in tools that the client runs. Any other may be run by the server."""


class EventSummary(NamedTuple):
    """What an event says, in a few words."""

    kind: Literal["start", "text", "reasoning", "call", "finish", "usage", "error", "done", "other"]
    text: str


class PlainTools(Protocol):
    """Rewrites one request's tools as plain functions, and converts their calls in the reply back."""

    def plain(self, body: Json) -> Json: ...

    def restore_body(self, response: Json) -> Json: ...

    def restore_event(self, event: Json) -> list[Json]: ...


@dataclass(frozen=True, kw_only=True)
class Spec:
    """A dialect's route, what it can express, and its readers and writers. A field with no default must be given."""

    name: str
    path: str
    """Where requests go, under the base URL."""
    route: str
    """A regex for the end of the request path, since gateways add prefixes."""
    claims: Callable[[str, Json], bool] = lambda _path, _body: True
    """Whether a request on its route is in the dialect, given the path and the body."""
    key_header: str = "Authorization"
    required_headers: Mapping[str, str] = field(default_factory=dict[str, str])

    # What it can express.
    features: frozenset[str]
    """The `Options` fields that it supports, plus `tools`, and `limit_key` if its token limit has two names."""
    parts: frozenset[Kind]
    """The kinds of part that its replies can contain."""
    shows_reasoning_if_asked: bool = False
    """Reasoning is part of the protocol, so a reply must include it if the client asked for it, and only then."""
    body_holds_cut_arguments: bool = True
    repeats_output: bool = False
    """Whether a stream sends each piece of output again as a whole."""

    # Its field names and values.
    input_key: str
    """The request's key for the turns."""
    instructions_key: str | None = None
    """The request's key for a system prompt that is given outside the turns."""
    takes_instructions_in_parts: bool = False
    continues_last_answer: bool = False
    """Whether a final assistant message is a prefill, which the model continues."""
    tool_keys: tuple[str, ...] = ("tools",)
    storage_keys: tuple[str, ...] = ()
    """The request keys which mean that the server holds earlier turns."""
    limit_key: str = "max_tokens"
    result_id_key: str = ""
    signature_key: str | None = None
    """Where reasoning has its signature, if the protocol has a place for one."""
    message_type: str | None = None
    """The `type` of a message, where a conversation has other entries too."""
    finish_words: Mapping[str, str] = field(default_factory=dict[str, str])
    """Maps Chat's finish reasons to this dialect's."""
    stop_string_word: str = "stop"
    limit_reason: str | None = None
    """The reason that means the token limit, if the dialect's word for `length` covers other truncations too."""
    finish_pattern: bytes = rb'"finish_reason"\s*:\s*"(\w+)"'
    """A regex for the finish reason in the raw bytes of an event that cannot be parsed."""
    error_fields: tuple[str, ...] = ("type", "param", "code")
    """The fields that an error has beside its message."""

    # Requests.
    read_turn: Callable[[Any, Path], Turn]
    write_turn: Callable[[Turn, int], list[Any]]
    """Writes a turn as a list of entries, given how many entries come before them."""
    read_tool: Callable[[Any, Path], Tool]
    write_tool: Callable[[Tool], Any]
    ends_results: Callable[[str, str | None], bool]
    """Whether it is too late for a call's result, given two consecutive turns' roles. None is the end of the list."""
    read_options: Callable[[Json, Conversation], ParsedRequest]
    write_options: Callable[[Options, bool], Json]
    """Writes the options as request parameters, given whether to stream. Those that are None must not be sent."""
    as_prompt: Callable[[Conversation], str] | None = None
    """Renders a conversation as a raw prompt. Set only in a dialect that has no roles and no output parser."""

    # Replies. These readers check nothing and are as lenient as possible, since their input may be faulty.
    read_reply: Callable[[Json], Reply]
    """Reads a body."""
    write_reply: Callable[[Draft], list[Json]]
    """The events of a stream if the request asks for one, or else the one body."""
    gather: Callable[[Iterable[Json]], Json]
    """Assembles a stream's events into the equivalent body."""
    join_deltas: Callable[[Iterable[Json]], Json] | None = None
    """Builds a body from the deltas alone. Set only in a dialect that `repeats_output`."""
    cut_call_marked_done: Callable[[Sequence[Json]], Json | None] = lambda _events: None
    """Finds a call with truncated arguments that these events, or this body, mark as completed."""
    recognises: Callable[[Json], bool]
    """Whether an event or a body is written in the dialect."""
    is_event: Callable[[Json], bool]
    """Whether an object is a piece of a stream rather than a whole body."""
    is_blank: Callable[[Json], bool]
    """Whether an event or a body certainly has no output, and shows no other work done."""
    summarise: Callable[[Json], EventSummary | None]
    error_body: Callable[[Failure], Json] = Failure.to_openai

    # Translation.
    bridge: type[Bridge] | None = None
    """Translates its requests to Chat. None if its clients cannot be served from a Chat server."""
    plain_tools: Callable[[Json], PlainTools] | None = None
    """Makes a request's `PlainTools`. Set only if a client can declare its own tools that are not functions."""

    @property
    def conversation_keys(self) -> tuple[str, ...]:
        return (self.input_key, self.instructions_key) if self.instructions_key else (self.input_key,)

    def word_for(self, finish: str) -> str:
        return self.finish_words.get(finish, finish)

    def read_request(self, body: Json) -> ParsedRequest:
        conversation = self.read_conversation(body)
        request = self.read_options(body, conversation)
        request.conversation = lambda: conversation
        request.first_answer = next(
            (one.text for one in conversation.turns if one.role == "assistant" and one.text), ""
        )
        return request

    def has_effects(self, body: Json) -> bool:
        """Whether the request may have side effects on the server, so that it must not be retried."""
        holders = (body, *objects_in(body.get(self.input_key)))
        tools = (self.read_tool(entry, ("tools", 0)) for holder in holders for entry in objects_in(holder.get("tools")))
        has_stored_tools = is_object(body.get("prompt"))
        is_set = any(body.get(key) not in (None, False, []) for key in _KEYS_WITH_EFFECTS)
        return has_stored_tools or is_set or any(map(_is_hosted, tools))

    def read_conversation(self, body: Json) -> Conversation:
        key, apart, read_turn = self.input_key, self.instructions_key or "", self.read_turn
        if is_array(entries := body.get(key)):
            turns = [read_turn(entry, (key, at)) for at, entry in enumerate(entries)]
        else:
            turns = [Turn("user", parts, (key,))] if (parts := read_content(entries, (key,))) else []
        instructions = None
        if parts := read_content(body.get(apart), (apart,)) if apart else None:
            instructions = Turn("system", parts, (apart,), in_parts=is_array(body[apart]))
        listed = ((name, body[name]) for name in self.tool_keys if is_array(body.get(name)))
        tools = [self.read_tool(entry, (name, at)) for name, entries in listed for at, entry in enumerate(entries)]
        ties = list(self._ties(turns, is_partial=any(map(body.get, self.storage_keys))))
        return Conversation(turns, instructions, tools, ties, body)

    def write_conversation(self, conversation: Conversation) -> Json:
        """Write a conversation as a request body, on top of the body that it was read from, if any."""
        body, turns, apart = dict(conversation.source), conversation.turns, conversation.instructions
        if self.as_prompt and not body:
            return {self.input_key: self.as_prompt(conversation)}
        if apart and self.instructions_key:
            body = with_content(body, self.instructions_key, write_content(apart.parts, in_parts=apart.in_parts))
        elif apart:
            turns = [apart, *turns]
        if len(turns) == 1 and turns[0].place == (self.input_key,) and turns[0].role == "user":
            body[self.input_key] = text_of(turns[0].parts)
        elif turns or is_array(body.get(self.input_key)):
            entries = body[self.input_key] = list[Any]()
            for turn in turns:
                entries += self.write_turn(turn, len(entries))
        for key in self.tool_keys:
            tools = [self.write_tool(tool) for tool in conversation.tools if (tool.place or self.tool_keys)[0] == key]
            body |= {key: tools} if tools or is_array(body.get(key)) else {}
        return body

    def _ties(self, turns: list[Turn], *, is_partial: bool) -> Iterator[Tie]:
        known: dict[str, Part] = {}
        waiting: dict[str, Part] = {}
        last_role, has_references = "", False
        for turn in turns:
            if known and self.ends_results(last_role, turn.role):
                yield from [Tie(call, None) for call in waiting.values()] if waiting else ()
                known, waiting = {}, {}
            last_role = turn.role if turn.role in ("user", "assistant") else last_role
            for part in turn.parts:
                if part.kind == "result":
                    waiting.pop(part.id, None)
                    if part.id in known or not is_partial:
                        yield Tie(known.get(part.id), part)
                elif part.kind == "stored":  # It may stand for any call, and if it has an id, for any result.
                    is_partial, has_references, waiting = True, has_references or bool(part.id), {}
                elif part.id:
                    known[part.id] = part
                    if part.kind == "call" and as_object(part.source).get("async") is not True:
                        waiting[part.id] = part
        if self.ends_results(last_role, None) and not has_references:
            yield from (Tie(call, None) for call in waiting.values())


def _is_hosted(tool: Tool) -> bool:
    if tool.members:
        return any(map(_is_hosted, tool.members))
    return tool.kind == "built-in" and not as_text(as_object(tool.source).get("type")).startswith(_RUN_BY_THE_CLIENT)
