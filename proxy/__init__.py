"""The proxy: it relays every request to one upstream, and checks the replies that are in a known dialect."""

from .settings import Settings

__all__ = ["Settings"]
