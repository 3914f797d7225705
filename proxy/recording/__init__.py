"""What is kept of a finished exchange, and the file that it is written to. It needs no aiohttp."""

from .exchange import MAX_KEPT_BODY, MAX_UNCHECKED_BODY, VERDICTS, CaptureBuilder, RelayedExchange
from .recorder import Recorder, RecorderSettings
from .timing import Timing, frames_of, is_stream, seconds_taken
from .writer import BackgroundWriter

__all__ = [
    "MAX_KEPT_BODY",
    "MAX_UNCHECKED_BODY",
    "VERDICTS",
    "BackgroundWriter",
    "CaptureBuilder",
    "Recorder",
    "RecorderSettings",
    "RelayedExchange",
    "Timing",
    "frames_of",
    "is_stream",
    "seconds_taken",
]  # fmt: skip
