"""How well a capture fits a request."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ...validator.dialects import Spec
from ...validator.protocol import Conversation, Json, as_object


class Fit(NamedTuple):
    """The greater is the better."""

    same_body: bool
    same_form: bool
    """Both are streamed, or neither."""
    same_conversation: bool
    shared: int
    """At the same turn of what is plainly the same conversation, how much of it they have in common. Else 0."""

    @property
    def reason(self) -> str | None:
        """None if nothing ties the capture to the request."""
        reasons = {
            "same request": self.same_body,
            "same conversation": self.same_conversation,
            "same turn": self.shared,
        }
        return next(filter(reasons.get, reasons), None)


@dataclass(frozen=True)
class Asked:
    """A request, recorded or new."""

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
        """A request on the side, such as for a title, may quote the conversation but has no tools."""
        return self._conversation.turn_number, bool(self._conversation.tools)

    @cached_property
    def _contents(self) -> set[object]:
        """Without ids, which differ from run to run."""
        said = self._conversation
        calls, results = (call.meaning for call in said.parts("call")), (one.all_text for one in said.parts("result"))
        return {*said.messages, *calls, *results, *((tool.name,) for tool in said.tools)}
