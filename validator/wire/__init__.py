"""From the bytes of a response to its events."""

from .body import BodyReader
from .fast_path import FastPath
from .frame_pattern import FramePattern, Hole
from .framing import is_whole, unglue
from .inflate import READABLE, Inflater, inflate
from .opening import is_enough_to_tell, opens_a_stream
from .sse import BOM, Flaw, Frame, FrameKind, Parser, frames_of
from .stream import StreamReader
from .unchecked import UncheckedStream, cause_of
from .whole import dialect_of_bytes, is_stream, objects_of, payloads_of

__all__ = [
    "BOM", "READABLE", "BodyReader", "FastPath", "Flaw", "Frame", "FrameKind", "FramePattern", "Hole", "Inflater",
    "Parser", "StreamReader", "UncheckedStream", "cause_of", "dialect_of_bytes", "frames_of", "inflate",
    "is_enough_to_tell", "is_stream", "is_whole", "objects_of", "opens_a_stream", "payloads_of", "unglue",
]  # fmt: skip
