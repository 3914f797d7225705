"""The scripted server. It plays a script to a gateway or a client in any dialect, valid or with a fault."""

from .reply import SIGNATURE, ScriptedReply
from .scenario import PLAIN_ANSWER, Played, load_played, played
from .server import Visit, scripted_server
from .variants import RETRY_AFTER, Variant, respond, rewritten

__all__ = [
    "PLAIN_ANSWER", "RETRY_AFTER", "SIGNATURE", "Played", "ScriptedReply", "Variant", "Visit", "load_played", "played",
    "respond", "rewritten", "scripted_server",
]  # fmt: skip
