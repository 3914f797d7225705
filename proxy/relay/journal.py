"""What is known of one exchange as it goes on, and the findings and the capture that are made of that."""

import json
from collections.abc import Container
from dataclasses import replace
from time import monotonic

from aiohttp import web

from ...validator import Capture, End, Finding, Mode, Reply, Request, Response, Result
from ...validator.captures import redact, redactor_for
from ...validator.dialects import reason_not_to_check
from ...validator.findings import Clues, audience_of
from ...validator.protocol import is_object
from ...validator.requests import Adapter, Try, with_findings_of
from ..recording import MAX_KEPT_BODY, MAX_UNCHECKED_BODY, CaptureBuilder, OpenExchange, RelayedExchange
from ..settings import Settings
from ..transport import Downstream
from .attempt import Attempt
from .incoming import Incoming
from .inject import Injection


class Journal:
    """The relay fills this in. `unchecked` is why the exchange is not checked, if it is not."""

    def __init__(
        self, name: str, settings: Settings, request: web.BaseRequest, incoming: Incoming, client: Downstream
    ) -> None:
        self.name = name
        self.unchecked = reason_not_to_check(incoming.dialect, None)
        self.builder: CaptureBuilder | None = None
        self.adapter: Adapter | None = None
        self.injection: Injection | None = None
        self._settings, self._request, self._incoming, self._client = settings, request, incoming, client
        self._began = monotonic()

    def begin_capture(self) -> None:
        if self._settings.keep_captures:
            limit = MAX_UNCHECKED_BODY if self.unchecked else MAX_KEPT_BODY
            self.builder = CaptureBuilder(limit, self._incoming.dialect)
            self.note("mode", self._settings.mode is not Mode.REPORT and self._settings.mode.value)

    def note(self, key: str, value: object) -> None:
        """Add a key to the capture, unless its value is empty."""
        if self.builder and value:
            self.builder.extra[key] = value

    def peek(self, attempt: Attempt, in_full: Container[str]) -> OpenExchange | None:
        if self.builder is None:
            return None
        levels = {finding.rule: finding.level for finding in attempt.checker.findings} if attempt.checker else {}
        so_far = self.finished(attempt, End.OPEN, 0, is_open=True) if self.name in in_full else None
        return OpenExchange(self.name, self.builder.progress(), levels, so_far)

    def finished(self, attempt: Attempt, end: End, silence: float, *, is_open: bool = False) -> RelayedExchange:
        """The exchange, which has ended with this attempt. With `is_open`, as far as it has come."""
        request, incoming, client = self._request, self._incoming, self._client
        tries = self.adapter.tries(attempt.source and attempt.source.status) if self.adapter else []
        findings = self._findings(attempt, tries)
        unchecked = attempt.problem if self.unchecked and attempt.problem else self.unchecked
        if end is End.CLIENT_LEFT and not findings and not unchecked and attempt.patience is None:
            unchecked = "the client left before the reply had ended"
        # A body takes long to search for secrets.
        requests = self._requests(attempt, tries, has_bodies=bool(findings or unchecked or self.builder))
        secrets = redactor_for(requests, [*request.headers.items(), *incoming.headers.items()])
        unchecked = unchecked and secrets.hide_in_text(unchecked)
        reply = Reply(usage=attempt.checker.reply.usage) if self.builder and attempt.checker and not is_open else None
        result = secrets.hide_in_result(Result(self.name, incoming.dialect, findings, reply, unchecked))
        capture = self.builder and self.builder.to_capture(result, requests.request, end, silence, attempt.problem)
        if capture:
            capture = redact(self._completed(capture, requests, attempt, findings, is_open), secrets)
        has_worked = any(one.is_delivered and one.message is None for one in tries)
        cure = self.adapter.cure if self.adapter and has_worked else None
        return RelayedExchange(
            method=request.method,
            path=secrets.hide_in_path(request.rel_url.raw_path_qs),
            status=client.response.status if client.has_begun else None,
            seconds=monotonic() - self._began,
            first_chunk=pace.first_byte if (pace := attempt.timer.pace) else None,
            request_size=0 if incoming.is_forgotten else request.content.total_bytes,
            end=end,
            result=result,
            capture=capture,
            cure=secrets.hide_in_text(json.dumps(cure)) if cure else None,
            audience=audience_of(request.headers.get("User-Agent", "")[:200]) if findings else None,
        )

    def _findings(self, attempt: Attempt, tries: list[Try]) -> tuple[Finding, ...]:
        checker, dialect = attempt.checker, self._incoming.dialect
        findings = (*(self.injection.findings() if self.injection else ()), *(checker.findings if checker else ()))
        if tries and dialect:
            clues = checker.clues if checker else Clues()
            return with_findings_of(tries, findings, dialect, self._settings.policy, clues)
        return findings

    def _requests(self, attempt: Attempt, tries: list[Try], *, has_bodies: bool) -> Capture:
        """A capture with each form that the request took, and no response."""
        incoming = self._incoming
        asked = Request(self._request.method, incoming.url.raw_path_qs, incoming.asked if has_bodies else None)
        before = Capture(self.name, asked, Response(None), incoming.dialect)
        if not has_bodies:
            return before
        sent = (
            before.with_request(attempt.request.sent.body) if attempt.request and is_object(incoming.asked) else before
        )
        if tries:
            capture = replace(before, extra={"tries": [one.to_json() for one in tries]}).with_side(sent, "edited")
        else:
            capture = sent.with_side(before, "translated" if incoming.original else "client_side")
        if original := incoming.original:
            return capture.with_side(replace(before, request=original, dialect=incoming.client_dialect))
        return capture

    def _completed(
        self, capture: Capture, requests: Capture, attempt: Attempt, findings: tuple[Finding, ...], is_open: bool
    ) -> Capture:
        """Add the client's side, and all else that `check` needs to come to the same findings."""
        notes = {
            "request_repair": attempt.request and attempt.request.change,
            "keep_alives": sum(finding.count for finding in findings if finding.rule == "keepalive-added"),
            "open": is_open,
        }
        extra = capture.extra | {key: value for key, value in notes.items() if value} | requests.extra
        capture = replace(capture, extra=extra)
        if (got := self._client.delivered) is None:
            return capture
        got = replace(got, end=End.OPEN) if is_open else got
        return capture.with_side(replace(capture.client_side or capture, response=got))
