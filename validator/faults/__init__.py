"""Named faults that turn a sound reply into a faulty one, to test checkers and clients with."""

# Importing these modules registers their faults.
from . import chat_calls, chat_content, chat_endings, chat_fields, framing, messages, responses
from .registry import FAULTS, Effect, Fault, faults_named
from .wire import DONE_FRAME, Wire

__all__ = [
    "DONE_FRAME", "FAULTS", "Effect", "Fault", "Wire", "chat_calls", "chat_content", "chat_endings", "chat_fields",
    "faults_named", "framing", "messages", "responses",
]  # fmt: skip
