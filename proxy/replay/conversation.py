"""What a request says, in the same terms for every dialect, without what changes from one run to the next."""

from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from ...validator.protocol import Call, Json, as_object, as_text, encode, objects_in


class Message(NamedTuple):
    """Every kind of instruction has the role `system`."""

    role: str
    text: str


class ToolResult(NamedTuple):
    call_id: str
    text: str


@dataclass
class Conversation:
    """`tools` has each declared tool's `description` and `parameters`, by its name."""

    messages: list[Message] = field(default_factory=list[Message])
    calls: list[Call] = field(default_factory=list[Call])
    results: list[ToolResult] = field(default_factory=list[ToolResult])
    tools: dict[str, Json] = field(default_factory=dict[str, Json])
    turn: int = 1
    """Which of the model's turns the request asks for."""

    @classmethod
    def of(cls, body: object) -> "Conversation":
        """The dialects' keys do not clash, so one reader does for all. It passes over what it does not know."""
        request, conversation = as_object(body), cls()
        for key in ("system", "instructions"):
            conversation._say("system", request.get(key))
        for key in ("messages", "input", "prompt"):
            if isinstance(request.get(key), str):
                conversation._say("user", request[key])
            entries = objects_in(request.get(key))
            conversation.turn += sum(is_models for is_models, _ in groupby(entries, _is_from_the_model))
            for entry in entries:
                conversation._read(entry)
        for tool in objects_in(request.get("tools")):
            declared = as_object(tool.get("function")) or tool
            if name := as_text(declared.get("name")):
                parameters = declared.get("parameters") or declared.get("input_schema")
                conversation.tools[name] = {"description": declared.get("description"), "parameters": parameters}
        return conversation

    def said_by(self, role: str) -> list[str]:
        return [message.text for message in self.messages if message.role == role]

    def _read(self, entry: Json) -> None:
        kind, role = as_text(entry.get("type")), as_text(entry.get("role"))
        if role in ("tool", "function"):
            self.results.append(ToolResult(as_text(entry.get("tool_call_id")), _text_of(entry.get("content"))))
        elif kind.endswith("_call_output"):
            self.results.append(ToolResult(as_text(entry.get("call_id")), _text_of(entry.get("output"))))
        elif kind.endswith("_call"):
            self._call(entry.get("call_id"), entry.get("name"), entry.get("arguments", entry.get("input")))
        else:
            self._say("system" if role == "developer" else role, entry.get("content") if role else None)
        for call in objects_in(entry.get("tool_calls")):
            function = as_object(call.get("function"))
            self._call(call.get("id"), function.get("name"), function.get("arguments"))
        for block in objects_in(entry.get("content")):
            if block.get("type") == "tool_use":
                self._call(block.get("id"), block.get("name"), block.get("input"))
            elif block.get("type") == "tool_result":
                self.results.append(ToolResult(as_text(block.get("tool_use_id")), _text_of(block.get("content"))))

    def _say(self, role: str, content: object) -> None:
        if text := _text_of(content):
            self.messages.append(Message(role, text))

    def _call(self, call_id: object, name: object, arguments: object) -> None:
        text = arguments if isinstance(arguments, str) else encode(arguments).decode()
        self.calls.append(Call(as_text(call_id), as_text(name), text))


def _is_from_the_model(entry: Json) -> bool:
    return entry.get("role") == "assistant" or as_text(entry.get("type")).endswith(("_call", "reasoning"))


def _text_of(content: object) -> str:
    return as_text(content) or "\n".join(filter(None, (as_text(part.get("text")) for part in objects_in(content))))
