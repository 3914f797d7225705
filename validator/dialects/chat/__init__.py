"""Chat Completions."""

from .convert import gather, scatter
from .dialect import Chat
from .message import Message
from .reply import write_chunks
from .source import ChunkReader, assistant_turn, is_token
from .spec import CHAT

__all__ = ["CHAT", "Chat", "ChunkReader", "Message", "assistant_turn", "gather", "is_token", "scatter", "write_chunks"]
