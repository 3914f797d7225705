"""What is kept of an exchange, and the file that it is written to. It needs no aiohttp."""

from .exchange import (
    MAX_KEPT_BODY,
    MAX_UNCHECKED_BODY,
    VERDICTS,
    CaptureBuilder,
    OpenExchange,
    Progress,
    RelayedExchange,
)
from .pace import SHORTEST_STALL, PaceMeter, Silence
from .recorder import Recorder, RecorderSettings
from .timing import Timing, is_stream, seconds_taken
from .writer import BackgroundWriter

__all__ = [
    "MAX_KEPT_BODY", "MAX_UNCHECKED_BODY", "SHORTEST_STALL", "VERDICTS", "BackgroundWriter", "CaptureBuilder",
    "OpenExchange", "PaceMeter", "Progress", "Recorder", "RecorderSettings", "RelayedExchange", "Silence", "Timing",
    "is_stream", "seconds_taken",
]  # fmt: skip
