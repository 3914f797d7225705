"""How well a capture fits a request."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ...validator.dialects import Spec
from ...validator.protocol import Conversation, Json, as_object


class Fit(NamedTuple):
    """A score for how well a capture matches a request. It compares as a tuple, and greater is better."""

    same_body: bool
    same_form: bool
    """Both are streamed, or neither."""
    same_conversation: bool
    shared: int
    """How many messages, calls, results and tools they share, if they are at the same turn. Otherwise 0."""

    @property
    def reason(self) -> str | None:
        """Why the capture matches the request, or None if nothing links them."""
        reasons = {
            "same request": self.same_body,
            "same conversation": self.same_conversation,
            "same turn": self.shared,
        }
        return next(filter(reasons.get, reasons), None)


@dataclass(frozen=True)
class Asked:
    """A recorded or incoming request, prepared for matching."""

    spec: Spec
    body: object
    is_stream: bool

    @property
    def fields(self) -> Json:
        return as_object(self.body)

    def fit(self, other: "Asked") -> Fit:
        keys = [self.fields.get(key) for key in self.spec.conversation_keys]
        is_same = any(keys) and keys == [other.fields.get(key) for key in self.spec.conversation_keys]
        shared = len(self._contents & other._contents) if self._place == other._place else 0
        return Fit(self.body == other.body, self.is_stream == other.is_stream, is_same, shared)

    @cached_property
    def _conversation(self) -> Conversation:
        return self.spec.read_conversation(self.fields)

    @cached_property
    def _place(self) -> object:
        """The turn number, and whether there are tools. A side request, as for a title, has none but may look alike."""
        return self._conversation.turn_number, bool(self._conversation.tools)

    @cached_property
    def _contents(self) -> set[object]:
        """The conversation's messages, calls, results and tool names, without ids, which differ from run to run."""
        said = self._conversation
        calls, results = (call.meaning for call in said.parts("call")), (one.all_text for one in said.parts("result"))
        return {*said.messages, *calls, *results, *((tool.name,) for tool in said.tools)}
