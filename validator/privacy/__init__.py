"""Keeps credentials and private text out of what is shown or stored."""

from .mask import Masker, blot
from .redactor import REDACTED, Redactor, is_secret, is_secret_setting

__all__ = ["REDACTED", "Masker", "Redactor", "blot", "is_secret", "is_secret_setting"]
