"""Appends captures to a file."""

import os
from pathlib import Path

from ..validator import Capture


class Recorder:
    """Raises OSError."""

    def __init__(self, path: Path) -> None:
        # Captures hold prompts, so only the user may read them.
        self._file = open(path, "a+b", opener=lambda name, flags: os.open(name, flags, 0o600))  # noqa: SIM115

    def add(self, capture: Capture) -> None:
        self._file.write(capture.to_line())
        self._file.flush()

    def close(self) -> None:
        self._file.close()
