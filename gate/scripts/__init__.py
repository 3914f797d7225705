"""The one comparison of a reply with what the model is known to have written. No I/O."""

from .comparison import Mismatch, compare, format_calls, is_subsequence
from .recited import compare_recital, compare_usage
from .written import Span, Written

__all__ = [
    "Mismatch", "Span", "Written", "compare", "compare_recital", "compare_usage", "format_calls", "is_subsequence",
]  # fmt: skip
