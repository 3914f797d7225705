"""Anthropic Messages."""

from .convert import block_events
from .convert import gather as gather_message
from .dialect import Messages

__all__ = ["Messages", "block_events", "gather_message"]
