"""Anthropic Messages."""

from .convert import gather as gather_message
from .dialect import Messages

__all__ = ["Messages", "gather_message"]
