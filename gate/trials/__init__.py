"""One scenario's run, and the comparisons that its verifier builds on."""

from .determinism import is_deterministic, is_proven, may_vary, persists, repeat
from .differences import settled_text
from .elicit import LIKE_A_MARKER, elicit
from .evidence import Evidence, Signature
from .grammars import forced_token
from .trial import Trial
from .twins import Twins, note_differences, query_twins

__all__ = [
    "LIKE_A_MARKER", "Evidence", "Signature", "Trial", "Twins", "elicit", "forced_token", "is_deterministic",
    "is_proven", "may_vary", "note_differences", "persists", "query_twins", "repeat", "settled_text",
]  # fmt: skip
