"""The one server that requests go to."""

import re
import socket
import ssl
from os import strerror

import aiohttp
from aiohttp import StreamReader
from multidict import CIMultiDict
from yarl import URL

from .settings import Settings

MAX_HEADER = 2**16

_VERSION_SEGMENT = re.compile(r"/v\d+\w*(/|$)")
_API_PATH = re.compile(r"/(chat|completions|responses|messages|models|embeddings)(/|$)")


def parse_upstream(address: str) -> URL:
    """Raises ValueError, with a message that leaves out the address because it may hold a password."""
    try:
        url = URL(address if "://" in address else f"http://{address}")
    except ValueError:
        url = URL()
    if url.scheme not in ("http", "https") or not url.host or " " in url.host:
        raise ValueError("expected an http or https URL, such as http://127.0.0.1:8000/v1")
    return url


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
        self.own_headers: dict[str, str] = {}
        if url.user or url.password:
            self.own_headers["Authorization"] = aiohttp.encode_basic_auth(url.user or "", url.password or "")
        # Each of these undoes a default that suits a client and not a proxy.
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(
                limit=0, ssl=ssl.create_default_context() if url.scheme == "https" else True
            ),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(total=None, sock_connect=settings.connect_timeout),
            auto_decompress=False,
            skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
            max_line_size=MAX_HEADER,
            max_field_size=MAX_HEADER,
        )

    def url_for(self, target: URL) -> URL:
        """Only the path and the query come from the client, so no request can name another host."""
        base = self._url
        return URL.build(
            scheme=base.scheme,
            authority=base.host_port_subcomponent or "",
            path=upstream_path(base.raw_path, "/" + target.raw_path.removeprefix("/")),
            query_string="&".join(filter(None, (base.raw_query_string, target.raw_query_string))),
            encoded=True,
        )

    async def send(
        self, method: str, url: URL, headers: CIMultiDict[str], body: bytes | StreamReader | None
    ) -> aiohttp.ClientResponse:
        return await self._session.request(method, url, headers=headers, data=body, allow_redirects=False)

    def describe(self, error: Exception) -> str:
        """Why a request got no response. The exception's own text may hold the URL's secrets."""
        if isinstance(error, aiohttp.ClientConnectorCertificateError):
            reason = getattr(error.certificate_error, "verify_message", "its certificate is not trusted")
            return f"cannot verify the upstream at {self.name}: {reason}"
        if isinstance(error, aiohttp.ClientConnectorError):
            cause = error.os_error
            has_errno = cause.errno and not isinstance(cause, ssl.SSLError | socket.gaierror)
            reason = strerror(cause.errno or 0) if has_errno else cause.strerror or type(cause).__name__
            return f"cannot reach the upstream at {self.name}: {reason}"
        if isinstance(error, TimeoutError):
            return f"cannot reach the upstream at {self.name}: connecting timed out"
        if isinstance(error, aiohttp.ClientResponseError):
            return f"the upstream at {self.name} answered with something other than HTTP"
        return f"the upstream at {self.name} closed the connection without a response"

    async def close(self) -> None:
        await self._session.close()
