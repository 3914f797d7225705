"""Keeps credentials and private text out of what is shown or stored."""

from .mask import Masker, blot
from .redactor import Redactor, is_secret

__all__ = ["Masker", "Redactor", "blot", "is_secret"]
