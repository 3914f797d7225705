"""The request's side: the client's faults, why a server refused, and what to send it instead."""

from .adapter import MOST_ADAPTATIONS, Adapter, Next
from .causes import diagnose, diagnose_exchange, diagnose_failure
from .diagnosis import Diagnosis, listed, stored_diagnoses
from .edits import BETA_HEADER, DeclaredEdits
from .memory import Memory
from .outgoing import Outgoing, RequestRepairs
from .prefixes import Prefixes, has_missed_the_cache
from .refusal import known_parameters
from .rewrites import REWRITES
from .tries import Try, as_sent, with_findings_of

__all__ = [
    "BETA_HEADER", "MOST_ADAPTATIONS", "REWRITES", "Adapter", "DeclaredEdits", "Diagnosis", "Memory", "Next",
    "Outgoing", "Prefixes", "RequestRepairs", "Try", "as_sent", "diagnose", "diagnose_exchange", "diagnose_failure",
    "has_missed_the_cache", "known_parameters", "listed", "stored_diagnoses", "with_findings_of",
]  # fmt: skip
