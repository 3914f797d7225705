"""The gate's HTTP client. It returns each exchange as a capture, with the credentials redacted."""

import asyncio
import os
import time
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.request import getproxies, proxy_bypass

import aiohttp

from ...validator import Capture, Checker, End, Request, Response
from ...validator.dialects import DIALECTS
from ...validator.protocol import Json, encode, is_object, retry_after
from .target import Target

BUSY = (429, 503, 529)

_RETRIES = 4
_LONGEST_WAIT = 120.0
_PAUSE = 0.02
"""The seconds of silence after which the client checks whether the reply is already complete."""
_LARGEST_REPLY = 16 * 2**20
_KEPT_HEADERS = ("content-type", "retry-after", "retry-after-ms", "location")


@dataclass(frozen=True)
class Sent:
    """A finished exchange.

    `timed_out` is false for a complete reply that was only left open. `events` counts the events before a time-out.
    """

    capture: Capture
    seconds: float
    timed_out: bool
    events: int


@dataclass
class _Download:
    """The response received so far, kept so that a time-out loses none of it."""

    checker: Checker | None
    status: int | None = None
    headers: dict[str, str] = field(default_factory=dict[str, str])
    body: bytearray = field(default_factory=bytearray)
    progressed_at: float = field(default_factory=time.monotonic)
    _checked: int | None = None

    @property
    def events(self) -> int:
        return checker.events if (checker := self._caught_up()) else 0

    @property
    def patience(self) -> float | None:
        return checker.patience if (checker := self._caught_up()) else None

    @property
    def text(self) -> str:
        checker = self._caught_up()
        return "".join(choice.text for choice in checker.reply.choices) if checker else ""

    def start(self, response: aiohttp.ClientResponse) -> None:
        self.status = response.status
        self.headers = {name: response.headers[name] for name in _KEPT_HEADERS if name in response.headers}
        self.headers.setdefault("content-type", "")

    def add(self, data: bytes) -> None:
        self.body += data
        if b"{" in data and b'"ping"' not in data:  # A keep-alive is no progress.
            self.progressed_at = time.monotonic()

    def _caught_up(self) -> Checker | None:
        """Feed the checker the bytes that it has not seen. This is lazy, so most replies are not parsed twice."""
        if self.checker and self.status is not None:
            if self._checked is None:
                self.checker.start(self.status, self.headers)
            self.checker.feed(bytes(self.body[self._checked :]))
            self._checked = len(self.body)
        return self.checker


_Leaves = Callable[[_Download], bool]


