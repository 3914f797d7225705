"""Named faults that turn a sound reply into a faulty one, to test checkers and clients with."""

from . import chat_calls, chat_content, chat_endings, chat_fields, conduct, framing, losses, messages, responses
from .registry import FAULTS, GATE_FAULTS, Effect, Fault, faults_named
from .wire import Wire

__all__ = [
    "FAULTS",
    "GATE_FAULTS",
    "Effect",
    "Fault",
    "Wire",
    "chat_calls",
    "chat_content",
    "chat_endings",
    "chat_fields",
    "conduct",
    "faults_named",
    "framing",
    "losses",
    "messages",
    "responses",
]
