"""Rescue mode's repairs: extracting calls and reasoning from a reply's text, and casting arguments.

They run after the outbox, on events that the checks have already made valid. They flag nothing: the checks report the
same faults in every mode, from the whole reply. Each dialect has its own editor, built on these classes.
"""

from .blocks import BlockEditor
from .editor import REPAIRS, Addition, Editor, Piece, Reader, Track, end, pause, put
from .passage import Passage

__all__ = ["REPAIRS", "Addition", "BlockEditor", "Editor", "Passage", "Piece", "Reader", "Track", "end", "pause", "put"]
