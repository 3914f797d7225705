"""The repairs that rewrite what a reply says: calls and reasoning lifted out of its text, and arguments cast.

They run behind the outbox, on events that the checks have already made sound, and they judge nothing: the checks report
the same faults in every mode, from the whole reply. Each dialect has an editor of its own, built on these.
"""

from .blocks import BlockEditor
from .editor import REPAIRS, Addition, Editor, Piece, Reader, Track, end, pause, put
from .passage import Passage

__all__ = ["REPAIRS", "Addition", "BlockEditor", "Editor", "Passage", "Piece", "Reader", "Track", "end", "pause", "put"]
