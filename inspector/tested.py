"""What a test knows about one of its exchanges, beyond the capture and its findings."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..validator import Capture
from ..validator.protocol import Json


@dataclass(frozen=True)
class Counterpart:
    """The exchange to show beside another: its twin, or the other side of a gateway.

    `is_left` says that it is the stream or the upstream's, which stand on the left.
    """

    capture: Capture
    is_left: bool
    is_gateway: bool = False
    curl: str | None = None

    @property
    def labels(self) -> tuple[str, str]:
        """Those of the left and the right reply."""
        return ("The upstream sent", "The client got") if self.is_gateway else ("Stream", "Body")


@dataclass(frozen=True)
class PuppetCase:
    """What a reader needs to know of an exchange with a puppet."""

    description: str
    """Whose tokenizer and template it has."""
    setup: str
    """Shell commands that make it and start a server on it."""
    tokens: list[str]
    """What it wrote. None are known of a readback."""
    case: Json
    """Its output and the reply to it, for a parser's own tests."""


@dataclass(frozen=True)
class Annotation:
    """What the test adds to one finding. `signature` identifies it, and `standing` says how it counts in `scenario`."""

    signature: str
    standing: str
    scenario: str
    rerun: str | None
    """The command for a bug report. None if the finding would not fail its scenario at any level."""
    part: str | None = None
    sides: Json | None = None
    """The two values that it compares, by their labels."""
    is_shared: bool = False
    """Whether it is about how the exchange and its counterpart differ."""
    prompts: tuple[str, str] | None = None
    """The expected prompt, and the one that the model heard."""
    clues: Sequence[str] = ()
    """Words that locate it in those prompts."""


@dataclass(frozen=True)
class Tested:
    """An exchange's place in a test. The first of its `scenarios` has the `verdict`."""

    scenarios: tuple[str, ...]
    verdict: str
    curl: str | None
    annotations: Sequence[Annotation] = ()
    """One for each finding, in the same order."""
    counterpart: Counterpart | None = None
    differs: bool = False
    """Whether the test found that the twins of this request differ, here or on another try."""
    puppet: PuppetCase | None = None
    transcript: Json | None = None
    """A client's `command`, `status`, `stdout` and `stderr`."""
