"""The reply writers, one for each dialect. Each writes the same events as a stream, or as one body."""

from .chat import ChatWriter
from .completions import CompletionWriter
from .messages import MessagesWriter
from .responses import ResponsesWriter
from .writer import Writer

__all__ = ["ChatWriter", "CompletionWriter", "MessagesWriter", "ResponsesWriter", "Writer"]
