"""Keeps credentials and private text out of what is shown or stored."""

from .credentials import REDACTED, clean_variable, is_harmless_header, is_secret, is_secret_setting
from .echoes import EchoFilter
from .mask import Masker, blot
from .redactor import Redactor

__all__ = [
    "REDACTED", "EchoFilter", "Masker", "Redactor", "blot", "clean_variable", "is_harmless_header", "is_secret",
    "is_secret_setting",
]  # fmt: skip
