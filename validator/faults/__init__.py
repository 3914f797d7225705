"""Named faults that turn a sound reply into a faulty one, to test checkers and clients with."""

from . import chat_calls, chat_endings, chat_fields, framing, messages, responses
from .registry import FAULTS, Effect, Fault
from .wire import Wire

__all__ = [
    "FAULTS",
    "Effect",
    "Fault",
    "Wire",
    "chat_calls",
    "chat_endings",
    "chat_fields",
    "framing",
    "messages",
    "responses",
]
