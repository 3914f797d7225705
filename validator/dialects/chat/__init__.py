"""Chat Completions."""

from .convert import gather, scatter
from .dialect import Chat
from .message import Message
from .reply import write_chunks
from .spec import CHAT

__all__ = ["CHAT", "Chat", "Message", "gather", "scatter", "write_chunks"]
