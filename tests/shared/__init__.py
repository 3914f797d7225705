"""Checks against the recordings and fault cases in ../shared, which are not part of the repository."""

import os
from functools import cache
from pathlib import Path

from wirelint.validator import Capture, read_captures

SHARED = Path(os.environ.get("SHARED", Path(__file__).parents[3] / "shared"))


@cache
def captures(name: str) -> list[Capture]:
    return read_captures((SHARED / name).read_bytes(), name)
