"""The server under test: launching it, finding what it offers, and sending it requests."""

from .answer import Answer
from .client import BUSY, Client
from .discovery import find_server, open_sessions
from .launch import launched
from .puppets import find_puppet
from .session import Session
from .target import Target, parse_url

__all__ = [
    "BUSY", "Answer", "Client", "Session", "Target", "find_puppet", "find_server", "launched", "open_sessions",
    "parse_url",
]  # fmt: skip
