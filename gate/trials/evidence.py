"""A finding as the gate keeps it, and what tells one fault from another."""

from dataclasses import dataclass, field

from ...validator import Finding
from ...validator.protocol import Json

_MODES = {True: "stream", False: "body", None: None}


@dataclass(frozen=True)
class Signature:
    """A scenario keeps one finding for each signature, and a baseline lists signatures."""

    rule: str
    mode: str | None = None
    part: str | None = None
    change: str | None = None

    def covers(self, other: "Signature") -> bool:
        """What this one leaves out may be anything in the other."""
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
    """Between twins, whether the stream has `lost`, `added` or `changed` some of that part."""
    added: bool = False
    """This run has put it in the baseline."""
    repeated: bool = False
    """The plainest reply has it too, and is failed for it. So it does not fail this scenario."""
    script: Json | None = field(default=None, compare=False)
    """The generated script that showed it, by its name, as a scripts file has it."""
    facts: Json = field(default_factory=dict[str, object], compare=False, repr=False)
    """What the message of one of the gate's own rules was made from, such as `expected` and `got`, at full length."""

    @property
    def signature(self) -> Signature:
        return Signature(self.finding.rule, _MODES[self.stream], self.part, self.change)

    def to_json(self) -> Json:
        details = {"exchange": self.exchange, "stream": self.stream, "curl": self.curl, "known": self.known}
        details |= {"script": self.script} if self.script else {}
        return self.finding.to_json() | details | {"part": self.part, "change": self.change, "repeated": self.repeated}
