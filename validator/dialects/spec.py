"""What is true of a dialect whatever the reply. The gate, the proxy, replay and the inspector all read it here."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from ..protocol import Failure, Json, ParsedRequest


class EventSummary(NamedTuple):
    """What an event says, in a few words."""

    kind: Literal["start", "text", "reasoning", "call", "finish", "usage", "error", "done", "other"]
    text: str


@dataclass(frozen=True, kw_only=True)
class Spec:
    name: str
    path: str
    """Where requests go, under the base URL."""
    route: str
    """A pattern for how the path of such a request ends, since gateways add prefixes."""
    input_key: str
    """The request's key for the conversation."""
    instruction_keys: tuple[str, ...] = ()
    """The request's keys for a system prompt that stands apart from the conversation."""
    limit_key: str = "max_tokens"
    finish_words: Mapping[str, str] = field(default_factory=dict[str, str])
    """Its own words for Chat's finish reasons."""
    finish_pattern: bytes = rb'"finish_reason"\s*:\s*"(\w+)"'
    """Finds the word for a finish in an event's bytes, where they cannot be parsed."""
    repeats_output: bool = False
    """Whether a stream sends each piece of output again as a whole."""
    key_header: str = "Authorization"
    required_headers: Mapping[str, str] = field(default_factory=dict[str, str])
    error_fields: tuple[str, ...] = ("type", "param", "code")
    """What an error has beside its message."""

    read_request: Callable[[Json], ParsedRequest]
    recognises: Callable[[Json], bool]
    """Whether an event or a body is written in the dialect."""
    is_event: Callable[[Json], bool]
    """Whether an object is a piece of a stream rather than a whole body."""
    summarise: Callable[[Json], EventSummary | None]
    """Reads as leniently as can be, since the event may be the faulty one."""
    claims: Callable[[str, Json], bool] = lambda _path, _body: True
    """Whether a request on its route is in the dialect, given the path and the body."""
    error_body: Callable[[Failure], Json] = Failure.to_openai

    @property
    def conversation_keys(self) -> tuple[str, ...]:
        return self.input_key, *self.instruction_keys

    def word_for(self, finish: str) -> str:
        return self.finish_words.get(finish, finish)
