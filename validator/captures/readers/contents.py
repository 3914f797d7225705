"""The result of reading a file: its captures, and the entries that could not be read."""

from dataclasses import dataclass, field

from ..capture import Capture, CaptureError


class NothingToCheck(CaptureError):
    """The file is not damaged, but is about something else."""


@dataclass(frozen=True)
class Damage:
    """An entry that cannot be read. `is_torn_end` is what a crash leaves: a last line, cut short."""

    message: str
    line: bytes = b""
    is_torn_end: bool = False


@dataclass(frozen=True)
class File:
    """`is_bare` means responses without captures around them. `notices` tell how the file was read."""

    entries: list[Capture | Damage]
    is_bare: bool = False
    notices: list[str] = field(default_factory=list[str])

    @property
    def captures(self) -> list[Capture]:
        return [entry for entry in self.entries if isinstance(entry, Capture)]

    @property
    def damage(self) -> list[Damage]:
        return [entry for entry in self.entries if isinstance(entry, Damage)]
