"""The result of reading a file: its captures, and the entries that could not be read."""

from dataclasses import dataclass, field

from ..capture import Capture, CaptureError


class NothingToCheck(CaptureError):
    """The file is not damaged, but holds no LLM traffic that can be checked."""


@dataclass(frozen=True)
class Damage:
    """An entry that cannot be read. `is_torn_end` marks a truncated last line, as a crash leaves it."""

    message: str
    line: bytes = b""
    is_torn_end: bool = False


@dataclass(frozen=True)
class File:
    """The entries read from one file. `is_bare` means raw responses, not captures. `notices` say how it was read."""

    entries: list[Capture | Damage]
    is_bare: bool = False
    notices: list[str] = field(default_factory=list[str])

    @property
    def captures(self) -> list[Capture]:
        return [entry for entry in self.entries if isinstance(entry, Capture)]

    @property
    def damage(self) -> list[Damage]:
        return [entry for entry in self.entries if isinstance(entry, Damage)]
