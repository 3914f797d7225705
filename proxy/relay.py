"""One exchange, from the client's request to the end of the upstream's response."""

import asyncio
import time
import zlib
from collections.abc import Mapping

import aiohttp
from aiohttp import web
from multidict import CIMultiDict

from ..validator import Checker, End, Mode, Request, Result
from ..validator.api import reason_not_to_check
from ..validator.checker import MAX_REPLY
from ..validator.credentials import Credentials
from ..validator.dialects import dialect_of_route
from ..validator.failure import Failure
from ..validator.jsontext import encode, parse
from .downstream import Downstream
from .headers import accept_only_readable, end_to_end
from .inflate import READABLE, Inflater, inflate
from .record import MAX_UNCHECKED_BODY, Outcome, Tape
from .settings import Settings
from .upstream import Upstream

_MAX_INFLATED_REQUEST = 2**28


class Relay:
    def __init__(self, settings: Settings, upstream: Upstream, request: web.BaseRequest, name: str) -> None:
        self.client = Downstream(request)
        self._settings = settings
        self._upstream = upstream
        self._request = request
        self._name = name
        self._url = upstream.url_for(request.rel_url)
        self._dialect = dialect_of_route(request.method, request.path)
        self._unchecked = reason_not_to_check(self._dialect, None)
        self._checker: Checker | None = None
        self._tape: Tape | None = None
        self._body: object = None
        self._problem: str | None = None
        self._began = self._last_byte = time.monotonic()

    @property
    def is_worth_finishing(self) -> bool:
        """The reply is all but over, so its last events should be checked even if the client has gone."""
        return self._checker is not None and self._checker.patience is not None

    async def run(self) -> Outcome:
        """Cancelling this closes the upstream request, and still gives the outcome."""
        if self._settings.keep_captures:
            self._tape = Tape(MAX_UNCHECKED_BODY if self._unchecked else MAX_REPLY)
        response = None
        try:
            response = await self._send()
            end = await self._relay(response)
        except asyncio.CancelledError:
            end = End.CLIENT_LEFT
        except (aiohttp.ClientError, OSError) as error:
            self._problem = self._upstream.describe(error)
            end = End.CLIENT_LEFT if self._request.content.exception() else End.CUT
        finally:
            if response is not None:
                response.close()
        silence = time.monotonic() - self._last_byte
        await self._finish(response, end, silence)
        return self._outcome(end, silence)

    async def _send(self) -> aiohttp.ClientResponse:
        request, settings = self._request, self._settings
        headers = end_to_end(request.headers, "host", "expect")
        headers.update(self._upstream.own_headers)
        if request.headers.get("Expect", "").lower() == "100-continue" and request.transport:
            request.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        if self._dialect is None:
            body = request.content if request.body_exists else None
        else:
            body = await request.content.read()
            self._body = parse(inflate(body, _coding(headers), _MAX_INFLATED_REQUEST) or b"")
            now = int(time.time())
            self._checker = Checker(self._dialect, self._body, mode=settings.mode, policy=settings.policy, now=now)
            accept_only_readable(headers)
        self._last_byte = time.monotonic()
        return await self._upstream.send(request.method, self._url, headers, body)

    async def _relay(self, response: aiohttp.ClientResponse) -> End:
        self._last_byte = time.monotonic()
        coding = _coding(response.headers)
        self._unchecked = reason_not_to_check(self._dialect, response.status)
        if coding not in READABLE:
            self._unchecked = self._unchecked or f"the response is compressed with {coding}"
        if self._unchecked:
            self._checker = None
        if self._tape:
            self._tape.start(response.status, end_to_end(response.headers))
        if self._checker:
            self._checker.start(response.status, {"content-type": response.headers.get("Content-Type", "")})
        if not self._rewrites:
            await self.client.begin(response.status, response.reason, end_to_end(response.headers))
        is_read = coding in READABLE and (self._checker or self._tape)
        return await self._pump(response, Inflater(coding) if is_read else None)

    async def _pump(self, response: aiohttp.ClientResponse, inflater: Inflater | None) -> End:
        checker, content = self._checker, response.content
        head_deadline = self._last_byte + self._settings.head_wait
        events, last_event = 0, self._last_byte
        while not content.at_eof():
            patience = checker.patience if checker else None
            deadline = head_deadline if not self.client.has_begun else None
            if patience is not None and (self._rewrites or self.client.has_left):
                deadline = last_event + patience
            elif self.client.has_left or self.client.ended.is_set():
                return End.CLIENT_LEFT
            try:
                async with asyncio.timeout(None if deadline is None else deadline - time.monotonic()):
                    data = await content.readany()
            except TimeoutError:
                if patience is not None or checker is None:
                    return End.OPEN
                await self._deliver(response, checker.release_head())
                continue
            except (aiohttp.ClientError, OSError):
                # aiohttp raises in place of the bytes that came just before the break.
                await self._take(response, inflater, content._read_nowait(-1))  # pyright: ignore[reportPrivateUsage]
                return End.CUT
            if not await self._take(response, inflater, data):
                return End.CUT
            if checker and (checker.events > events or not events):
                events, last_event = checker.events, self._last_byte
        return End.CLEAN

    async def _take(self, response: aiohttp.ClientResponse, inflater: Inflater | None, data: bytes) -> bool:
        """Pass on one read. Return False if it cannot be inflated."""
        if not data:
            return True
        self._last_byte = time.monotonic()
        if not self._rewrites:
            await self.client.write(data)
        try:
            for piece in inflater.feed(data) if inflater else ():
                if self._tape:
                    self._tape.add(piece)
                output = self._checker.feed(piece) if self._checker else b""
                if self._rewrites:
                    await self._deliver(response, output)
        except zlib.error:
            return False
        return True

    async def _deliver(self, response: aiohttp.ClientResponse | None, output: bytes) -> None:
        """Write what the checker has handed out."""
        assert self._checker is not None
        head, end = self._checker.head, self._checker.end
        if head is None:
            return
        if not self.client.has_begun:
            stale = ("content-length", "content-encoding")
            headers = end_to_end(response.headers, *stale) if response else CIMultiDict[str]()
            if head.content_type:
                headers["Content-Type"] = head.content_type
            if end is End.CLEAN:
                headers["Content-Length"] = str(len(output))
            reason = response.reason if response and response.status == head.status else None
            await self.client.begin(head.status, reason, headers)
        await self.client.write(output)
        if end is not None:
            await self.client.end(end)

    async def _finish(self, response: aiohttp.ClientResponse | None, end: End, silence: float) -> None:
        output = self._checker.close(end, silence=silence, problem=self._problem) if self._checker else b""
        if end is End.CLIENT_LEFT:
            pass
        elif self._checker and (self._rewrites or response is None):
            await self._deliver(response, output)
        elif response is None:
            body = encode(Failure.of_rule("no-response", self._problem or "").to_openai())
            headers = CIMultiDict({"Content-Type": "application/json", "Content-Length": str(len(body))})
            await self.client.begin(502, None, headers)
            await self.client.write(body)
            end = End.CLEAN
        await self.client.end(end)

    def _outcome(self, end: End, silence: float) -> Outcome:
        request, checker = self._request, self._checker
        path = self._url.raw_path_qs
        secrets = Credentials([*request.headers.items(), *self._upstream.own_headers.items()], path, self._body)
        findings = tuple(checker.findings) if checker else ()
        unchecked = self._problem if self._unchecked and self._problem else self._unchecked
        if end is End.CLIENT_LEFT and not findings and not unchecked and not self.is_worth_finishing:
            unchecked = "the client left before the reply had ended"
        result = secrets.hide_in_result(Result(self._name, self._dialect, findings, None, unchecked))
        capture = None
        if self._tape:
            asked = Request(request.method, path, self._body)
            capture = secrets.hide_in_capture(self._tape.to_capture(result, asked, end, silence, self._problem))
        status = self.client.response.status if self.client.has_begun else None
        seconds = time.monotonic() - self._began
        return Outcome(request.method, secrets.hide_in_path(request.raw_path), status, seconds, end, result, capture)

    @property
    def _rewrites(self) -> bool:
        """The client gets the checker's output, not the upstream's bytes."""
        return self._checker is not None and self._settings.mode is not Mode.REPORT


def _coding(headers: Mapping[str, str]) -> str:
    return headers.get("Content-Encoding", "").strip().lower()
