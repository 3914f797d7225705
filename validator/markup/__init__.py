"""Parses a model's raw text for tool calls and reasoning, and casts arguments to their schema's types.

Nothing here knows about dialects or events. Text goes in piece by piece, and spans come out.
"""

from .casts import Caster, cast
from .formats import formats
from .markers import all_markers, call_openers, markup_words, may_hold_markup, stray_markers, sure_ends
from .nested import ITEM
from .offer import Offer
from .reasoning import bare_closer
from .scanner import Scanner, scan_reasoning
from .schema import type_of
from .spans import Span, Splitter, joined
from .strays import SHAPES, stray_marker

__all__ = [
    "ITEM", "SHAPES", "Caster", "Offer", "Scanner", "Span", "Splitter", "all_markers", "bare_closer", "call_openers",
    "cast", "formats", "joined", "markup_words", "may_hold_markup", "scan_reasoning", "stray_marker", "stray_markers",
    "sure_ends", "type_of",
]  # fmt: skip
