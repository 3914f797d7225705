"""Chooses and plays captures for a client. `mock` does so in the client's own process, without aiohttp."""

from .conversation import Conversation
from .library import NAME_HEADER, Answer, Library
from .playback import Playback, with_faults
from .schedule import Schedule

__all__ = ["NAME_HEADER", "Answer", "Conversation", "Library", "Playback", "Schedule", "with_faults"]
