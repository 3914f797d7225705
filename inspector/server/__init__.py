"""Serves the page and its data over HTTP."""

from .routes import Inspector
from .store import Store

__all__ = ["Inspector", "Store"]
