"""Takes one request to the upstream, and its response through the checker to the client."""

from .access import Access, holds_key, is_loopback
from .relay import Relay

__all__ = ["Access", "Relay", "holds_key", "is_loopback"]
