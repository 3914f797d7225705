"""One exchange, from the client's request until the response has ended."""

import asyncio
import logging
from collections.abc import AsyncIterator, Container
from contextlib import suppress
from dataclasses import replace
from time import monotonic, time

import aiohttp
from aiohttp import web
from multidict import CIMultiDict

from ...validator import Capture, Checker, End, Mode, Reply, Request, Result
from ...validator.captures import redact
from ...validator.dialects import dialect_of_route, error_body, reason_not_to_check
from ...validator.privacy import Redactor, is_secret
from ...validator.protocol import BODY_HEADERS, Failure, Json, as_object, as_text, encode, is_object
from ...validator.requests import Adapter, Memory, with_findings_of
from ...validator.wire import READABLE
from ..recording import MAX_KEPT_BODY, MAX_UNCHECKED_BODY, CaptureBuilder, OpenExchange, RelayedExchange
from ..settings import Settings
from ..transport import (
    Downstream,
    Inbound,
    TooLarge,
    Unanswered,
    Upstream,
    accept_only_readable,
    coding_of,
    end_to_end,
    parse_request,
    tunnel,
    wants_websocket,
)
from .access import Access, is_preflight, preflight_headers
from .forwarder import Forwarder
from .inject import Injection
from .own_key import hide_own_key
from .rescue import first_good_response
from .source import Source, seconds_until
from .turns import Turns

_log = logging.getLogger(__name__)

_SHUTTING_DOWN = Failure(
    "wirelint: the proxy shut down before the reply had ended", 503, code="proxy-stopped", is_own=True
)
_BROKEN = Failure("wirelint: the proxy failed; please report this", 500, code="internal-error", is_own=True)
_SMALL_REQUEST = 2**15
_MOST_SEARCHED_FOR_REASONING = 16 * 2**20


class _Refused(Exception):
    def __init__(self, failure: Failure) -> None:
        self.failure = failure


