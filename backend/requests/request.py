"""What the requests of all dialects share."""

import logging
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import groupby
from typing import Annotated, Any, ClassVar, Literal, Self

import msgspec
from msgspec import Meta, Struct

from ..conversation import Conversation, Json, Message, Options, Sampling, Schema, Tool
from ..errors import ApiError, invalid, one_line, unsupported

NonEmpty = Annotated[str, Meta(min_length=1)]
Stops = Annotated[list[NonEmpty], Meta(max_length=16)]
TokenLimit = Annotated[int, Meta(ge=1)]
TopLogprobs = Annotated[int, Meta(ge=0, le=20)]
ToolName = Annotated[str, Meta(pattern=r"^[a-zA-Z0-9_-]{1,128}\Z")]
Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]

# Other servers' ways to ask for another model or a constrained reply.
_EXTENSIONS = (
    "adapters", "grammar", "guided_choice", "guided_grammar", "guided_json", "guided_regex", "json_schema",
    "structured_outputs",
)  # fmt: skip

log = logging.getLogger(__package__)


class Request(Sampling, kw_only=True):
    ONLY: ClassVar[Json] = {}
    """Unimplemented parameters that cannot safely be ignored, each with its one accepted, no-op value."""

    model: str = "default"
    stream: bool = False

    @classmethod
    def decode(cls, body: bytes) -> Self:
        try:
            fields = msgspec.json.decode(body, type=Json)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise ApiError(f"The body is not a JSON object: {error}.", code="invalid_json") from None
        fields = {name: value for name, value in fields.items() if value is not None}
        only = dict.fromkeys(_EXTENSIONS) | cls.ONLY
        for name, harmless in only.items():
            if fields.get(name, harmless) != harmless:
                reason = f"it can only be {msgspec.json.encode(harmless).decode()}"
                raise unsupported(name, "this server does not implement it" if harmless is None else reason)
        request = convert(fields, cls)
        if ignored := fields.keys() - only.keys() - set(cls.__struct_fields__):
            _report_ignored(one_line(", ".join(sorted(ignored))))
        return request

    def options(self) -> Options:
        raise NotImplementedError


class ConversationRequest(Request, kw_only=True):
    chat_template_kwargs: Json = {}

    def conversation(self) -> Conversation:
        raise NotImplementedError

    def template_options(self, effort: Effort | None, *, thinking: bool | None = None) -> Json:
        options: Json = {"reasoning_effort": effort, "enable_thinking": effort != "none"} if effort else {}
        return options | ({} if thinking is None else {"enable_thinking": thinking}) | self.chat_template_kwargs


class Part(Struct):
    """A piece of content, in any dialect."""

    type: str
    text: str | None = None
    refusal: str | None = None


def text_of(content: str | Sequence[Part] | None, param: str) -> str:
    if content is None or isinstance(content, str):
        return content or ""
    return "\n".join(text_in(part, f"{param}[{index}]") for index, part in enumerate(content))


def text_in(part: Part, param: str) -> str:
    if not part.type.endswith(("text", "refusal")):
        raise unsupported(f"{param}.type", f"only text is read, not {one_line(part.type)!r}")
    if part.text is None and part.refusal is None:
        raise invalid(f"{param}.text", "a text part needs text")
    return part.text or part.refusal or ""


def function_tool(name: str, description: str | None, parameters: Json | None, strict: bool | None, param: str) -> Tool:
    return Tool(
        name, description or "", Schema(parameters or {"type": "object", "properties": {}}, bool(strict), param)
    )


def tools_found(names: Iterable[str]) -> str:
    """The text of a tool search's result. The tools themselves are added to those in the prompt."""
    listed = ", ".join(names)
    return f"You can now call: {listed}." if listed else "No tool was found."


def json_answer(schema: Json | None, strict: bool | None, param: str) -> Schema:
    return Schema(schema or {"type": "object"}, bool(strict), param)


def in_turns(messages: Iterable[Message]) -> list[Message]:
    """Join the assistant's reasoning, text and calls into one message, where a dialect sends each by itself."""
    turns: list[Message] = []
    for role, group in groupby(messages, lambda message: message.role):
        run = list(group)
        if role == "assistant":
            text = "\n".join(message.text for message in run if message.text)
            reasoning = "\n".join(message.reasoning for message in run if message.reasoning)
            run = [Message(role, text, reasoning, tuple(call for message in run for call in message.calls))]
        turns += run
    return turns


def convert(value: object, kind: Any, param: str = "") -> Any:
    """Convert the value to the type `kind`, or raise a 400 that names the invalid field within `param`."""
    try:
        return msgspec.convert(value, kind, str_keys=True)
    except msgspec.ValidationError as error:
        # msgspec gives the place only in its message: "Expected `int` - at `$.n`".
        reason, _, place = str(error).partition(" - at ")
    path = (param + place.rpartition("$")[2]).strip(".`").removesuffix("[...]")
    if missing := re.fullmatch(r"Object missing required field `(.+)`", reason):
        path = f"{path}.{missing[1]}".lstrip(".")
        raise ApiError(f"Missing parameter '{path}'.", param=path, code="missing_required_parameter")
    raise invalid(path, one_line(reason[0].lower() + reason[1:]))


@lru_cache(maxsize=256)
def _report_ignored(names: str) -> None:
    """Log ignored parameters. It is cached, since once is enough to reveal a misspelt name."""
    log.warning("Ignoring these parameters: %s", names)
