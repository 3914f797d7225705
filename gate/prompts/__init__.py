"""Compares the prompt that a server built with the one that the model's template gives. No I/O."""

from .comparison import Difference, Reference, missing_or_changed, out_of_order, snippets
from .reference import renderings

__all__ = ["Difference", "Reference", "missing_or_changed", "out_of_order", "renderings", "snippets"]
