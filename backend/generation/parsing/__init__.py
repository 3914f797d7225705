"""Turns one choice's tokens into events: reply -> parser -> calls -> arguments."""

from .reply import Reply
from .schemas import allowed_types, is_circular, resolved
from .syntax import Syntax, chat_syntax

__all__ = ["Reply", "Syntax", "allowed_types", "chat_syntax", "is_circular", "resolved"]
