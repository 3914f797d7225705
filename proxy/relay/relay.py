"""One exchange, from the client's request to its outcome."""

import asyncio
import logging
from collections.abc import AsyncIterator
from dataclasses import replace
from time import monotonic, time

import aiohttp
from aiohttp import web
from multidict import CIMultiDict

from ...validator import Capture, Checker, End, Mode, Request, Result
from ...validator.api import reason_not_to_check
from ...validator.captures import redact
from ...validator.dialects import dialect_of_route, error_body
from ...validator.privacy import Redactor
from ...validator.protocol import Failure, encode, parse
from ...validator.wire import READABLE, inflate
from ..recording import MAX_KEPT_BODY, MAX_UNCHECKED_BODY, Outcome, Tape
from ..settings import Settings
from ..transport import (
    MAX_REQUEST,
    Downstream,
    Inbound,
    Unanswered,
    Upstream,
    accept_only_readable,
    coding_of,
    end_to_end,
    tunnel,
    wants_websocket,
)
from .access import Access, is_preflight, preflight_headers
from .forwarder import Pump
from .inject import Injection
from .source import Source, seconds_until

_log = logging.getLogger(__name__)

_SHUTTING_DOWN = Failure("wirelint: the proxy shut down before the reply had ended", 503, code="proxy-stopped")
_BROKEN = Failure("wirelint: the proxy failed; please report this", 500, code="internal-error")


class _Refused(Exception):
    def __init__(self, failure: Failure) -> None:
        self.failure = failure


