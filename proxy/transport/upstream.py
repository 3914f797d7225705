"""The HTTP client for the one upstream server."""

import re
import socket
import ssl
from collections.abc import AsyncIterator
from math import inf
from os import strerror

import aiohttp
from multidict import CIMultiDict
from yarl import URL

from ...validator import End
from ...validator.privacy import is_secret
from ..settings import Settings
from .connector import Connector

MAX_HEADER = 2**16

_READ_BUFFER = 2**16
# A request that meets a closing connection cannot be sent again, so idle ones are given up well before servers do
# that: gunicorn after 2 s; uvicorn, llama.cpp and Node after 5 s. A TLS connection is dearer to replace.
_IDLE_SECONDS = {"http": 1.0, "https": 4.0}

_VERSION_SEGMENT = re.compile(r"/v\d+\w*(/|$)")
_API_PATH = re.compile(r"/(chat|completions|responses|messages|models|embeddings)(/|$)")


class Unanswered(Exception):
    """A request got no response. The message says why, and holds no secret."""

    def __init__(self, reason: str, end: End) -> None:
        super().__init__(reason)
        self.end = end


def parse_upstream(address: str) -> URL:
    """Parse the upstream's URL. Raises ValueError, whose message omits the address since it may hold a password."""
    try:
        url = URL(address if "://" in address else f"http://{address}")
    except ValueError:
        url = URL()
    if url.scheme not in ("http", "https") or not url.host or " " in url.host or ":" in (url.user or ""):
        raise ValueError("expected an http or https URL, such as http://127.0.0.1:8000/v1")
    return url


def url_holds_key(url: URL) -> bool:
    return bool(url.user or url.password) or any(map(is_secret, url.query))


def own_headers(url: URL) -> dict[str, str]:
    if not (url.user or url.password):
        return {}
    return {"Authorization": aiohttp.encode_basic_auth(url.user or "", url.password or "")}


def tls_context(settings: Settings) -> ssl.SSLContext:
    """The TLS context for the upstream. A configured CA file replaces the system's. Raises OSError."""
    return ssl.create_default_context(cafile=settings.upstream_ca)


def upstream_path(base: str, path: str) -> str:
    """Join the two so that `/v1` appears once, whether the upstream's URL has it, the client's, or both."""
    base = base.rstrip("/")
    if _VERSION_SEGMENT.search(base) and (path == "/v1" or path.startswith("/v1/")):
        return base + path.removeprefix("/v1")
    return base + path if _API_PATH.match(path) else base.removesuffix("/v1") + path


class Upstream:
    def __init__(self, settings: Settings) -> None:
        self._url = url = parse_upstream(settings.upstream)
        self.name = str(url.with_user(None).with_query(None))
        self.own_headers = own_headers(url)
        self._connect_timeout = settings.connect_timeout
        connect = None if settings.connect_timeout == inf else settings.connect_timeout
        # Each of these undoes a default that suits a client and not a proxy.
        self._session = aiohttp.ClientSession(
            connector=Connector(
                limit=0,
                keepalive_timeout=_IDLE_SECONDS[url.scheme],
                ssl=tls_context(settings) if url.scheme == "https" else True,
            ),
            middlewares=[self._send_once],
            read_bufsize=_READ_BUFFER,
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(total=None, connect=connect),
            auto_decompress=False,
            skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
            max_line_size=MAX_HEADER,
            max_field_size=MAX_HEADER,
        )

    def url_for(self, target: URL) -> URL:
        """The upstream URL for a request. Only the path and query are the client's, so it cannot name another host."""
        base = self._url
        return URL.build(
            scheme=base.scheme,
            authority=base.host_port_subcomponent or "",
            path=upstream_path(base.raw_path, "/" + target.raw_path.removeprefix("/")),
            query_string="&".join(filter(None, (base.raw_query_string, target.raw_query_string))),
            encoded=True,
        )

    async def send(
        self, method: str, url: URL, headers: CIMultiDict[str], body: bytes | AsyncIterator[bytes] | None
    ) -> aiohttp.ClientResponse:
        """Send a request, and return once the response's headers have come. Raises Unanswered."""
        return await self._session.request(method, url, headers=headers, data=body, allow_redirects=False)

    @staticmethod
    def release(response: aiohttp.ClientResponse) -> None:
        """Drop the connection, unless the response was whole and it has gone back to the pool."""
        if response.connection and response.connection.transport:
            response.connection.transport.abort()  # Closing would wait for a server that has stopped reading.
        response.close()

    async def close(self) -> None:
        await self._session.close()

    async def _send_once(
        self, request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        """Raise Unanswered for a connection's error, on which aiohttp would resend a GET, PUT or DELETE."""
        try:
            return await send(request)
        except (aiohttp.ClientError, OSError) as error:
            raise Unanswered(self._describe(error), End.OPEN if isinstance(error, TimeoutError) else End.CUT) from None

    def _describe(self, error: Exception) -> str:
        """Say what went wrong, without the exception's own text, which may hold the URL's secrets."""
        if isinstance(error, aiohttp.ClientConnectorCertificateError):
            reason = getattr(error.certificate_error, "verify_message", "its certificate is not trusted")
            return f"cannot verify the upstream at {self.name}: {reason}"
        if isinstance(error, aiohttp.ClientConnectorError):
            cause = error.os_error
            has_errno = cause.errno and not isinstance(cause, ssl.SSLError | socket.gaierror)
            reason = strerror(cause.errno or 0) if has_errno else cause.strerror or type(cause).__name__
            return f"cannot reach the upstream at {self.name}: {reason}"
        if isinstance(error, TimeoutError):
            return f"cannot reach the upstream at {self.name} in {self._connect_timeout:g} s (--connect-timeout)"
        if isinstance(error, aiohttp.ClientResponseError):
            return f"the upstream at {self.name} answered with something other than HTTP"
        return f"the upstream at {self.name} closed the connection without a response"
