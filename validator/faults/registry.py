"""The catalogue of faults."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from ..dialects import DIALECTS
from ..findings import suggest
from ..protocol import Json
from .wire import Wire


class Effect(Enum):
    """What a client gets through repair mode."""

    RESTORED = auto()  # The reply as it was before the fault.
    TRUNCATED = auto()  # A reply that ends with the finish reason `length`.
    FAILED = auto()  # An error.
    DAMAGED = auto()  # A reply that is still wrong: there is no safe repair.


@dataclass(frozen=True)
class Fault:
    """An edit to a reply that breaks `rule`. Empty `dialects` means all of them."""

    name: str
    rule: str
    effect: Effect
    dialects: tuple[str, ...]
    edit: Callable[[Wire], None]

    def inject(self, wire: Wire) -> bool:
        """Apply the fault. Return False if it does not apply to this reply."""
        if wire.dialect not in (self.dialects or DIALECTS):
            return False
        before, reframe = wire.to_response(), wire.reframe
        self.edit(wire)
        if wire.to_response() == before:
            wire.reframe = reframe  # Or it would take effect if a later fault made a stream of this body.
            return False
        return True


FAULTS: dict[str, Fault] = {}
"""Faults that show in the bytes of one response."""

Edit = Callable[[Wire], None]


def register(
    name: str, edit: Edit, effect: Effect = Effect.RESTORED, *, rule: str = "", dialects: tuple[str, ...] = ("chat",)
) -> Edit:
    """Register a fault. It breaks the rule of the same name, unless `rule` is given."""
    FAULTS[name] = Fault(name, rule or name, effect, dialects, edit)
    return edit


def fault(effect: Effect = Effect.RESTORED, **options: Any) -> Callable[[Edit], Edit]:
    """Register a function as the fault of its own name. The options are those of `register`."""
    return lambda edit: register(edit.__name__.replace("_", "-"), edit, effect, **options)


def dropping(key: str, holders: Callable[[Wire], list[Json]] = lambda wire: wire.objects) -> Edit:
    def drop(wire: Wire) -> None:
        for holder in holders(wire):
            holder.pop(key, None)

    return drop


def faults_named(names: Iterable[str]) -> list[Fault]:
    """Look up the faults for `--inject`, where a comma also separates names. Raises ValueError."""
    names = [name.strip() for text in names for name in text.split(",")]
    for name in names:
        if name not in FAULTS:
            hint = suggest(name, FAULTS) or " `wirelint faults` lists them."
            raise ValueError(f"There is no fault {name!r} to inject.{hint}")
    return [FAULTS[name] for name in dict.fromkeys(names)]
