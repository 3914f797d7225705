"""Decides which replies get the injected faults."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ...validator import Capture, Response
from ...validator.dialects import spec_of
from ...validator.faults import Fault
from ...validator.protocol import as_object
from .playback import with_faults


@dataclass
class Schedule:
    """When to inject faults: by default always, or else `once`, or only on one `turn` of a conversation, from 1."""

    once: bool = False
    turn: int | None = None
    _spent: set[str] = field(default_factory=set[str])

    def due(self, faults: Sequence[Fault], dialect: str | None, request: object) -> list[Fault]:
        """Those of `faults` that are meant for the reply to this request."""
        if self.turn is not None and spec_of(dialect).read_conversation(as_object(request)).turn_number != self.turn:
            return []
        return [fault for fault in faults if fault.name not in self._spent]

    def inject(self, capture: Capture, due: Sequence[Fault]) -> tuple[Response, list[Fault]]:
        """Like `with_faults`, but honours `once`. A fault that did not apply is not used up."""
        response, injected = with_faults(capture, [fault for fault in due if fault.name not in self._spent])
        self._spent.update(fault.name for fault in injected if self.once)
        return response, injected
