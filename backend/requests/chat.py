"""A request to /v1/chat/completions."""

from typing import ClassVar, Literal

from msgspec import Struct

from ..conversation import Call, Conversation, Json, Message, Mode, Options, Schema, Tool, ToolChoice
from ..errors import invalid
from .choices import ChoicesRequest
from .request import Effort, Part, TokenLimit, ToolName, TopLogprobs, function_tool, json_answer, text_of


class _CalledFunction(Struct):
    name: str
    arguments: str


class _Call(Struct):
    id: str
    function: _CalledFunction


class _Message(Struct):
    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: str | list[Part] | None = None
    reasoning_content: str | None = None
    reasoning: object = None  # other servers' name for it
    tool_calls: list[_Call] | None = None
    tool_call_id: str | None = None

    def read(self, param: str) -> Message:
        if self.content is None and self.role != "assistant":
            raise invalid(f"{param}.content", f"a {self.role} message needs content")
        if self.role == "tool" and self.tool_call_id is None:
            raise invalid(f"{param}.tool_call_id", "a tool message needs the id of its call")
        return Message(
            "system" if self.role == "developer" else self.role,
            text_of(self.content, f"{param}.content"),
            self.reasoning_content or (self.reasoning if isinstance(self.reasoning, str) else ""),
            tuple(Call(call.id, call.function.name, call.function.arguments) for call in self.tool_calls or ()),
            self.tool_call_id or "",
        )


class _Function(Struct):
    name: ToolName
    description: str | None = None
    parameters: Json | None = None
    strict: bool | None = None


class _Tool(Struct):
    type: Literal["function"]
    function: _Function

    def read(self, param: str) -> Tool:
        one = self.function
        return function_tool(one.name, one.description, one.parameters, one.strict, f"{param}.function.parameters")


class _JsonSchema(Struct):
    schema: Json | None = None
    strict: bool | None = None


class _ResponseFormat(Struct):
    type: Literal["text", "json_object", "json_schema"]
    json_schema: _JsonSchema | None = None

    def read(self) -> Schema | None:
        if self.type != "json_schema":
            return None if self.type == "text" else json_answer(None, False, "response_format")
        if self.json_schema is None:
            raise invalid("response_format.json_schema", "the type 'json_schema' needs it")
        return json_answer(self.json_schema.schema, self.json_schema.strict, "response_format.json_schema.schema")


class ChatRequest(ChoicesRequest, kw_only=True):
    ONLY: ClassVar[Json] = {
        "modalities": ["text"],
        "continue_final_message": False,
        "add_generation_prompt": True,
        **dict.fromkeys(("audio", "function_call", "functions", "web_search_options")),
    }

    messages: list[_Message]
    max_completion_tokens: TokenLimit | None = None
    logprobs: bool = False
    top_logprobs: TopLogprobs = 0
    tools: list[_Tool] = []
    tool_choice: Mode | _Tool = "auto"  # a named choice has a tool's shape
    parallel_tool_calls: bool = True
    response_format: _ResponseFormat | None = None
    reasoning_effort: Effort | None = None

    def options(self) -> Options:
        if self.top_logprobs and not self.logprobs:
            raise invalid("top_logprobs", "it needs 'logprobs' to be true")
        limit = min(filter(None, (self.max_tokens, self.max_completion_tokens)), default=None)
        return self._options(limit, self.top_logprobs if self.logprobs else None)

    def conversation(self) -> Conversation:
        if isinstance(self.tool_choice, _Tool):
            choice = ToolChoice("required", (self.tool_choice.function.name,), parallel=False)
        else:
            choice = ToolChoice(self.tool_choice, parallel=self.parallel_tool_calls)
        return Conversation(
            [message.read(f"messages[{index}]") for index, message in enumerate(self.messages)],
            tools=[tool.read(f"tools[{index}]") for index, tool in enumerate(self.tools)],
            choice=choice,
            answer=self.response_format.read() if self.response_format else None,
            template_options=self.template_options(self.reasoning_effort),
        )
