"""The proxy: it relays every request to one upstream, and puts the replies it knows through the validator."""

from .settings import Settings

__all__ = ["Settings"]
