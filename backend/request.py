"""Request bodies: what is accepted, and the 400 for what is not."""

import re
from typing import Annotated, Any, ClassVar, Literal, Self

import msgspec
from msgspec import Meta, Struct

from .errors import ApiError, invalid, unsupported

MAX_CHOICES = 16

NonEmpty = Annotated[str, Meta(min_length=1)]
Penalty = Annotated[float, Meta(ge=-2, le=2)]
Fraction = Annotated[float, Meta(ge=0, le=1)]
TokenLimit = Annotated[int, Meta(ge=1)]


class StreamOptions(Struct):
    include_usage: bool | None = None


class Request(Struct, kw_only=True):
    """The parameters that chat and completions share."""

    # Parameters that cannot change a reply, and those that are accepted at the one value that does not.
    IGNORED: ClassVar[frozenset[str]] = frozenset({"user"})
    ONLY: ClassVar[dict[str, object]] = {}

    model: str = "default"
    stream: bool = False
    stream_options: StreamOptions | None = None
    n: Annotated[int, Meta(ge=1, le=MAX_CHOICES)] = 1
    max_tokens: TokenLimit | None = None
    stop: NonEmpty | Annotated[list[NonEmpty], Meta(max_length=16)] = []
    seed: int | None = None
    temperature: Annotated[float, Meta(ge=0, le=2)] = 1.0
    top_p: Fraction = 1.0
    top_k: Annotated[int, Meta(ge=-1)] = 0
    min_p: Fraction = 0.0
    presence_penalty: Penalty = 0.0
    frequency_penalty: Penalty = 0.0
    repetition_penalty: Annotated[float, Meta(ge=0.01, le=100)] = 1.0
    logit_bias: dict[int, Annotated[float, Meta(ge=-100, le=100)]] = {}

    @classmethod
    def decode(cls, body: bytes) -> Self:
        try:
            fields = msgspec.json.decode(body, type=dict[str, Any])
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise ApiError(f"The body is not a JSON object: {error}.", code="invalid_json") from None
        fields = {name: value for name, value in fields.items() if value is not None}
        for name, value in fields.items():
            cls._check_supported(name, value)
        try:
            request = msgspec.convert(fields, cls, str_keys=True)
        except msgspec.ValidationError as error:
            raise _naming_the_parameter(error) from None
        request.check()
        return request

    @classmethod
    def _check_supported(cls, name: str, value: object) -> None:
        if name in cls.ONLY:
            if value != cls.ONLY[name]:
                raise unsupported(name, f"it can only be {msgspec.json.encode(cls.ONLY[name]).decode()}")
        elif name not in cls.__struct_fields__ and name not in cls.IGNORED:
            raise unsupported(name, "this server does not implement it")

    def check(self) -> None:
        """Refuse parameters that are valid alone but not together."""
        if self.stream_options and not self.stream:
            raise invalid("stream_options", "it needs 'stream' to be true")

    @property
    def stops(self) -> tuple[str, ...]:
        return (self.stop,) if isinstance(self.stop, str) else tuple(self.stop)


class CompletionRequest(Request, kw_only=True):
    ONLY: ClassVar[dict[str, object]] = {"best_of": 1, "suffix": ""}

    prompt: str | Annotated[list[str | int | list[int]], Meta(min_length=1)]
    echo: bool = False
    logprobs: Annotated[int, Meta(ge=0, le=20)] | None = None

    def check(self) -> None:
        super().check()
        if self.echo and self.logprobs is not None:
            raise unsupported("echo", "the prompt has no log probabilities, so it cannot go with 'logprobs'")


class Part(Struct):
    type: str
    text: str | None = None
    refusal: str | None = None


class CalledFunction(Struct):
    name: str
    arguments: str


class ToolCall(Struct):
    id: str
    function: CalledFunction


