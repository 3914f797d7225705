"""The four protocols. Each has a `Spec`, for the rest of the project, and a `Dialect` that checks one reply."""

from .base import SECONDS_AFTER_THE_END, Dialect
from .registry import (
    DIALECTS,
    MAIN,
    dialect_named,
    dialect_of_route,
    error_body,
    reason_not_to_check,
    spec_of,
    summarise_event,
)
from .spec import Spec
from .writing import Draft

__all__ = [
    "DIALECTS", "MAIN", "SECONDS_AFTER_THE_END", "Dialect", "Draft", "Spec", "dialect_named", "dialect_of_route",
    "error_body", "reason_not_to_check", "spec_of", "summarise_event",
]  # fmt: skip
