"""A request to /v1/responses. The server keeps nothing, so each request holds its whole conversation."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from msgspec import Struct, field

from ..conversation import Call, Conversation, Json, Message, Mode, Options, Schema, Tool, ToolChoice
from ..errors import invalid, one_line, unsupported
from .request import (
    ConversationRequest,
    Effort,
    Part,
    TokenLimit,
    ToolName,
    TopLogprobs,
    convert,
    function_tool,
    in_turns,
    json_answer,
    text_of,
    tools_found,
)

_DEFAULT_NAMESPACE = "functions"
_SEARCH = "tool_search"
_CUSTOM_PARAMETERS = {"type": "object", "properties": {"input": {"type": "string"}}, "required": ["input"]}


class _Name(Struct):
    name: ToolName
    namespace: ToolName | None = None

    def __str__(self) -> str:
        """The tool's name as the model sees it, with its namespace."""
        return self.name if self.namespace in (None, "", _DEFAULT_NAMESPACE) else f"{self.namespace}__{self.name}"


class _Tool(Struct):
    name: ToolName
    description: str | None = None
    parameters: Json | None = None
    strict: bool | None = None
    format: Json | None = None
    tools: list[Json] = []


@dataclass(frozen=True)
class Offer:
    """A tool as the model gets it, and as the client declared it."""

    tool: Tool
    name: str
    namespace: str | None
    kind: str
    """The `type` that it was declared with."""


class _Message(Struct):
    role: Literal["system", "developer", "user", "assistant"]
    content: str | list[Part]


class _Reasoning(Struct):
    summary: list[Part] | None = None
    content: list[Part] | None = None


class _Call(Struct):
    call_id: str
    name: str
    namespace: str | None = None
    arguments: str = ""
    input: str | None = None


class _Output(Struct):
    call_id: str
    output: str | list[Part]


class _Notice(Struct):
    """A tool's output that answers no call."""

    name: str
    output: str | list[Part]


class _AgentPart(Part):
    encrypted_content: str | None = None
    """Read as plain text: Codex puts the sending agent's argument here as is, and this server encrypts nothing."""


class _AgentMessage(Struct):
    author: str
    content: list[_AgentPart]


class _Format(Struct):
    type: Literal["text", "json_object", "json_schema"] = "text"
    schema: Json | None = None
    strict: bool | None = None


class _ReasoningOptions(Struct):
    effort: Effort | None = None
    summary: str | None = None


class _ConfigurationUpdate(Struct):
    reasoning: _ReasoningOptions | None = None
    text: Json | None = None


class ResponsesRequest(ConversationRequest, kw_only=True):
    ONLY: ClassVar[Json] = {"background": False, **dict.fromkeys(("conversation", "previous_response_id", "prompt"))}

    input: str | list[Json]
    instructions: str | None = None
    max_output_tokens: TokenLimit | None = None
    tools: list[Json] = []
    tool_choice: Mode | Json = "auto"
    parallel_tool_calls: bool = True
    text: Json = {}
    reasoning: _ReasoningOptions = field(default_factory=_ReasoningOptions)
    include: list[str] = []
    top_logprobs: TopLogprobs = 0
    metadata: dict[str, str] = {}

    def options(self) -> Options:
        wants_logprobs = self.top_logprobs or "message.output_text.logprobs" in self.include
        return Options(self, self.max_output_tokens, top_logprobs=self.top_logprobs if wants_logprobs else None)

    def conversation(self) -> Conversation:
        messages = [Message("system", self.instructions)] if self.instructions else []
        for index, item in enumerate(self._items):
            messages += _read_item(item, f"input[{index}]")
        effort, text = self._settings()
        return Conversation(
            in_turns(messages),
            "input",
            [offer.tool for offer in self.offers()],
            self._choice(),
            _answer(text),
            self.template_options(effort),
        )

    def offers(self) -> list[Offer]:
        """The tools that the client runs. Nothing here can run a built-in one, so it is left out."""
        offers = list(_offers(self.tools, "tools"))
        added: dict[str, Offer] = {}
        for index, item in enumerate(self._items):
            if item.get("type") in ("additional_tools", "tool_search_output"):
                param = f"input[{index}].tools"
                added |= {one.tool.name: one for one in _offers(convert(item.get("tools"), list[Json], param), param)}
        return [offer for offer in offers if offer.tool.name not in added] + list(added.values())

    @property
    def _items(self) -> list[Json]:
        return [{"role": "user", "content": self.input}] if isinstance(self.input, str) else self.input

    def _settings(self) -> tuple[Effort | None, Json]:
        """The effort and the `text` parameter, after any `configuration_update` items."""
        effort, text = self.reasoning.effort, self.text
        for index, item in enumerate(self._items):
            if item.get("type") == "configuration_update":
                if item.get("tools"):
                    raise unsupported(f"input[{index}].tools", "declare them in 'tools' or 'additional_tools'")
                update: _ConfigurationUpdate = convert(item, _ConfigurationUpdate, f"input[{index}]")
                effort, text = (update.reasoning and update.reasoning.effort) or effort, update.text or text
        return effort, text

    def _choice(self) -> ToolChoice:
        choice = self.tool_choice
        if isinstance(choice, str):
            return ToolChoice(choice, parallel=self.parallel_tool_calls)
        if choice.get("type") in ("function", "custom"):
            return ToolChoice("required", (str(convert(choice, _Name, "tool_choice")),), parallel=False)
        if choice.get("type") != "allowed_tools":
            raise unsupported("tool_choice", "only function and custom tools can be called")
        allowed: list[Json] = convert(choice.get("tools"), list[Json], "tool_choice.tools")
        names = tuple(str(convert(tool, _Name, "tool_choice.tools")) for tool in allowed if "name" in tool)
        return ToolChoice(convert(choice.get("mode"), Mode, "tool_choice.mode"), names, self.parallel_tool_calls)