class Message(Struct):
    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: str | list[Part] | None = None
    reasoning_content: str | None = None
    tool_calls: list[ToolCall] | None = None
    tool_call_id: str | None = None

    def check(self, param: str) -> None:
        if self.content is None and self.role != "assistant":
            raise invalid(f"{param}.content", f"a {self.role} message needs content")
        if self.role == "tool" and self.tool_call_id is None:
            raise invalid(f"{param}.tool_call_id", "a tool message needs the id of its call")
        for index, part in enumerate(self.content if isinstance(self.content, list) else []):
            if part.type not in ("text", "refusal"):
                raise unsupported(f"{param}.content[{index}].type", f"only text is read, not {part.type!r}")
            if part.text is None and part.refusal is None:
                raise invalid(f"{param}.content[{index}].text", "a text part needs text")

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "\n".join(part.text or part.refusal or "" for part in self.content)
        return self.content or ""


class Function(Struct, omit_defaults=True):
    name: Annotated[str, Meta(pattern=r"^[a-zA-Z0-9_-]{1,128}\Z")]
    description: str | None = None
    parameters: dict[str, Any] | None = None
    strict: bool | None = None


class Tool(Struct):
    type: Literal["function"]
    function: Function


class JsonSchema(Struct):
    name: str
    schema: dict[str, Any] | None = None
    strict: bool | None = None


class ResponseFormat(Struct):
    type: Literal["text", "json_object", "json_schema"]
    json_schema: JsonSchema | None = None


class ChatRequest(Request, kw_only=True):
    IGNORED: ClassVar[frozenset[str]] = Request.IGNORED | {
        "metadata",
        "prediction",
        "prompt_cache_key",
        "prompt_cache_options",
        "prompt_cache_retention",
        "safety_identifier",
        "service_tier",
        "store",
    }
    ONLY: ClassVar[dict[str, object]] = {"modalities": ["text"], "verbosity": "medium"}

    messages: Annotated[list[Message], Meta(min_length=1)]
    max_completion_tokens: TokenLimit | None = None
    logprobs: bool = False
    top_logprobs: Annotated[int, Meta(ge=0, le=20)] = 0
    tools: list[Tool] = []
    tool_choice: Literal["auto", "none", "required"] | Tool = "auto"  # a named choice has a tool's shape
    parallel_tool_calls: bool = True
    response_format: ResponseFormat | None = None
    reasoning_effort: Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] | None = None

    def check(self) -> None:
        super().check()
        for index, message in enumerate(self.messages):
            message.check(f"messages[{index}]")
        if self.top_logprobs and not self.logprobs:
            raise invalid("top_logprobs", "it needs 'logprobs' to be true")
        if len({tool.function.name for tool in self.tools}) < len(self.tools):
            raise invalid("tools", "two tools have the same name")
        if self.must_call and not self.callable_tools:
            raise invalid("tool_choice", "it asks for a tool that is not in 'tools'")
        wanted = self.response_format
        if wanted and wanted.type == "json_schema" and wanted.json_schema is None:
            raise invalid("response_format.json_schema", "the type 'json_schema' needs it")

    @property
    def must_call(self) -> bool:
        return self.tool_choice not in ("auto", "none")

    @property
    def may_call_several(self) -> bool:
        return self.parallel_tool_calls and not isinstance(self.tool_choice, Tool)

    @property
    def callable_tools(self) -> list[Tool]:
        if isinstance(self.tool_choice, Tool):
            return [tool for tool in self.tools if tool.function.name == self.tool_choice.function.name]
        return [] if self.tool_choice == "none" else self.tools

    @property
    def wants_json(self) -> bool:
        return self.response_format is not None and self.response_format.type != "text"


def _naming_the_parameter(error: msgspec.ValidationError) -> ApiError:
    """msgspec gives the place only in its message: "Expected `int` - at `$.n`"."""
    reason, _, place = str(error).partition(" - at ")
    path = place.rpartition("$")[2].strip(".`").removesuffix("[...]")
    if missing := re.fullmatch(r"Object missing required field `(.+)`", reason):
        param = f"{path}.{missing[1]}".lstrip(".")
        return ApiError(f"Missing parameter '{param}'.", param=param, code="missing_required_parameter")
    return invalid(path, reason[0].lower() + reason[1:])
