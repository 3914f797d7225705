"""Chat Completions."""

from .dialect import Chat

__all__ = ["Chat"]
