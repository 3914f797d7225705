"""From the bytes of a response to its events."""

from .body import BodyReader
from .fast_path import FastPath
from .framing import is_whole, unglue
from .sse import BOM, Flaw, Frame, Kind, Parser
from .stream import StreamReader

__all__ = ["BOM", "BodyReader", "FastPath", "Flaw", "Frame", "Kind", "Parser", "StreamReader", "is_whole", "unglue"]
