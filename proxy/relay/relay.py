"""One exchange, from the client's request until the response has ended."""

import asyncio
import logging
from collections.abc import Container
from dataclasses import replace
from functools import partial
from time import monotonic

import aiohttp
from aiohttp import web

from ...validator import Capture, End, Mode, Request
from ...validator.dialects import error_body, reason_not_to_check
from ...validator.protocol import Failure, Json, is_object
from ...validator.requests import Adapter, Memory, Outgoing
from ...validator.translation import Restorer
from ...validator.wire import READABLE
from ..recording import OpenExchange, RelayedExchange
from ..settings import Settings
from ..transport import (
    Converted,
    Downstream,
    TooLarge,
    Unanswered,
    Upstream,
    coding_of,
    end_to_end,
    tunnel,
    wants_websocket,
)
from .access import Access, is_preflight, preflight_headers
from .attempt import Attempt, Failed
from .incoming import Incoming, Refused
from .inject import Injection, faults_for
from .journal import Journal
from .models import known_models
from .own_key import hide_in_head, hide_in_messages, hide_own_key
from .precedent import Precedent
from .rescue import until_one_works
from .source import Source
from .timer import Timer
from .turns import Turns

_log = logging.getLogger(__name__)

_SHUTTING_DOWN = Failure(
    "wirelint: the proxy shut down before the reply had ended", 503, code="proxy-stopped", is_own=True
)
_BROKEN = Failure("wirelint: the proxy failed; please report this", 500, code="internal-error", is_own=True)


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
        self._incoming = incoming = Incoming(settings, upstream, access, request)
        self.client = Downstream(
            request, self._origin, timeout=settings.client_timeout, keeps_copy=settings.keep_captures
        )
        self.is_shutting_down = False
        self._settings = settings
        self._upstream = upstream
        self._access = access
        self._memory = memory
        self._turns = turns
        self._request = request
        self._journal = Journal(name, settings, request, incoming, self.client)
        self._attempt = Attempt(settings, self.client)
        self._faults = faults_for(settings, request.headers)
        self._precedent: Precedent | None = None
        self._response: aiohttp.ClientResponse | None = None

    @property
    def is_worth_finishing(self) -> bool:
        """Whether the reply is nearly over, so that its last events are checked even if the client has gone."""
        return self._attempt.patience is not None

    def peek(self, in_full: Container[str]) -> OpenExchange | None:
        """None until the request has been read, and if captures are not kept. `in_full` holds exchanges' names."""
        return self._journal.peek(self._attempt, in_full)

    async def run(self) -> RelayedExchange:
        """Cancelling this closes the upstream request, and still returns the exchange."""
        failure = problem = None
        try:
            end = await self._forward()
        except Unanswered as error:
            problem, end = str(error), error.end
        except Refused as refused:
            end, failure = End.CLIENT_LEFT, refused.failure
        except (asyncio.CancelledError, ConnectionError):
            end, failure = End.CLIENT_LEFT, _SHUTTING_DOWN if self.is_shutting_down else None
        except Exception:
            _log.exception("the proxy failed in exchange %s", self._journal.name)
            end, failure = End.CLIENT_LEFT, _BROKEN
        attempt = self._attempt
        attempt.problem = problem or attempt.problem
        if failure and not self.is_worth_finishing:
            # As when a client leaves, what was found up to then stands. `check` skips an unchecked capture.
            if not (failure is _SHUTTING_DOWN and attempt.checker and attempt.checker.findings):
                self._journal.unchecked = failure.message.removeprefix("wirelint: ")
        elif attempt.problem and (end is End.OPEN or not self.client.has_begun):
            rule = "stream-truncated" if self.client.has_begun else "no-response"
            failure = Failure.of_rule(rule, attempt.problem, 504 if end is End.OPEN else 502)
        if self.is_shutting_down:
            attempt.timer.last_byte = monotonic()  # No client gave up on this silence.
        silence = monotonic() - attempt.timer.last_byte
        try:
            if not await attempt.close(end, failure) and failure:
                await self.client.answer(failure.status, error_body(self._incoming.client_dialect, failure))
            await self._look_up_models(attempt)
        except asyncio.CancelledError:
            self.client.hang_up()
        finished = self._journal.finished(attempt, end, silence)
        if self._incoming.is_forgotten and attempt.request:  # What is left must not wait for the collector either.
            attempt.request.asked.body.clear()
            attempt.request.sent.body.clear()
        return finished

    async def _forward(self) -> End:
        request, settings = self._request, self._settings
        if self._origin and is_preflight(request):
            self._journal.unchecked = "a browser's preflight, which the proxy answers"
            await self.client.begin(204, None, preflight_headers(request))
            return End.CLEAN
        if refusal := self._access.refusal(request):
            raise Refused(refusal)
        outgoing = await self._read_request()
        self._journal.begin_capture()
        if outgoing and (change := self._memory.prefixes.change_in(outgoing.asked)):
            outgoing = replace(outgoing, changed_start=change)
            self._journal.note("changed_start", change.to_json())
        self._journal.note("translation", outgoing and [one.to_json() for one in outgoing.translation])
        self._precedent = precedent = outgoing and Precedent(self._memory, request, outgoing)
        if outgoing and precedent and is_object(self._incoming.asked) and settings.may_resend:
            self._journal.adapter = self._make_adapter(outgoing, precedent)
        self._prepare(outgoing, self._journal.adapter and self._journal.adapter.request)
        interval = settings.keep_alive or (self._incoming.is_translated and settings.translated_keep_alive)
        keep_alive = asyncio.create_task(self._keep_alive(interval)) if interval else None
        try:
            if self._journal.adapter is None or precedent is None:
                return await self._run_attempt(None)
            prepare, pause = partial(self._prepare, outgoing), settings.retry_pause
            return await until_one_works(
                self._journal.adapter, prepare, self._run_attempt, pause, precedent.count_retry
            )
        finally:
            self._release()
            if keep_alive:
                keep_alive.cancel()

    async def _read_request(self) -> Outgoing | None:
        """None if the exchange is not to be checked."""
        try:
            outgoing = await self._incoming.read(self._turns)
        except TooLarge as error:
            self._pass_unchecked(str(error), 413)
            return None
        self._journal.unchecked = reason_not_to_check(self._incoming.dialect, None)
        return outgoing

    def _make_adapter(self, outgoing: Outgoing, precedent: Precedent) -> Adapter:
        settings = self._settings
        return Adapter(
            outgoing.spec,
            outgoing.asked.body,
            outgoing.sent.body,
            mode=settings.mode,
            policy=settings.policy,
            recall=precedent.recall,
            declared=settings.edits,
            retries=precedent.retries_left(settings.retries),
            betas=self._incoming.betas,
            path=outgoing.path,
            is_translated=bool(outgoing.translation),
            repair=outgoing.change,
        )

    def _prepare(self, outgoing: Outgoing | None, edited: Json | None) -> None:
        """Make the next attempt. It answers for the client's stream from now on, also while it waits to be sent."""
        outgoing = outgoing.edited(edited) if outgoing and edited is not None else outgoing
        precedent, earlier = self._precedent, self._attempt
        self._journal.note("parser_works", precedent and precedent.parser_works)
        self._journal.note("has_ended_bare", precedent and precedent.has_ended_bare)
        if builder := self._journal.builder:
            builder.next_try()
        self._attempt = attempt = Attempt(self._settings, self._client_for(outgoing), outgoing, builder, precedent)
        attempt.follow(earlier)
        attempt.on_output = partial(self._incoming.forget, None if builder else outgoing)
        if precedent:
            keeps_reasoning = bool(self._journal.adapter and self._journal.adapter.keeps_reasoning)
            attempt.on_whole = partial(precedent.learn, keeps_reasoning=keeps_reasoning)

    def _client_for(self, outgoing: Outgoing | None) -> Downstream | Converted:
        converter = self._incoming.converter
        if outgoing and outgoing.spec.plain_tools and self._journal.adapter and self._journal.adapter.has_plain_tools:
            converter = Restorer(outgoing.spec.plain_tools(outgoing.asked.body), streams=bool(outgoing.asked.stream))
        return Converted(self.client, converter, self._settings.policy.limits) if converter else self.client

    async def _keep_alive(self, interval: float) -> None:
        """Send the client a keep-alive after each `interval` seconds of silence, until cancelled."""
        while True:
            if (wait := self.client.last_write + interval - monotonic()) <= 0:
                await self._attempt.keep_alive()
            await asyncio.sleep(wait if wait > 0 else interval)

    async def _run_attempt(self, stored: Source | None) -> End:
        """Send the request, unless its response is `stored`. Raises Unanswered, and Failed if it may go again."""
        attempt, builder = self._attempt, self._journal.builder
        source = stored or await self._send(attempt)
        if stored and builder:
            builder.bring_back(stored)
        if not (attempt.rewrites or self._incoming.converter):
            self.client.drop_copy()
        if attempt.request and attempt.checker and self._faults and not stored:
            source = await self._inject(source, attempt.request, attempt.timer)
        if source.status == 101 and self._response:
            return await self._tunnel(self._response)
        is_injected = self._journal.injection is not None and bool(self._journal.injection.injected)
        try:
            return await attempt.run(source, may_fail=bool(self._journal.adapter) and not (stored or is_injected))
        except Failed as failed:
            if builder:
                builder.set_aside(failed.source)
            raise

    async def _send(self, attempt: Attempt) -> Source:
        headers, body = self._incoming.to_send(attempt.request, self._journal.adapter and self._journal.adapter.betas)
        connection = self._request.transport
        self._release()
        attempt.timer = timer = Timer(self._settings)
        try:
            self._response = await timer.wait(
                self._upstream.send(self._request.method, self._incoming.url, headers, body)
            )
        except TimeoutError:
            raise Unanswered(timer.problem, End.OPEN) from None
        except Unanswered:
            if connection is None or connection.is_closing():  # It was the client's body that broke off.
                raise ConnectionResetError from None
            raise
        source = Source.of(self._response)
        if reason := reason_not_to_check(self._incoming.dialect, source.status):
            self._pass_unchecked(reason)
        elif (coding := coding_of(source.headers)) not in READABLE:
            self._pass_unchecked(f"the response is compressed with {coding[:40]}", 502)
        if secrets := self._access.own_secrets:
            source = await hide_own_key(source, secrets, timer, self._settings.policy.limits.body)
        return source

    def _release(self) -> None:
        if self._response:
            self._upstream.release(self._response)
            self._response = None

    async def _inject(self, source: Source, outgoing: Outgoing, timer: Timer) -> Source:
        injection = Injection(self._settings, self._faults, outgoing.spec.name, outgoing.sent.body)
        if not injection.due:
            return source
        source, whole = await source.hold(timer, self._settings.policy.limits.body)
        self._journal.injection = injection
        if whole:
            source = injection.apply(
                source, Capture(self._journal.name, Request(body=outgoing.sent.body), whole, self._incoming.dialect)
            )
        self._journal.note("injected", injection.injected)
        self._journal.note("faults_due", [fault.name for fault in injection.due])
        return source

    async def _tunnel(self, response: aiohttp.ClientResponse) -> End:
        if not wants_websocket(self._request):
            raise Unanswered("the server switched protocols without being asked to", End.CUT)
        self._journal.unchecked = "a WebSocket, which is tunnelled"
        if self._journal.builder:
            self._journal.builder.start(response.status, end_to_end(response.headers))
        reason, headers, editor = response.reason, end_to_end(response.headers), None
        if secrets := self._access.own_secrets:
            reason, headers = hide_in_head(reason, headers, secrets)
            editor = hide_in_messages(secrets, self._settings.policy.limits.body)
        headers.update({"Connection": "Upgrade", "Upgrade": "websocket"})
        await self.client.begin(101, reason, headers)
        await tunnel(self._request, response, editor)
        self.client.hang_up()
        return End.CLEAN

    async def _look_up_models(self, attempt: Attempt) -> None:
        checker, request = attempt.checker, attempt.request
        if checker and request and checker.cause and checker.cause.rule == "model-unknown":
            checker.clues.models = await known_models(
                self._upstream, self._incoming.url, request.spec.path, self._incoming.headers
            )
            self._journal.note("models", checker.clues.models)

    def _pass_unchecked(self, reason: str, strict_status: int | None = None) -> None:
        """Stop checking this exchange. With a `strict_status`, strict mode refuses it with that status instead."""
        is_converted = self._attempt.request is not None and self._attempt.request.change is not None
        is_barred = (
            strict_status and not self._journal.unchecked and (self._settings.mode is Mode.STRICT or is_converted)
        )
        if is_barred or self.client.has_begun or self._incoming.is_translated:
            raise Refused(Failure(f"wirelint: {reason}", strict_status or 502, code="not-checked"))
        self._journal.unchecked, self._attempt.checker = self._journal.unchecked or reason, None
