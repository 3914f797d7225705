"""The request's side: the client's faults, why a server refused, and what to send it instead."""

from .adapter import MOST_ADAPTATIONS, Adapter, Next
from .causes import diagnose, diagnose_failure
from .diagnosis import Diagnosis
from .edits import REWRITES, DeclaredEdits
from .history import history_faults
from .memory import Memory
from .opening import Opening
from .tries import Try, as_sent, with_findings_of

__all__ = [
    "MOST_ADAPTATIONS", "REWRITES", "Adapter", "DeclaredEdits", "Diagnosis", "Memory", "Next", "Opening", "Try",
    "as_sent", "diagnose", "diagnose_failure", "history_faults", "with_findings_of",
]  # fmt: skip
