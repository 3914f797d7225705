"""Scripts that are made up from a seed, and shrunk when they fail. No I/O. It needs the `puppet` extra."""

from .search import Cause, search
from .strategies import Sample

__all__ = ["Cause", "Sample", "search"]
