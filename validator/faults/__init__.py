"""Named faults that turn a valid reply into a faulty one, to test checkers and clients with."""

# Importing these modules registers their faults.
from . import chat_calls, chat_content, chat_endings, chat_fields, framing, messages, responses
from .failures import CAUSES, FAILURES, midway
from .legal import LEGAL_FORMS
from .registry import FAULTS, Effect, Fault, faults_named
from .wire import DONE_FRAME, Wire

__all__ = [
    "CAUSES", "DONE_FRAME", "FAILURES", "FAULTS", "LEGAL_FORMS", "Effect", "Fault", "Wire", "chat_calls",
    "chat_content", "chat_endings", "chat_fields", "faults_named", "framing", "messages", "midway", "responses",
]  # fmt: skip
