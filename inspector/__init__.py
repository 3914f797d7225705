"""A page that shows exchanges. Writing it as one file needs no aiohttp; `server` serves it live."""

from .entry import Entry
from .page import standalone_page
from .pairs import pair_conversations, pair_replies
from .reply import SentReply, sent_reply
from .tested import Annotation, Counterpart, PuppetCase, Tested

__all__ = [
    "Annotation", "Counterpart", "Entry", "PuppetCase", "SentReply", "Tested", "pair_conversations", "pair_replies",
    "sent_reply", "standalone_page",
]  # fmt: skip
