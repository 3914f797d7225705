"""Chat Completions."""

from .conversation import BLOCK_KEYS, REASONING_KEYS
from .convert import gather, scatter
from .dialect import Chat
from .message import Message
from .reply import write_chunks
from .source import ChunkReader, assistant_turn, is_token
from .spec import CHAT

__all__ = [
    "BLOCK_KEYS", "CHAT", "REASONING_KEYS", "Chat", "ChunkReader", "Message", "assistant_turn", "gather", "is_token",
    "scatter", "write_chunks",
]  # fmt: skip
