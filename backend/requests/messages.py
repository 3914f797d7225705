"""A request to /v1/messages, or to /v1/messages/count_tokens."""

import json
from collections.abc import Iterator
from typing import ClassVar, Literal

from msgspec import Struct, field

from ..conversation import Call, Conversation, Json, Message, Options, Schema, Tool, ToolChoice
from ..errors import invalid, unsupported
from .request import (
    ConversationRequest,
    Effort,
    Part,
    Stops,
    TokenLimit,
    ToolName,
    convert,
    function_tool,
    in_turns,
    json_answer,
    text_in,
    text_of,
    tools_found,
)

_Role = Literal["user", "assistant", "system"]
_ONLY_FOR_ANTHROPIC = ("redacted_thinking", "_tool_use", "_tool_result", "fallback")
"""Suffixes of the block types that mean nothing to a server other than Anthropic's."""


class _Tool(Struct):
    name: ToolName
    input_schema: Json
    description: str | None = None
    strict: bool | None = None
    defer_loading: bool | None = None


class _ChangedTool(Struct):
    type: Literal["tool_reference", "tool_definition"]
    name: str = ""
    definition: Json = {}


class _Toolbox:
    """The tools that the model is offered. A conversation can load, add and remove them as it goes."""

    def __init__(self, declared: list[Json]) -> None:
        self._tools: dict[str, Tool] = {}
        self._deferred: set[str] = set()
        self._removed: set[str] = set()
        for index, entry in enumerate(declared):
            if entry.get("name") in list(self._tools):
                raise invalid("tools", "two tools have the same name")
            self._define(entry, f"tools[{index}]")
        if any(str(entry.get("type")).startswith("tool_search_tool") for entry in declared):
            self._deferred.clear()  # This server cannot run the search that would load them.

    @property
    def offered(self) -> list[Tool]:
        hidden = self._deferred | self._removed
        return [tool for name, tool in self._tools.items() if name not in hidden]

    def load(self, *names: str) -> None:
        self._deferred.difference_update(names)

    def change(self, block: Json, param: str) -> None:
        """Apply a `tool_addition` or `tool_removal` block."""
        tool: _ChangedTool = convert(block.get("tool"), _ChangedTool, param)
        name = self._define(tool.definition, f"{param}.definition") if tool.type == "tool_definition" else tool.name
        if block["type"] == "tool_removal":
            self._removed.add(name)
        else:
            self._removed.discard(name)
            self.load(name)

    def _define(self, declared: Json, param: str) -> str:
        """Add a tool and return its name. A built-in tool has no schema and cannot run here, so it is left out."""
        if declared.get("type") not in (None, "custom"):
            return ""
        one: _Tool = convert(declared, _Tool, param)
        place = f"{param}.input_schema"
        self._tools[one.name] = function_tool(one.name, one.description, one.input_schema, one.strict, place)
        if one.defer_loading:
            self._deferred.add(one.name)
        return one.name


class _Thinking(Struct):
    thinking: str


class _ToolUse(Struct):
    id: str
    name: str
    input: Json


class _ToolReference(Struct):
    tool_name: str


class _ToolResult(Struct):
    tool_use_id: str
    content: str | list[Json] | None = None
    is_error: bool | None = None

    def read(self, toolbox: _Toolbox, param: str) -> Message:
        texts = [self.content] if isinstance(self.content, str) else []
        found: list[str] = []
        for index, block in enumerate(self.content if isinstance(self.content, list) else ()):
            place = f"{param}.content[{index}]"
            if block.get("type") == "tool_reference":
                found.append(convert(block, _ToolReference, place).tool_name)
            else:
                texts.append(text_in(convert(block, Part, place), place))
        toolbox.load(*found)
        text = "\n".join([*texts, tools_found(found)] if found else texts)
        return Message("tool", f"Error: {text}" if self.is_error else text, call_id=self.tool_use_id)


class _MessageConfig(Struct):
    effort: Effort | None = None


