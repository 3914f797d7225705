"""A page that shows exchanges. Writing it as one file needs no aiohttp; `server` serves it live."""

from .entry import Counterpart, Entry, PuppetCase, Tested
from .page import standalone_page
from .reply import sent_reply

__all__ = ["Counterpart", "Entry", "PuppetCase", "Tested", "sent_reply", "standalone_page"]
