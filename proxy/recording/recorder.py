"""Appends captures to a file, from a thread, so that a slow or full disk does not hold up the traffic."""

import logging
import mmap
import os
import stat
from contextlib import suppress
from dataclasses import dataclass
from io import FileIO
from itertools import pairwise
from pathlib import Path

from ...validator import Capture, Level
from ...validator.captures import mask
from ...validator.protocol import parse
from .exchange import RelayedExchange
from .writer import BackgroundWriter

_log = logging.getLogger(__name__)

_MAX_QUEUED = 64 * 2**20
_PRIVATE = 0o600  # Captures hold prompts.
_LINE_START = b'{"name":'


@dataclass(frozen=True)
class RecorderSettings:
    """Where to record, and what. A file that would pass `max_size` bytes becomes FILE.1, and `keep` are kept."""

    path: Path
    max_size: int | None = None
    keep: int = 5
    only_faulty: bool = False
    masks: bool = False


class Recorder:
    """Writes captures to a file. Opening raises OSError; a later failure to write is counted in `dropped`."""

    def __init__(self, settings: RecorderSettings) -> None:
        self._settings = settings
        self._file = _open(settings.path)
        self._trouble: str | None = None
        self._writer = BackgroundWriter(self._write, _MAX_QUEUED)

    @property
    def dropped(self) -> int:
        return self._writer.dropped

    @property
    def queued(self) -> int:
        return self._writer.queued

    def abandon(self) -> None:
        """Make `close` drop what is queued. A signal handler may call this."""
        self._writer.abandon()

    def add(self, exchange: RelayedExchange) -> None:
        capture = exchange.capture
        if capture is None or (self._settings.only_faulty and not exchange.result.reaches(Level.WARNING)):
            return
        if not self._writer.put(capture, exchange.size + 2**10):
            self._complain("it cannot be written fast enough")

    def close(self) -> None:
        self._writer.close()
        self._file.close()

    def _write(self, capture: Capture) -> bool:
        try:
            with self._writer.computing():
                line = (mask(capture) if self._settings.masks else capture).to_line()
            self._append(line)
        except Exception as error:  # Whatever went wrong with this capture, the next may be fine.
            self._complain((isinstance(error, OSError) and error.strerror) or type(error).__name__)
            return False
        self._trouble = None
        return True

    def _append(self, line: bytes) -> None:
        size, limit = os.fstat(self._file.fileno()).st_size, self._settings.max_size
        if limit is not None and size and size + len(line) > limit:
            self._rotate()
            size = 0
        rest = memoryview(line)
        try:
            while rest:
                rest = rest[self._file.write(rest) :]
        except OSError:
            with suppress(OSError):
                self._file.truncate(size)  # Half a line would spoil the next one too.
            raise

    def _rotate(self) -> None:
        path = self._settings.path
        names = [path, *(Path(f"{path}.{number}") for number in range(1, self._settings.keep + 1))]
        # If the last attempt could not open the new file, another shift would push every old one out.
        for newer, older in reversed(list(pairwise(names))) if path.exists() else ():
            with suppress(FileNotFoundError):
                newer.replace(older)
        full, self._file = self._file, _open(path)
        full.close()

    def _complain(self, trouble: str) -> None:
        if trouble != self._trouble:
            self._trouble = trouble
            _log.warning("exchanges are missing from %s: %s", self._settings.path, trouble)


def _open(path: Path) -> FileIO:
    file = FileIO(path, "a+", opener=lambda name, flags: os.open(name, flags, _PRIVATE))
    try:
        status = os.fstat(file.fileno())
        if stat.S_ISREG(status.st_mode):
            if status.st_mode & 0o077:
                path.chmod(_PRIVATE)
            if status.st_size:
                _mend_last_line(file)
    except OSError:
        file.close()
        raise
    return file


def _mend_last_line(file: FileIO) -> None:
    """A killed proxy may have left half a line, which readers forgive only at the end of a file."""
    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        start = data.rfind(b"\n") + 1
        last = data[start:]
    if last and _LINE_START.startswith(last[: len(_LINE_START)]) and parse(last) is None:
        file.truncate(start)
    elif last:
        file.write(b"\n")
