"""A loaded model, and what its chat template and vocabulary say about how it writes."""

from .markup import CallFormat, CallParser, Markup
from .model import Model, load_model, locate, on_cpu
from .template import Template
from .vocabulary import Vocabulary

__all__ = ["CallFormat", "CallParser", "Markup", "Model", "Template", "Vocabulary", "load_model", "locate", "on_cpu"]