class Client:
    def __init__(self, target: Target, record: Callable[[Capture], None] | None = None) -> None:
        self.target = target
        self.spent = Counter[str](requests=0, input_tokens=0, output_tokens=0)
        self.record: Callable[[Capture], None] = record or (lambda _: None)
        self.was_answered = False
        self.least_patience = 0.0
        """The minimum seconds to wait for a reply that looks complete to end. The validator may ask for more."""
        self._leaves_replies_open = False
        # On a kept connection, a server's idle time-out could be mistaken for a dropped request.
        connector = aiohttp.TCPConnector(force_close=True)
        self._http = aiohttp.ClientSession(connector=connector, timeout=aiohttp.ClientTimeout(total=None))

    async def aclose(self) -> None:
        await self._http.close()

    @property
    def proxy(self) -> str | None:
        host = self.target.url.host or ""
        is_local = host in ("localhost", "::1") or host.startswith("127.")
        return None if is_local or proxy_bypass(host) else getproxies().get(self.target.url.scheme)

    async def send(
        self, name: str, request: Request, dialect: str | None = None, *, hang_up: bool = False, headers_of: str = ""
    ) -> Sent:
        """Send a request, and retry with backoff while the server says that it is busy.

        `hang_up` disconnects in mid-stream. `headers_of` names the dialect whose headers to send on a shared route.
        """
        headers = self.target.headers_for(DIALECTS[headers_of].path if headers_of else request.path)
        attempt = 0
        while True:
            sent = await self._send_once(name, request, headers, dialect, lambda so_far: hang_up and so_far.events > 1)
            response = sent.capture.response
            wait = retry_after(response.headers or {}) or 0.5 * 2**attempt
            if response.status not in BUSY or attempt == _RETRIES or wait > _LONGEST_WAIT:
                return sent
            attempt += 1
            await asyncio.sleep(wait)

    async def send_once(self, name: str, request: Request, dialect: str, leaves_at: Callable[[str], bool]) -> Sent:
        """Send a request with no retry.

        `leaves_at` gets the text so far after each read, and says whether to hang up.
        """
        headers = self.target.headers_for(request.path)
        return await self._send_once(name, request, headers, dialect, lambda so_far: leaves_at(so_far.text))

    async def _send_once(
        self, name: str, request: Request, headers: Mapping[str, str], dialect: str | None, leaves: _Leaves
    ) -> Sent:
        target, began, started = self.target, time.time(), time.monotonic()
        download = _Download(Checker(dialect, request.body) if dialect else None)
        problem = None
        try:
            async with asyncio.timeout(target.timeout):
                end = await self._download(request, headers, download, leaves)
        except TimeoutError:
            end, problem = End.OPEN, f"no answer within {target.timeout:g} s"
        except (aiohttp.ClientError, OSError) as error:
            end, problem = End.CUT, target.redactor.hide_in_text(_cause(error))
        now = time.monotonic()
        redactor = target.redactor
        response = Response(
            download.status,
            target.shown_response_headers(download.headers),
            redactor.hide_in_reply(bytes(download.body), download.status),
            end,
            silence=round(now - download.progressed_at, 3) if end is End.OPEN else 0,
            problem=problem if download.status is None else None,
        )
        body = request.body | redactor.hide_in_body(target.extra_body) if is_object(request.body) else request.body
        capture = Capture(name, Request(request.method, request.path, body), response, dialect, round(began, 3))
        self.spent["requests"] += 1
        self.was_answered |= download.status is not None
        self.record(capture)
        timed_out = end is End.OPEN and download.patience is None
        return Sent(capture, now - started, timed_out, download.events if timed_out else 0)

    async def _download(
        self, request: Request, headers: Mapping[str, str], download: _Download, leaves: _Leaves
    ) -> End:
        body: Json | str | None = request.body
        async with self._http.request(
            request.method,
            self.target.url_for(request.path),
            data=None if body is None else body.encode() if isinstance(body, str) else encode(body),
            headers=headers,
            allow_redirects=False,
            proxy=self.proxy,
        ) as response:
            download.start(response)
            while len(download.body) < _LARGEST_REPLY:
                if leaves(download):
                    return End.CLIENT_LEFT
                try:
                    data = await self._read(response, download)
                except TimeoutError:
                    self._leaves_replies_open = True
                    return End.OPEN
                if not data:
                    return End.CLEAN
                download.add(data)
            return End.OPEN

    async def _read(self, response: aiohttp.ClientResponse, download: _Download) -> bytes:
        with suppress(TimeoutError):
            async with asyncio.timeout(_PAUSE):
                return await response.content.readany()
        async with asyncio.timeout(self._patience(download)):
            return await response.content.readany()

    def _patience(self, download: _Download) -> float | None:
        """How long to wait on a reply that looks complete. A tenth as long once the server has left one open."""
        patience = download.patience and max(download.patience, self.least_patience)
        return patience / 10 if patience and self._leaves_replies_open else patience


def _cause(error: Exception) -> str:
    if isinstance(error, aiohttp.InvalidURL):  # Its own text is the URL, which may hold a proxy's password.
        return "the URL, or that of the HTTP proxy, is not valid"
    if isinstance(error, aiohttp.ClientSSLError):
        return f"TLS failed: {error.os_error}"
    if isinstance(error, aiohttp.ClientConnectorError):
        code = error.os_error.errno or 0
        return f"cannot connect: {os.strerror(code) if code > 0 else error.os_error.strerror or error.os_error}"
    if isinstance(error, aiohttp.ClientResponseError):  # Its own text quotes the URL, query and all.
        return f"the answer is not HTTP: {' '.join(error.message.split())}"
    return f"the connection broke: {error}"
