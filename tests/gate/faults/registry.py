"""The faults that only the gate can catch, and the reply that they edit."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from wirelint.validator import End, Response
from wirelint.validator.faults import Effect, Fault, Wire

GATE_FAULTS: dict[str, Fault] = {}


@dataclass
class ServedWire(Wire):
    """A reply of the test server, which knows of the replies before it."""

    is_answered: bool = True
    """False if not even a status is sent."""
    earlier: Sequence[Wire] = field(default=(), repr=False, compare=False)
    overlapping: Sequence[Wire] = field(default=(), repr=False, compare=False)
    """Those of `earlier` that are still being sent."""

    def to_response(self) -> Response:
        return super().to_response() if self.is_answered else Response(None, {}, b"", self.end)

    def withhold(self, end: End) -> None:
        """Send nothing at all, and then drop the connection or leave it open."""
        self.events, self.is_answered, self.end = [], False, end


def gate_fault(effect: Effect = Effect.DAMAGED, *, rule: str | None = None, dialects: tuple[str, ...] = ("chat",)):
    def register(edit):
        name = edit.__name__.replace("_", "-")
        GATE_FAULTS[name] = Fault(name, rule or name, effect, dialects, edit)
        return edit

    return register
