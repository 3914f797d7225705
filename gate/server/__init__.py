"""The server under test: launching it, finding what it offers, and sending it requests."""

from .answer import Answer
from .client import BUSY, Client
from .commands import CommandRedactor
from .discovery import find_server, open_sessions
from .launch import launched
from .puppets import adopt_likeness, find_puppet
from .readback import ORDER, Heard, Unheard, Unread, read_prompt
from .session import Session
from .target import Target, parse_url

__all__ = [
    "BUSY", "ORDER", "Answer", "Client", "CommandRedactor", "Heard", "Session", "Target", "Unheard", "Unread",
    "adopt_likeness", "find_puppet", "find_server", "launched", "open_sessions", "parse_url", "read_prompt",
]  # fmt: skip
