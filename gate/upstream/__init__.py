"""The scripted server. It plays a script in any dialect, soundly or with any fault, to a gateway or a client."""

from .dialects import SIGNATURE, write
from .failures import CAUSES, RETRY_AFTER, midway
from .scenario import PLAIN_ANSWER, Played, load_played, played
from .server import Visit, scripted_server
from .turn import Part, Turn
from .variants import Variant, respond, rewritten

__all__ = [
    "CAUSES", "PLAIN_ANSWER", "RETRY_AFTER", "SIGNATURE", "Part", "Played", "Turn", "Variant", "Visit", "load_played",
    "midway", "played", "respond", "rewritten", "scripted_server", "write",
]  # fmt: skip
