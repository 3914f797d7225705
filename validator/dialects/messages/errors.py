"""Errors in Anthropic Messages."""

from dataclasses import replace

from ...checks import made_event
from ...protocol import Event, Failure, as_object
from ..errors import Errors
from .reply import OVERLOADED


class MessagesErrors(Errors):
    def find(self, event: Event) -> Failure | None:
        failure = super().find(event)
        return replace(failure, status=OVERLOADED) if failure and failure.status == 503 else failure

    def _event(self, failure: Failure) -> Event:
        return made_event(self.body(failure))

    def _is_standard(self, event: Event, *, streamed: bool) -> bool:
        is_labelled = as_object(event.data).get("type") == "error" and (event.name == "error" or not streamed)
        return is_labelled and super()._is_standard(event, streamed=streamed)
