"""A finding as the gate keeps it, and what tells one fault from another."""

from dataclasses import dataclass, field, replace

from ...validator import Finding
from ...validator.protocol import Json

_MODES = {True: "stream", False: "body", None: None}


@dataclass(frozen=True)
class Signature:
    """Identifies a kind of failure. A scenario keeps one finding for each, and a baseline lists them."""

    rule: str
    mode: str | None = None
    part: str | None = None
    change: str | None = None

    @property
    def cause(self) -> "Signature":
        """The same failure in either mode. Reports group findings by it."""
        return replace(self, mode=None)

    def covers(self, other: "Signature") -> bool:
        """Whether `other` matches this signature. A field that is None here matches anything."""
        details = (self.mode, other.mode), (self.part, other.part), (self.change, other.change)
        return self.rule == other.rule and all(mine in (None, theirs) for mine, theirs in details)

    def __str__(self) -> str:
        details = ", ".join(filter(None, (self.mode, self.part, self.change)))
        return f"{self.rule} ({details})" if details else self.rule


@dataclass(frozen=True)
class Evidence:
    """A finding, and the first exchange that showed it. A `known` one is in the baseline."""

    finding: Finding
    exchange: str | None = None
    stream: bool | None = None
    curl: str | None = None
    known: bool = False
    part: str | None = None
    """The part of the reply, or the field, if the rule can be about several."""
    change: str | None = None
    """Whether the stream has `lost`, `added` or `changed` some of that part, against the non-streamed reply."""
    added: bool = False
    """Whether this run added it to the baseline."""
    repeated: bool = False
    """Whether the `PLAINEST` scenario already fails for it, so that it does not fail this one."""
    twin: str | None = None
    """The other exchange, if the finding is about how a stream and a non-streamed reply differ."""
    script: Json | None = field(default=None, compare=False)
    """The generated script that showed it, as a scripts file's mapping from name to entry."""
    facts: Json = field(default_factory=dict[str, object], compare=False, repr=False)
    """For the gate's own rules, the untruncated values behind the message, such as `expected` and `got`."""

    @property
    def signature(self) -> Signature:
        return Signature(self.finding.rule, _MODES[self.stream], self.part, self.change)

    def to_json(self) -> Json:
        details = {"exchange": self.exchange, "stream": self.stream, "curl": self.curl, "known": self.known}
        details |= {"script": self.script} if self.script else {}
        details |= {"twin": self.twin} if self.twin else {}
        return self.finding.to_json() | details | {"part": self.part, "change": self.change, "repeated": self.repeated}
