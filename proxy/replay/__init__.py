"""Chooses and replays captures for a client. `mock` does so in the client's own process, without aiohttp."""

from .library import NAME_HEADER, Answer, Library
from .playback import Playback, with_faults
from .schedule import Schedule

__all__ = ["NAME_HEADER", "Answer", "Library", "Playback", "Schedule", "with_faults"]
