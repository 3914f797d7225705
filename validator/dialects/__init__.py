"""The four protocols. Each has a `Spec`, for the rest of the project, and a `Dialect` that checks one reply."""

from .base import SECONDS_AFTER_THE_END, Dialect
from .chat import gather, scatter
from .messages import gather_message
from .registry import (
    DIALECTS,
    dialect_named,
    dialect_of_bytes,
    dialect_of_route,
    error_body,
    reason_not_to_check,
    summarise_event,
)
from .responses import scatter_response
from .spec import Spec

__all__ = [
    "DIALECTS", "SECONDS_AFTER_THE_END", "Dialect", "Spec", "dialect_named", "dialect_of_bytes", "dialect_of_route",
    "error_body", "gather", "gather_message", "reason_not_to_check", "scatter", "scatter_response", "summarise_event",
]  # fmt: skip
