"""A page that shows exchanges. Writing it as one file needs no aiohttp; `server` serves it live."""

from .entry import Entry
from .page import standalone_page

__all__ = ["Entry", "standalone_page"]
