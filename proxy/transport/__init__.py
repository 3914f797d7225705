"""The connections to the client and to the upstream. No other folder depends on aiohttp's internals."""

from .converted import Converted
from .downstream import Downstream
from .frames import MessageEditor
from .headers import accept_only_readable, coding_of, end_to_end
from .inbound import MAX_REQUEST, Inbound
from .listener import BACKLOG, listen, new_loop, raise_file_limit, url_of
from .request_json import TooLarge, packed, parse_request
from .tap import Tap
from .tunnel import tunnel, wants_websocket
from .upstream import MAX_HEADER, Unanswered, Upstream, own_headers, parse_upstream, tls_context, url_holds_key

__all__ = [
    "BACKLOG", "MAX_HEADER", "MAX_REQUEST", "Converted", "Downstream", "Inbound", "MessageEditor", "Tap", "TooLarge",
    "Unanswered", "Upstream", "accept_only_readable", "coding_of", "end_to_end", "listen", "new_loop", "own_headers",
    "packed", "parse_request", "parse_upstream", "raise_file_limit", "tls_context", "tunnel", "url_holds_key", "url_of",
    "wants_websocket",
]  # fmt: skip
