"""A request to /v1/messages, or to /v1/messages/count_tokens."""

import json
from collections.abc import Iterator
from typing import ClassVar, Literal

from msgspec import Struct, field

from ..conversation import Call, Conversation, Json, Message, Options, Schema, Tool, ToolChoice
from ..errors import invalid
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
)

_Role = Literal["user", "assistant", "system"]


class _Thinking(Struct):
    thinking: str


class _ToolUse(Struct):
    id: str
    name: str
    input: Json


class _ToolResult(Struct):
    tool_use_id: str
    content: str | list[Part] | None = None
    is_error: bool | None = None


class _Message(Struct):
    role: _Role
    content: str | list[Json]

    def read(self, param: str) -> Iterator[Message]:
        if isinstance(self.content, str):
            yield Message(self.role, self.content)
            return
        texts: list[str] = []
        for index, block in enumerate(self.content):
            place = f"{param}.content[{index}]"
            kind: str = convert(block.get("type"), str, f"{place}.type")
            if kind == "thinking":
                yield Message("assistant", reasoning=convert(block, _Thinking, place).thinking)
            elif kind == "tool_use":
                use: _ToolUse = convert(block, _ToolUse, place)
                yield Message("assistant", calls=(Call(use.id, use.name, json.dumps(use.input, ensure_ascii=False)),))
            elif kind == "tool_result":
                result: _ToolResult = convert(block, _ToolResult, place)
                text = text_of(result.content, f"{place}.content")
                yield Message("tool", f"Error: {text}" if result.is_error else text, call_id=result.tool_use_id)
            elif not kind.endswith(("redacted_thinking", "_tool_use", "_tool_result")):  # only Anthropic can read these
                texts.append(text_in(convert(block, Part, place), place))
        if texts:
            yield Message(self.role, "\n".join(texts))


class _Tool(Struct):
    name: ToolName
    input_schema: Json
    description: str | None = None
    strict: bool | None = None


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


class _OutputConfig(Struct):
    effort: Effort | None = None
    format: _Format | None = None


class CountRequest(ConversationRequest, kw_only=True):
    ONLY: ClassVar[Json] = {"mcp_servers": [], "container": None}

    messages: list[_Message]
    system: str | list[Part] = ""
    tools: list[Json] = []
    tool_choice: _ToolChoice = field(default_factory=_ToolChoice)
    thinking: _ThinkingOptions = field(default_factory=_ThinkingOptions)
    output_config: _OutputConfig = field(default_factory=_OutputConfig)
    output_format: _Format | None = None  # the earlier name of `output_config.format`

    def conversation(self) -> Conversation:
        turns = in_turns(part for index, one in enumerate(self.messages) for part in one.read(f"messages[{index}]"))
        if turns[-1:] == [Message("assistant")]:  # an empty prefill
            turns.pop()
        system = text_of(self.system, "system")
        return Conversation(
            [Message("system", system), *turns] if system and turns else turns,
            tools=list(self._tools()),
            choice=self.tool_choice.read(),
            answer=self._answer(),
            template_options=self.template_options(
                self.output_config.effort, thinking=self.thinking.type != "disabled"
            ),
            continues=bool(turns) and turns[-1].role == "assistant",
        )

    def _tools(self) -> Iterator[Tool]:
        """A built-in tool has no schema and nothing here to run it, so it is left out."""
        for index, declared in enumerate(self.tools):
            if declared.get("type") in (None, "custom"):
                one: _Tool = convert(declared, _Tool, f"tools[{index}]")
                param = f"tools[{index}].input_schema"
                yield function_tool(one.name, one.description, one.input_schema, one.strict, param)

    def _answer(self) -> Schema | None:
        if wanted := self.output_config.format:
            return json_answer(wanted.schema, True, "output_config.format.schema")
        return json_answer(self.output_format.schema, True, "output_format.schema") if self.output_format else None


class MessagesRequest(CountRequest, kw_only=True):
    max_tokens: TokenLimit
    stop_sequences: Stops = []

    def options(self) -> Options:
        return Options(self, self.max_tokens, stops=tuple(self.stop_sequences))
