"""What is wrong with a request, or why it was refused."""

from dataclasses import dataclass

from ..checks import Exchange
from ..findings import Blame, describe, rules
from ..protocol import Json, Path, as_text, objects_in, quote, show_path

_NO_CAUSE = ("request-refused", "default")


@dataclass(frozen=True)
class Diagnosis:
    """What is wrong with a request, as a rule of the family `requests` and a case of its message.

    `subject` is what the message is about, in words. `paths` are the places in the request, the clearest first, and
    `names` the roles, keywords or types that they concern. `status` and `said` are the server's status and message, if
    it refused.
    """

    rule: str
    case: str = "default"
    subject: str = ""
    paths: tuple[Path, ...] = ()
    names: tuple[str, ...] = ()
    status: int | None = None
    said: str = ""
    lacks_the_field: bool = False
    """The server does not support the parameter at all, whatever its value."""

    @property
    def cause(self) -> str:
        return describe(rules()[self.rule], self.case, {"subject": self.subject})

    @property
    def place(self) -> str | None:
        return show_path(self.paths[0])[:200] if self.paths else None

    @property
    def blame(self) -> Blame:
        return rules()[self.rule].blame(self.case)

    @property
    def faults_the_request(self) -> bool:
        """Whether something in the request is known to be the cause."""
        return self.rule not in ("server-failed", "access-refused") and (self.rule, self.case) != _NO_CAUSE

    @property
    def message(self) -> str:
        place = f"{self.place}: " if self.place else ""
        answer = f"answered {self.status}" if (self.status or 0) >= 400 else "said"
        return f"{place}{self.cause}" + (f". The server {answer}: {quote(self.said, 400)}" if self.said else "")

    def to_json(self) -> Json:
        return {"rule": self.rule, "case": self.case, "subject": self.subject, "place": self.place}

    @classmethod
    def from_json(cls, data: Json, status: int | None, said: str) -> "Diagnosis | None":
        """Load a stored diagnosis. None if this version of wirelint does not know its rule or case."""
        rule, case, subject, place = (as_text(data.get(key)) for key in ("rule", "case", "subject", "place"))
        paths = ((place,),) if place else ()
        return cls(rule, case, subject, paths, (), status, said) if is_known(rule, case) else None

    def report(self, exchange: Exchange) -> None:
        """Flag this diagnosis. One with the server's message replaces an earlier finding of the same rule."""
        earlier = exchange.findings.pop(self.rule, None) if self.said else None
        exchange.flag(self.rule, None, self.case, subject=self.subject)
        if (finding := exchange.findings.get(self.rule)) and finding.count == 1:
            finding.message, finding.place, finding.repair = self.message, self.place, earlier and earlier.repair


def stored_diagnoses(entries: object) -> tuple[Diagnosis, ...]:
    return tuple(filter(None, (Diagnosis.from_json(entry, None, "") for entry in objects_in(entries))))


def is_known(rule: str, case: str = "default") -> bool:
    return rule in rules() and rules()[rule].family == "requests" and case in rules()[rule].messages


def listed(names: tuple[str, ...], otherwise: str) -> str:
    """Quote up to four names as an English list, or return `otherwise` if there are none."""
    quoted = [quote(name, 60) for name in names[:4]] + ([f"{len(names) - 4} more"] if len(names) > 4 else [])
    return " and ".join(filter(None, [", ".join(quoted[:-1]), *quoted[-1:]])) or otherwise
