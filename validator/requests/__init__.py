"""The request's side: the client's faults, why a server refused, and what to send it instead."""

from .adapter import MOST_ADAPTATIONS, Adapter, Next
from .causes import diagnose, diagnose_exchange
from .diagnosis import Diagnosis
from .edits import DeclaredEdits
from .memory import Memory
from .outgoing import Outgoing, RequestRepairs
from .rewrites import REWRITES
from .tries import Try, as_sent, with_findings_of

__all__ = [
    "MOST_ADAPTATIONS", "REWRITES", "Adapter", "DeclaredEdits", "Diagnosis", "Memory", "Next", "Outgoing",
    "RequestRepairs", "Try", "as_sent", "diagnose", "diagnose_exchange", "with_findings_of",
]  # fmt: skip
