"""One scenario's run, and the comparisons that its verifier builds on."""

from .determinism import is_deterministic, is_proven, persists, repeat
from .differences import settled_text
from .elicit import elicit
from .trial import Evidence, Trial
from .twins import Twins, query_twins

__all__ = [
    "Evidence", "Trial", "Twins", "elicit", "is_deterministic", "is_proven",
    "persists", "query_twins", "repeat", "settled_text",
]  # fmt: skip
