"""From the bytes of a response to its events."""

from .body import BodyReader
from .density import has_more_values
from .fast_path import FastPath
from .framing import is_whole, unglue
from .inflate import READABLE, Inflater, inflate
from .sse import BOM, Flaw, Frame, Kind, Parser
from .stream import StreamReader
from .unchecked import UncheckedStream

__all__ = [
    "BOM", "READABLE", "BodyReader", "FastPath", "Flaw", "Frame", "Inflater", "Kind", "Parser", "StreamReader",
    "UncheckedStream", "has_more_values", "inflate", "is_whole", "unglue",
]  # fmt: skip
