"""What is kept of a finished exchange, and the file that it is written to. It needs no aiohttp."""

from .exchange import MAX_KEPT_BODY, MAX_UNCHECKED_BODY, Outcome, Tape
from .recorder import Recorder, Recording
from .timing import Timing, frames_of, is_stream, seconds_taken
from .writer import Spool

__all__ = [
    "MAX_KEPT_BODY", "MAX_UNCHECKED_BODY", "Outcome", "Recorder", "Recording", "Spool", "Tape", "Timing", "frames_of",
    "is_stream", "seconds_taken",
]  # fmt: skip
