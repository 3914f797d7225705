"""How the proxy is set up."""

from dataclasses import dataclass, field

from ..validator import Mode, Policy


@dataclass(frozen=True)
class Settings:
    upstream: str
    mode: Mode = Mode.REPORT
    policy: Policy = field(default_factory=Policy.default)
    host: str = "127.0.0.1"
    port: int = 0
    keep_captures: bool = False
    head_wait: float = 3.0
    """Seconds for which the headers wait for a first event, which may turn out to be an error."""
    connect_timeout: float = 30.0