class Relay:
    def __init__(
        self,
        settings: Settings,
        upstream: Upstream,
        access: Access,
        memory: Memory,
        turns: Turns,
        request: web.BaseRequest,
        name: str,
    ) -> None:
        self._origin = access.allowed_origin(request)
        self.client = Downstream(
            request, self._origin, timeout=settings.client_timeout, keeps_copy=settings.keep_delivered
        )
        self.is_shutting_down = False
        self._settings = settings
        self._upstream = upstream
        self._access = access
        self._memory = memory
        self._turns = turns
        self._request = request
        self._name = name
        self._url = upstream.url_for(request.rel_url)
        self._dialect = dialect_of_route(request.method, request.path)
        self._unchecked = reason_not_to_check(self._dialect, None)
        self._forwarder = Forwarder(settings, self.client)
        self._builder: CaptureBuilder | None = None
        self._injection: Injection | None = None
        self._sent_headers = CIMultiDict[str]()
        self._asked: object = None
        """The client's request, parsed."""
        self._sent_body: object = None
        self._adapter: Adapter | None = None
        self._scope = b""
        self._response: aiohttp.ClientResponse | None = None
        self._began = monotonic()

    @property
    def is_worth_finishing(self) -> bool:
        """Whether the reply is nearly over, so that its last events are checked even if the client has gone."""
        return self._forwarder.patience is not None

    def peek(self, in_full: Container[str]) -> OpenExchange | None:
        """None until the request has been read, and if captures are not kept. `in_full` holds exchanges' names."""
        if self._builder is None:
            return None
        checker = self._forwarder.checker
        levels = {finding.rule: finding.level for finding in checker.findings} if checker else {}
        so_far = self._finished(End.OPEN, 0) if self._name in in_full else None
        return OpenExchange(self._name, self._builder.progress(), levels, so_far)

    async def run(self) -> RelayedExchange:
        """Cancelling this closes the upstream request, and still returns the exchange."""
        forwarder, failure = self._forwarder, None
        try:
            end = await self._forward()
        except Unanswered as error:
            forwarder.problem, end = str(error), error.end
        except _Refused as refused:
            end, failure = End.CLIENT_LEFT, refused.failure
        except (asyncio.CancelledError, ConnectionError):
            end, failure = End.CLIENT_LEFT, _SHUTTING_DOWN if self.is_shutting_down else None
        except Exception:
            _log.exception("the proxy failed in exchange %s", self._name)
            end, failure = End.CLIENT_LEFT, _BROKEN
        if failure and not self.is_worth_finishing:
            self._unchecked = failure.message.removeprefix("wirelint: ")
        elif forwarder.problem and (end is End.OPEN or not self.client.has_begun):
            rule = "stream-truncated" if self.client.has_begun else "no-response"
            failure = Failure.of_rule(rule, forwarder.problem, 504 if end is End.OPEN else 502)
        if self.is_shutting_down:
            forwarder.last_byte = monotonic()  # No client gave up on this silence.
        silence = monotonic() - forwarder.last_byte
        try:
            if not await forwarder.close(end, failure) and failure:
                await self.client.answer(failure.status, error_body(self._dialect, failure))
        except asyncio.CancelledError:
            self.client.hang_up()
        if forwarder.on_whole:
            forwarder.on_whole()
        if self._scope and forwarder.checker and (opens := forwarder.checker.prompt_opens_reasoning) is not None:
            self._memory.keep_prompt_opens_reasoning(self._scope, opens)
        finished = self._finished(end, silence)
        if forwarder.has_forgotten_request:  # What is left of it must not wait for the collector either.
            for request in (self._asked, self._sent_body):
                as_object(request).clear()
        return finished

    async def _forward(self) -> End:
        request, settings, forwarder = self._request, self._settings, self._forwarder
        if self._origin and is_preflight(request):
            self._unchecked = "a browser's preflight, which the proxy answers"
            await self.client.begin(204, None, preflight_headers(request))
            return End.CLEAN
        if refusal := self._access.refusal(request):
            raise _Refused(refusal)
        body = await self._prepare_request()
        if settings.keep_captures:
            self._builder = forwarder.builder = CaptureBuilder(MAX_UNCHECKED_BODY if self._unchecked else MAX_KEPT_BODY)
        keep_alive = asyncio.create_task(forwarder.keep_alive(settings.keep_alive)) if settings.keep_alive else None
        try:
            source = await (self._rescue(self._adapter, body) if self._adapter else self._send(body))
            del body  # A long prompt need not stay in memory for as long as its reply takes.
            return await self._relay(source)
        finally:
            self._release()
            if keep_alive:
                keep_alive.cancel()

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
        if is_large := len(body or b"") > _SMALL_REQUEST or bool(coding_of(headers)):
            await self._turns.wait()
        self._forwarder.may_forget_request = is_large and not settings.keep_captures
        try:
            self._asked = self._sent_body = parse_request(body, coding_of(headers))
        except TooLarge as error:
            self._pass_unchecked(str(error), 413)
            return inbound.pieces() if body is None else body
        if dialect_of_route(request.method, request.path, self._sent_body) is None and self._url.path == request.path:
            self._dialect, self._unchecked = None, reason_not_to_check(None, None)
            return body
        if settings.mode is Mode.RESCUE:
            self._scope = Memory.scope(self._who_asks(), as_text(as_object(self._asked).get("model")))
        self._forwarder.checker = checker = self._checker(self._dialect)
        self._sent_body = checker.changed_request or self._asked
        if is_object(self._asked) and settings.may_resend:
            self._adapter = self._make_adapter(self._dialect, self._asked, checker.changed_request or self._asked)
            return body
        return self._encode(checker.changed_request) if checker.changed_request else body

    def _checker(self, dialect: str, sent: Json | None = None) -> Checker:
        settings = self._settings
        mode, policy, repairs = settings.mode, settings.policy, settings.request_repairs
        return Checker(
            dialect,
            self._asked,
            mode=mode,
            policy=policy,
            now=int(time()),
            repairs=repairs,
            sent=sent,
            prompt_opens_reasoning=bool(self._scope) and self._memory.prompt_opens_reasoning(self._scope),
        )

    def _who_asks(self) -> object:
        request = self._request
        keys = sorted((name.lower(), value) for name, value in request.headers.items() if is_secret(name))
        return keys, request.rel_url.raw_path_qs

    def _make_adapter(self, dialect: str, asked: Json, start: Json) -> Adapter:
        settings = self._settings
        adapter = Adapter(
            dialect,
            asked,
            start,
            mode=settings.mode,
            policy=settings.policy,
            memory=self._memory,
            client=self._who_asks(),
            now=monotonic(),
            declared=settings.edits,
            retries=settings.retries,
        )
        if adapter.keeps_reasoning:
            self.client.keep_copy(_MOST_SEARCHED_FOR_REASONING)
            self._forwarder.on_whole = self._keep_reasoning
        return adapter

    def _keep_reasoning(self) -> None:
        checker = self._forwarder.checker
        reply = checker.reply if checker else Reply()
        if self._adapter and any(choice.calls for choice in reply.choices) and (delivered := self.client.delivered):
            with suppress(RecursionError):  # Arguments may be nested without end, and this is only a cache.
                self._adapter.keep_reasoning(reply, delivered.body)

    def _encode(self, changed: Json) -> bytes:
        self._sent_headers = end_to_end(self._sent_headers, *BODY_HEADERS, "content-encoding")
        self._sent_headers["Accept"] = "application/json, text/event-stream"
        return encode(changed)

    async def _rescue(self, adapter: Adapter, as_it_came: bytes | AsyncIterator[bytes] | None) -> Source:
        """Raises Unanswered."""
        headers = self._sent_headers

        def judge_by(request: Json) -> None:
            if request is not self._sent_body and self._dialect:
                self._sent_body = request
                self._forwarder.check_with(self._checker(self._dialect, request))

        async def send(request: Json) -> Source:
            judge_by(request)
            self._sent_headers = headers
            return await self._send(as_it_came if request is self._asked else self._encode(request))

        outcome, request = await first_good_response(send, adapter, self._forwarder, self._settings)
        judge_by(request)
        if isinstance(outcome, Unanswered):
            raise outcome
        return outcome

    async def _send(self, body: bytes | AsyncIterator[bytes] | None) -> Source:
        """Raises Unanswered."""
        forwarder, transport = self._forwarder, self._request.transport
        forwarder.last_byte = forwarder.asked_at = monotonic()
        self._release()
        try:
            async with asyncio.timeout(seconds_until(forwarder.asked_at + self._settings.first_byte_timeout)):
                self._response = await self._upstream.send(self._request.method, self._url, self._sent_headers, body)
        except TimeoutError:
            raise Unanswered(self._settings.first_byte_problem, End.OPEN) from None
        except Unanswered:
            if transport is None or transport.is_closing():  # It was the client's body that broke off.
                raise ConnectionResetError from None
            raise
        source = Source.of(self._response)
        if reason := reason_not_to_check(self._dialect, source.status):
            self._pass_unchecked(reason)
        elif (coding := coding_of(source.headers)) not in READABLE:
            self._pass_unchecked(f"the response is compressed with {coding[:40]}", 502)
        if secrets := self._access.own_secrets:
            source = await hide_own_key(source, secrets, self._settings, forwarder.asked_at)
        return source

    def _release(self) -> None:
        if self._response:
            self._upstream.release(self._response)
            self._response = None

    async def _relay(self, source: Source) -> End:
        if self._settings.faults and self._forwarder.checker:
            source = await self._inject(source)
        if self._builder:
            self._builder.start(source.status, source.headers)
        if source.status == 101 and self._response:
            return await self._tunnel(self._response)
        return await self._forwarder.run(source)

    async def _inject(self, source: Source) -> Source:
        injection = Injection(self._settings, self._sent_body)
        if not injection.due:
            return source
        source, whole = await source.hold(self._settings, self._forwarder.asked_at)
        self._injection = injection
        if whole:
            source = injection.apply(source, Capture(self._name, Request(body=self._sent_body), whole, self._dialect))
        if self._builder and injection.injected:
            self._builder.extra["injected"] = injection.injected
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
        """Stop checking this exchange. With a `strict_status`, strict mode refuses it with that status instead."""
        checker = self._forwarder.checker
        is_converted = checker is not None and checker.changed_request is not None
        is_barred = strict_status and not self._unchecked and (self._settings.mode is Mode.STRICT or is_converted)
        if is_barred or self.client.has_begun:
            raise _Refused(Failure(f"wirelint: {reason}", strict_status or 502, code="not-checked"))
        self._unchecked, self._forwarder.checker = self._unchecked or reason, None

    def _finished(self, end: End, silence: float) -> RelayedExchange:
        request, forwarder = self._request, self._forwarder
        path = self._url.raw_path_qs
        findings = tuple(forwarder.checker.findings) if forwarder.checker else ()
        tries = self._adapter.tries() if self._adapter else []
        if self._injection:
            findings = (*self._injection.findings(), *findings)
        unchecked = forwarder.problem if self._unchecked and forwarder.problem else self._unchecked
        if end is End.CLIENT_LEFT and not findings and not unchecked and not self.is_worth_finishing:
            unchecked = "the client left before the reply had ended"
        if tries and self._dialect:
            findings = with_findings_of(tries, findings, self._dialect, self._settings.policy)
        body = self._sent_body if findings or unchecked or self._builder else None  # It takes long to search.
        secrets = Redactor([*request.headers.items(), *self._sent_headers.items()], path, body)
        unchecked = unchecked and secrets.hide_in_text(unchecked)
        result = secrets.hide_in_result(Result(self._name, self._dialect, findings, None, unchecked))
        capture = delivered = None
        if self._builder:
            asked = Request(request.method, path, self._asked if tries else self._sent_body)
            self._builder.extra |= {"tries": [one.to_json() for one in tries]} if tries else {}
            capture = redact(self._builder.to_capture(result, asked, end, silence, forwarder.problem), secrets)
            if self._settings.keep_delivered and (copy := self.client.delivered):
                delivered = redact(replace(capture, response=copy), secrets).response
        return RelayedExchange(
            method=request.method,
            path=secrets.hide_in_path(request.rel_url.raw_path_qs),
            status=self.client.response.status if self.client.has_begun else None,
            seconds=monotonic() - self._began,
            first_chunk=forwarder.first_byte and forwarder.first_byte - forwarder.asked_at,
            request_size=0 if forwarder.has_forgotten_request else request.content.total_bytes,
            end=end,
            result=result,
            capture=capture,
            delivered=delivered,
        )
