"""Chat Completions."""

from .convert import gather, scatter
from .dialect import Chat
from .message import Message
from .spec import CHAT

__all__ = ["CHAT", "Chat", "Message", "gather", "scatter"]