class Relay:
    def __init__(
        self, settings: Settings, upstream: Upstream, access: Access, request: web.BaseRequest, name: str
    ) -> None:
        self._origin = access.allowed_origin(request)
        self.client = Downstream(
            request, self._origin, patience=settings.client_timeout, keeps_copy=settings.keep_delivered
        )
        self.is_shutting_down = False
        self._settings = settings
        self._upstream = upstream
        self._access = access
        self._request = request
        self._name = name
        self._url = upstream.url_for(request.rel_url)
        self._dialect = dialect_of_route(request.method, request.path)
        self._unchecked = reason_not_to_check(self._dialect, None)
        self._pump = Pump(settings, self.client)
        self._tape: Tape | None = None
        self._injection: Injection | None = None
        self._sent_headers = CIMultiDict[str]()
        self._sent_body: object = None
        self._began = monotonic()

    @property
    def is_worth_finishing(self) -> bool:
        """The reply is all but over, so its last events should be checked even if the client has gone."""
        return self._pump.patience is not None

    async def run(self) -> Outcome:
        """Cancelling this closes the upstream request, and still gives the outcome."""
        pump, failure = self._pump, None
        try:
            end = await self._exchange()
        except Unanswered as error:
            pump.problem, end = str(error), error.end
        except _Refused as refused:
            end, failure = End.CLIENT_LEFT, refused.failure
        except (asyncio.CancelledError, ConnectionError):
            end, failure = End.CLIENT_LEFT, _SHUTTING_DOWN if self.is_shutting_down else None
        except Exception:
            _log.exception("the proxy failed in exchange %s", self._name)
            end, failure = End.CLIENT_LEFT, _BROKEN
        if failure and not self.is_worth_finishing:
            self._unchecked = failure.message.removeprefix("wirelint: ")
        elif pump.problem and (end is End.OPEN or not self.client.has_begun):
            rule = "stream-truncated" if self.client.has_begun else "no-response"
            failure = Failure.of_rule(rule, pump.problem, 504 if end is End.OPEN else 502)
        if self.is_shutting_down:
            pump.last_byte = monotonic()  # No client gave up on this silence.
        silence = monotonic() - pump.last_byte
        try:
            if not await pump.close(end, failure) and failure:
                await self.client.answer(failure.status, error_body(self._dialect, failure))
        except asyncio.CancelledError:
            self.client.hang_up()
        return self._outcome(end, silence)

    async def _exchange(self) -> End:
        request, settings, pump = self._request, self._settings, self._pump
        if self._origin and is_preflight(request):
            self._unchecked = "a browser's preflight, which the proxy answers"
            await self.client.begin(204, None, preflight_headers(request))
            return End.CLEAN
        if refusal := self._access.refusal(request):
            raise _Refused(refusal)
        body = await self._prepare_request()
        if settings.keep_captures:
            self._tape = pump.tape = Tape(MAX_UNCHECKED_BODY if self._unchecked else MAX_KEPT_BODY)
        filling = asyncio.create_task(pump.keep_alive(settings.keep_alive)) if settings.keep_alive else None
        try:
            response = await self._send(body)
            del body  # A long prompt need not stay in memory for as long as its reply takes.
            try:
                return await self._relay(response)
            finally:
                self._upstream.release(response)
        finally:
            if filling:
                filling.cancel()

    async def _prepare_request(self) -> bytes | AsyncIterator[bytes] | None:
        request, settings = self._request, self._settings
        headers = self._sent_headers = end_to_end(request.headers, "host", "expect")
        self._access.rewrite(headers, self._dialect)
        headers.update(self._upstream.own_headers)
        if wants_websocket(request):
            headers.update({"Connection": "Upgrade", "Upgrade": "websocket"})
        inbound = Inbound(request, settings.client_timeout)
        if self._dialect or self._access.own_secrets:
            accept_only_readable(headers)
        if self._dialect is None:
            return inbound.pieces() if request.body_exists else None
        body = await inbound.whole()
        if body is None:
            self._pass_unchecked(f"the request is larger than {MAX_REQUEST // 2**20} MiB", 413)
            return inbound.pieces()
        self._sent_body = parse(inflate(body, coding_of(headers), MAX_REQUEST) or b"")
        self._pump.checker = checker = Checker(
            self._dialect,
            self._sent_body,
            mode=settings.mode,
            policy=settings.policy,
            now=int(time()),
            repairs=settings.request_repairs,
        )
        if checker.changed_request is None:
            return body
        self._sent_body = checker.changed_request
        for stale in ("Content-Length", "Content-Encoding", "Content-MD5", "Content-Digest"):
            headers.popall(stale, None)
        headers["Accept"] = "application/json, text/event-stream"
        return encode(checker.changed_request)

    async def _send(self, body: bytes | AsyncIterator[bytes] | None) -> aiohttp.ClientResponse:
        pump, transport = self._pump, self._request.transport
        pump.last_byte = pump.asked_at = monotonic()
        try:
            async with asyncio.timeout(seconds_until(pump.asked_at + self._settings.first_byte_timeout)):
                return await self._upstream.send(self._request.method, self._url, self._sent_headers, body)
        except TimeoutError:
            raise Unanswered(self._settings.first_byte_problem, End.OPEN) from None
        except Unanswered:
            if transport is None or transport.is_closing():  # It was the client's body that broke off.
                raise ConnectionResetError from None
            raise

    async def _relay(self, response: aiohttp.ClientResponse) -> End:
        source = Source.of(response)
        if reason := reason_not_to_check(self._dialect, source.status):
            self._pass_unchecked(reason)
        elif (coding := coding_of(source.headers)) not in READABLE:
            self._pass_unchecked(f"the response is compressed with {coding[:40]}", 502)
        if (secrets := self._access.own_secrets) and source.status >= 300:
            source = await self._hide(secrets, source)
        if self._settings.faults and self._pump.checker:
            source = await self._inject(source)
        if self._tape:
            self._tape.start(source.status, source.headers)
        return await (self._tunnel(response) if source.status == 101 else self._pump.run(source))

    async def _hide(self, secrets: Redactor, source: Source) -> Source:
        """A refusal may quote the key that it refuses, and a redirect the URL."""
        source, whole = await source.hold(self._settings, self._pump.asked_at)
        if whole and (body := secrets.hide_in_bytes(whole.body)) != whole.body:
            source = source.edited(replace(whole, body=body), [body])
        headers = CIMultiDict((name, secrets.hide_in_text(value)) for name, value in source.headers.items())
        return replace(source, headers=headers)

    async def _inject(self, source: Source) -> Source:
        source, whole = await source.hold(self._settings, self._pump.asked_at)
        self._injection = injection = Injection(self._settings)
        if whole:
            source = injection.apply(source, Capture(self._name, Request(body=self._sent_body), whole, self._dialect))
        if self._tape and injection.injected:
            self._tape.extra["injected"] = injection.injected
        return source

    async def _tunnel(self, response: aiohttp.ClientResponse) -> End:
        if not wants_websocket(self._request):
            raise Unanswered("the server switched protocols without being asked to", End.CUT)
        self._unchecked = "a WebSocket, which is tunnelled"
        headers = end_to_end(response.headers)
        headers.update({"Connection": "Upgrade", "Upgrade": "websocket"})
        await self.client.begin(101, response.reason, headers)
        await tunnel(self._request, response)
        self.client.hang_up()
        return End.CLEAN

    def _pass_unchecked(self, reason: str, strict_status: int | None = None) -> None:
        """Strict mode refuses with `strict_status` what might be a faulty reply."""
        checker = self._pump.checker
        is_converted = checker is not None and checker.changed_request is not None
        is_barred = strict_status and not self._unchecked and (self._settings.mode is Mode.STRICT or is_converted)
        if is_barred or self.client.has_begun:
            raise _Refused(Failure(f"wirelint: {reason}", strict_status or 502, code="not-checked"))
        self._unchecked, self._pump.checker = self._unchecked or reason, None

    def _outcome(self, end: End, silence: float) -> Outcome:
        request, pump = self._request, self._pump
        path = self._url.raw_path_qs
        secrets = Redactor([*request.headers.items(), *self._sent_headers.items()], path, self._sent_body)
        findings = tuple(pump.checker.findings) if pump.checker else ()
        if self._injection:
            findings = (*self._injection.findings(), *findings)
        unchecked = pump.problem if self._unchecked and pump.problem else self._unchecked
        if end is End.CLIENT_LEFT and not findings and not unchecked and not self.is_worth_finishing:
            unchecked = "the client left before the reply had ended"
        unchecked = unchecked and secrets.hide_in_text(unchecked)
        result = secrets.hide_in_result(Result(self._name, self._dialect, findings, None, unchecked))
        capture = delivered = None
        if self._tape:
            asked = Request(request.method, path, self._sent_body)
            capture = redact(self._tape.to_capture(result, asked, end, silence, pump.problem), secrets)
            if copy := self.client.delivered:
                delivered = redact(replace(capture, response=copy), secrets).response
        return Outcome(
            method=request.method,
            path=secrets.hide_in_path(request.rel_url.raw_path_qs),
            status=self.client.response.status if self.client.has_begun else None,
            seconds=monotonic() - self._began,
            first_chunk=pump.first_byte and pump.first_byte - pump.asked_at,
            request_size=request.content.total_bytes,
            end=end,
            result=result,
            capture=capture,
            delivered=delivered,
        )
