"""A puppet with a real model's tokenizer and chat template. This folder needs the `puppet` extra."""

from .conversion import to_description
from .likeness import Likeness, make_likeness, read_likeness
from .source import Source, read_source
from .tokenizer import Tokenizer

__all__ = ["Likeness", "Source", "Tokenizer", "make_likeness", "read_likeness", "read_source", "to_description"]