class _Message(Struct):
    role: _Role
    content: str | list[Json] | None = None
    clear_at: Literal["next_user_message", "never"] | None = None
    output_config: _MessageConfig | None = None

    def read(self, toolbox: _Toolbox, param: str) -> Iterator[Message]:
        if self.role != "system" and (self.clear_at or self.output_config):
            raise invalid(param, "only a system message can have 'clear_at' or 'output_config'")
        if self.content is None and self.output_config is None:
            raise invalid(f"{param}.content", "a message needs it")
        if isinstance(self.content, str):
            yield Message(self.role, self.content)
            return
        texts: list[str] = []
        for index, block in enumerate(self.content or ()):
            place = f"{param}.content[{index}]"
            kind: str = convert(block.get("type"), str, f"{place}.type")
            if kind == "thinking":
                yield Message("assistant", reasoning=convert(block, _Thinking, place).thinking)
            elif kind == "tool_use":
                use: _ToolUse = convert(block, _ToolUse, place)
                toolbox.load(use.name)
                yield Message("assistant", calls=(Call(use.id, use.name, json.dumps(use.input, ensure_ascii=False)),))
            elif kind == "tool_result":
                yield convert(block, _ToolResult, place).read(toolbox, place)
            elif kind in ("tool_addition", "tool_removal"):
                toolbox.change(block, f"{place}.tool")
            elif kind == "compaction":
                raise unsupported(f"{place}.type", "this server keeps nothing, and cannot read 'compaction'")
            elif not kind.endswith(_ONLY_FOR_ANTHROPIC):
                texts.append(text_in(convert(block, Part, place), place))
        if texts:
            yield Message(self.role, "\n".join(texts))


class _ToolChoice(Struct):
    type: Literal["auto", "any", "tool", "none"] = "auto"
    name: str | None = None
    disable_parallel_tool_use: bool | None = None

    def read(self) -> ToolChoice:
        if self.type != "tool":
            return ToolChoice("required" if self.type == "any" else self.type, None, not self.disable_parallel_tool_use)
        if self.name is None:
            raise invalid("tool_choice.name", "the type 'tool' needs it")
        return ToolChoice("required", (self.name,), parallel=False)


class _ThinkingOptions(Struct):
    type: str = "disabled"


class _Format(Struct):
    type: Literal["json_schema"]
    schema: Json


class _OutputConfig(_MessageConfig):
    format: _Format | None = None


class CountRequest(ConversationRequest, kw_only=True):
    ONLY: ClassVar[Json] = {"mcp_servers": [], "container": None, "thread": None}

    messages: list[_Message]
    system: str | list[Part] = ""
    tools: list[Json] = []
    tool_choice: _ToolChoice = field(default_factory=_ToolChoice)
    thinking: _ThinkingOptions = field(default_factory=_ThinkingOptions)
    output_config: _OutputConfig = field(default_factory=_OutputConfig)
    output_format: _Format | None = None  # the earlier name of `output_config.format`

    def conversation(self) -> Conversation:
        toolbox, choice = _Toolbox(self.tools), self.tool_choice.read()
        toolbox.load(*choice.names or ())
        turns = in_turns(self._shown(toolbox))
        if turns[-1:] == [Message("assistant")]:  # an empty prefill
            turns.pop()
        system = text_of(self.system, "system")
        return Conversation(
            [Message("system", system), *turns] if system and turns else turns,
            tools=toolbox.offered,
            choice=choice,
            answer=self._answer(),
            template_options=self.template_options(self._effort(), thinking=self.thinking.type != "disabled"),
            continues=bool(turns) and turns[-1].role == "assistant",
        )

    def _shown(self, toolbox: _Toolbox) -> Iterator[Message]:
        """The messages that the model sees. A cleared system message is dropped, but its tool changes still apply."""
        last_user = max((index for index, one in enumerate(self.messages) if one.role == "user"), default=0)
        for index, one in enumerate(self.messages):
            parts = list(one.read(toolbox, f"messages[{index}]"))
            if not (one.clear_at == "next_user_message" and index < last_user):
                yield from parts

    def _effort(self) -> Effort | None:
        """The reasoning effort. The last system message that sets it overrides the request's."""
        configs = [self.output_config, *(one.output_config for one in self.messages)]
        return next((config.effort for config in reversed(configs) if config and config.effort), None)

    def _answer(self) -> Schema | None:
        if wanted := self.output_config.format:
            return json_answer(wanted.schema, True, "output_config.format.schema")
        return json_answer(self.output_format.schema, True, "output_format.schema") if self.output_format else None


class MessagesRequest(CountRequest, kw_only=True):
    ONLY: ClassVar[Json] = CountRequest.ONLY | {"compaction": None, "resumption": {"type": "disabled"}}

    max_tokens: TokenLimit
    stop_sequences: Stops = []

    def options(self) -> Options:
        return Options(self, self.max_tokens, stops=tuple(self.stop_sequences))
