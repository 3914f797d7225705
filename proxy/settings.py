"""How the proxy is set up."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ..validator import Mode, Policy, rules
from ..validator.faults import Fault
from ..validator.findings import Safety
from ..validator.requests import DeclaredEdits, RequestRepairs
from .replay import Schedule

LONGEST_PAUSE = 5.0


@dataclass(frozen=True)
class Settings:
    """The proxy's settings. Times are in seconds, and infinity means never. Workers get their copy by pickle."""

    upstream: str = field(repr=False)
    mode: Mode = Mode.REPORT
    policy: Policy = field(default_factory=Policy.default)

    upstream_dialect: str | None = None
    """Set to Chat if that is the server's only dialect, so that requests in the others are translated."""
    request_repairs: RequestRepairs = field(default_factory=RequestRepairs)
    edits: tuple[DeclaredEdits, ...] = field(default=(), repr=False)
    retries: int = 2
    """How often rescue mode sends a request again after a failure that came before any output."""
    retry_pause: float = 0.5
    """The pause before the first retry. Each later one is three times as long, up to `LONGEST_PAUSE`."""
    keep_alive: float | None = None
    translated_keep_alive: float = 10.0
    """The default `keep_alive` for a translated stream, which would be silent while the proxy holds its calls."""
    faults: tuple[Fault, ...] = ()
    """The faults to inject into replies."""
    fault_schedule: Schedule = field(default_factory=Schedule)
    injects_on_request: bool = False
    """Whether a client may name a fault for its own reply, in a header."""

    keep_captures: bool = False

    head_wait: float = 3.0
    """How long the headers wait for a first event, which may turn out to be an error."""
    connect_timeout: float = 30.0
    first_byte_timeout: float = 1800.0
    silence_timeout: float = 600.0
    client_timeout: float = 600.0
    drain_timeout: float = 25.0

    upstream_key: str | None = field(default=None, repr=False)
    client_key: str | None = field(default=None, repr=False)
    upstream_ca: Path | None = None
    allowed_origins: frozenset[str] = frozenset()

    @cached_property
    def may_resend(self) -> bool:
        """Whether a request may be edited, or sent a second time."""
        edits = (rule.id for rule in rules().values() if rule.family == "requests" and rule.safety is Safety.RESCUE)
        is_asked_for = bool(self.edits) or any(map(self.policy.allows_repair, edits))
        return self.mode is Mode.RESCUE or (self.mode.repairs and is_asked_for)
