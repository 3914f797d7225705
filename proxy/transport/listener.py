"""Listening sockets, and the process that serves them."""

import asyncio
import socket
import sys
from contextlib import suppress

from yarl import URL

BACKLOG = 2048

_MOST_FILES = (2**20, 10240)  # macOS refuses the first.


def listen(host: str, port: int) -> socket.socket:
    """Open a listening socket, on IPv4 if the name has both kinds, since every client tries that. Raises OSError."""
    try:
        found = socket.getaddrinfo(host or None, port, type=socket.SOCK_STREAM, flags=socket.AI_PASSIVE)
    except UnicodeError:
        raise socket.gaierror(socket.EAI_NONAME, "that is not a host name") from None
    family, _, _, _, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
    return socket.create_server(address, family=family, backlog=BACKLOG)


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return str(URL.build(scheme="http", host=host, port=port))


def new_loop() -> asyncio.AbstractEventLoop:
    try:
        import uvloop
    except ImportError:
        return asyncio.new_event_loop()
    return uvloop.new_event_loop()


def raise_file_limit() -> None:
    """Raise the limit on open files. Each stream takes two sockets, and the usual limit is 1,024 or 256."""
    if sys.platform == "win32":
        return
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    for most in _MOST_FILES:
        with suppress(ValueError, OSError):
            wanted = most if hard == resource.RLIM_INFINITY else min(most, hard)
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
            return
