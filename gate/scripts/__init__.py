"""The one comparison of a reply with what the model is known to have written. No I/O."""

from .comparison import Mismatch, compare, format_calls, is_subsequence, squeezed
from .cuts import close_cuts, distinct_cuts
from .recited import compare_recital, compare_usage, written_up_to
from .written import Span, Written

__all__ = [
    "Mismatch", "Span", "Written", "close_cuts", "compare", "compare_recital", "compare_usage", "distinct_cuts",
    "format_calls", "is_subsequence", "squeezed", "written_up_to",
]  # fmt: skip
