"""The scripted server. It plays a script in any dialect, soundly or with any fault, to a gateway or a client."""

from .dialects import write
from .failures import CAUSES, RETRY_AFTER
from .scenario import PLAIN_ANSWER, Played, load_played, played
from .server import MODEL, Visit, scripted_server
from .turn import Part, Turn
from .variants import respond, rewritten

__all__ = [
    "CAUSES", "MODEL", "PLAIN_ANSWER", "RETRY_AFTER", "Part", "Played", "Turn", "Visit", "load_played", "played",
    "respond", "rewritten", "scripted_server", "write",
]  # fmt: skip