def _answer(text: Json) -> Schema | None:
    wanted: _Format = convert(text.get("format") or {}, _Format, "text.format")
    if wanted.type == "json_schema" and wanted.schema is None:
        raise invalid("text.format.schema", "the type 'json_schema' needs it")
    return None if wanted.type == "text" else json_answer(wanted.schema, wanted.strict, "text.format.schema")


def _offers(tools: list[Json], param: str, namespace: str | None = None) -> Iterator[Offer]:
    for index, declared in enumerate(tools):
        place = f"{param}[{index}]"
        kind: str = convert(declared.get("type"), str, f"{place}.type")
        if kind == _SEARCH and declared.get("execution") == "client":
            declared = declared | {"name": _SEARCH}
        elif kind not in ("function", "custom", "namespace"):
            continue
        one: _Tool = convert(declared, _Tool, place)
        name = str(_Name(one.name, namespace))
        if kind in ("function", _SEARCH):
            tool = function_tool(name, one.description, one.parameters, one.strict, f"{place}.parameters")
            yield Offer(tool, one.name, namespace, kind)
        elif kind == "custom":
            # No open model writes a call in free text, so the text is the one argument of a function.
            grammar = (one.format or {}).get("definition")
            description = (one.description or "") + (
                f"\nThe input must fit this grammar:\n{grammar}" if grammar else ""
            )
            yield Offer(function_tool(name, description, _CUSTOM_PARAMETERS, True, place), one.name, namespace, kind)
        elif namespace is None:
            yield from _offers(_introduced(one), f"{place}.tools", one.name)
        else:
            raise invalid(f"{place}.type", "a namespace cannot hold another")


def _introduced(namespace: _Tool) -> list[Json]:
    """A namespace's tools. Templates have no place for its description, so that is added to the first tool's."""
    if not (namespace.description and namespace.tools):
        return namespace.tools
    first, *rest = namespace.tools
    about = f"{first.get('description') or ''}\n\nAbout the {namespace.name} tools: {namespace.description}"
    return [first | {"description": about.lstrip()}, *rest]


def _read_item(item: Json, param: str) -> list[Message]:
    kind: str = convert(item.get("type") or "message", str, f"{param}.type")
    if kind == "message":
        message: _Message = convert(item, _Message, param)
        role = "system" if message.role == "developer" else message.role
        return [Message(role, text_of(message.content, f"{param}.content"))]
    if kind == "reasoning":
        reasoning: _Reasoning = convert(item, _Reasoning, param)
        text = text_of(reasoning.content, f"{param}.content") or text_of(reasoning.summary, f"{param}.summary")
        return [Message("assistant", reasoning=text)] if text else []
    if kind in ("function_call", "custom_tool_call"):
        call: _Call = convert(item, _Call, param)
        arguments = call.arguments if call.input is None else _as_json({"input": call.input})
        return [Message("assistant", calls=(Call(call.call_id, str(_Name(call.name, call.namespace)), arguments),))]
    if kind == "function_call_output" and item.get("name") and not item.get("call_id"):
        notice: _Notice = convert(item, _Notice, param)
        return [Message("user", f"From {notice.name}:\n{text_of(notice.output, f'{param}.output')}")]
    if kind in ("function_call_output", "custom_tool_call_output"):
        output: _Output = convert(item, _Output, param)
        return [Message("tool", text_of(output.output, f"{param}.output"), call_id=output.call_id)]
    if kind == "agent_message":
        sent: _AgentMessage = convert(item, _AgentMessage, param)
        parts = [one if one.encrypted_content is None else Part("text", one.encrypted_content) for one in sent.content]
        return [Message("user", f"From {sent.author}:\n{text_of(parts, f'{param}.content')}")]
    if kind in ("tool_search_call", "tool_search_output") and item.get("execution") == "client":
        return [_search_item(kind, item, param)]
    if kind == "configuration_update":
        return []
    if kind.endswith(("_call", "_output", "_tools")):
        return _built_in_item(kind, item)
    raise unsupported(f"{param}.type", f"this server keeps nothing, and cannot read {one_line(kind)!r}")


def _search_item(kind: str, item: Json, param: str) -> Message:
    """Convert a client-run tool search, or its result, to a function's call or result."""
    call_id: str = convert(item.get("call_id"), str, f"{param}.call_id")
    if kind == "tool_search_call":
        return Message("assistant", calls=(Call(call_id, _SEARCH, _as_json(item.get("arguments") or {})),))
    found = _offers(convert(item.get("tools"), list[Json], f"{param}.tools"), f"{param}.tools")
    return Message("tool", tools_found(offer.tool.name for offer in found), call_id=call_id)


def _built_in_item(kind: str, item: Json) -> list[Message]:
    """Convert a built-in tool's call or result, from a turn with another server.

    It is dropped if it has no `call_id`, which means that the other server ran it.
    """
    if not isinstance(call_id := item.get("call_id"), str):
        return []
    details = _as_json({key: value for key, value in item.items() if key not in ("type", "id", "call_id", "status")})
    if kind.endswith("_call"):
        return [Message("assistant", calls=(Call(call_id, kind.removesuffix("_call"), details),))]
    return [Message("tool", details, call_id=call_id)]


def _as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
