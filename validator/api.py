"""Checking and repairing whole exchanges."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from .captures import Capture, Request, Response, dialect_of
from .checker import Checker
from .delivery import Delivery, Stage
from .dialects import DIALECTS, reason_not_to_check
from .findings import Finding, Mode, Policy, Result, rules
from .protocol import BODY_HEADERS, End, Event, Json, as_object, is_count, is_object, texts_in
from .requests import Diagnosis, Outgoing, Prefixes, stored_diagnoses, with_findings_of

_READ_SIZE = 2**18
_MOST_KEEP_ALIVES = 100_000
_PROXY_KEYS = ("mode", "tries", "request_repair", "keep_alives")

OnEvent = Callable[[bytes, int | None], None]


class _WatchedDelivery(Delivery):
    def __init__(self, on_event: OnEvent, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._on_event = on_event

    def _write_frame(self, event: Event) -> None:
        if self.stage is not Stage.ENDED:
            self._on_event(event.as_frame(), event.number if event.raw else None)
        super()._write_frame(event)


def check(exchange: Capture | bytes, *, request: Json | None = None, policy: Policy | None = None) -> Result:
    """Check a capture, or the bytes of a response to `request`. A proxy's capture is checked in that proxy's mode."""
    capture = _as_capture(exchange, request)
    return _run(capture, capture.mode, policy)[1]


def repair(
    exchange: Capture | bytes,
    *,
    request: Json | None = None,
    policy: Policy | None = None,
    mode: str = Mode.REPAIR,
    on_event: OnEvent | None = None,
) -> tuple[Capture, Result]:
    """The exchange as the proxy would deliver it in `mode`, and the findings on the original.

    `on_event` gets each event of a delivered stream, with the number of the server's event that it was made from.
    """
    return _run(_as_capture(exchange, request), Mode(mode), policy, on_event)


def in_sequence(captures: Iterable[Capture]) -> Iterator[Capture]:
    """Each capture with what the earlier ones show about it, as the proxy would have recorded it."""
    prefixes = Prefixes()
    for capture in captures:
        spec, body = DIALECTS.get(dialect_of(capture) or ""), capture.asked.body
        if spec and is_object(body) and not capture.extra.get("masked"):
            if change := prefixes.change_in(spec.read_request(body)):
                capture = replace(capture, extra={"changed_start": change.to_json()} | capture.extra)
        yield capture


def _as_capture(exchange: Capture | bytes, request: Json | None) -> Capture:
    if isinstance(exchange, Capture):
        return exchange if request is None else exchange.with_request(request)
    return Capture("response", Request(body=request), Response(body=exchange))


def _needing_the_request(dialect: str, policy: Policy) -> tuple[str, ...]:
    needing = (rule for rule in rules().values() if "request" in rule.needs and policy.level_of(rule.id))
    return tuple(rule.id for rule in needing if rule.applies_to(dialect))


def _outgoing(capture: Capture, dialect: str) -> Outgoing:
    """The request as the proxy had it."""
    extra, sent = capture.extra, capture.sent.body
    asked = capture.asked.body if capture.sides else sent
    outgoing = replace(
        Outgoing.of(DIALECTS[dialect], asked, capture.request.path),
        change=capture.request_repair,
        changed_start=Diagnosis.from_json(as_object(extra.get("changed_start")), None, ""),
        translation=stored_diagnoses(extra.get("translation")),
    )
    return outgoing.edited(sent) if is_object(sent) else outgoing


def _injected(capture: Capture, policy: Policy) -> Iterator[Finding]:
    due, injected = (list(texts_in(capture.extra.get(key))) for key in ("faults_due", "injected"))
    for rule, was_injected in (("fault-injected", True), ("fault-not-injected", False)):
        names = ", ".join(name for name in due if (name in injected) is was_injected)
        if names and (finding := policy.finding(rule, None, {"names": names})):
            yield finding


def _play(capture: Capture, checker: Checker) -> bytes:
    """Give the checker the response. One that was saved while it was open has not ended, so it has not broken off."""
    response, output = capture.response, list[bytes]()
    if response.status is not None:
        checker.start(response.status, response.headers)
        reads = range(0, len(response.body), _READ_SIZE)
        output += (checker.feed(response.body[at : at + _READ_SIZE]) for at in reads)
    if not capture.is_open:
        output += [checker.close(response.end, silence=response.silence, problem=response.problem, pace=response.pace)]
    return b"".join(output)


def _run(
    capture: Capture, mode: Mode, policy: Policy | None, on_event: OnEvent | None = None
) -> tuple[Capture, Result]:
    dialect, response, extra = dialect_of(capture), capture.response, capture.extra
    unchecked = reason_not_to_check(dialect, response.status) or extra.get("unchecked")
    if unchecked or dialect is None:
        return capture, Result(capture.name, dialect, unchecked=str(unchecked))
    policy = capture.caveats.narrow(policy or Policy.default(), response.body)
    checker = Checker(
        dialect,
        _outgoing(capture, dialect),
        mode=mode,
        policy=policy,
        now=int(capture.time or 0),
        parser_works=extra.get("parser_works") is True,
        has_ended_bare=extra.get("has_ended_bare") is True,
        shortcut=on_event is None,
        delivery=partial(_WatchedDelivery, on_event) if on_event else Delivery,
    )
    checker.clues.models = list(texts_in(extra.get("models")))
    checker.cause = Diagnosis.from_json(as_object(extra.get("cause")), response.status, "(masked)")
    for _ in range(min(extra["keep_alives"], _MOST_KEEP_ALIVES) if is_count(extra.get("keep_alives")) else 0):
        checker.keep_alive()
    body = _play(capture, checker)
    findings = (*_injected(capture, policy), *map(capture.caveats.soften, checker.findings))
    if tries := capture.tries:
        findings = with_findings_of(tries, findings, dialect, policy, checker.clues)
    not_applied = () if is_object(capture.request.body) else _needing_the_request(dialect, policy)
    unchecked = "it was saved while it was still open" if capture.is_open and not findings else None
    result = Result(capture.name, dialect, findings, checker.reply, unchecked, not_applied)
    if mode is Mode.REPORT or not result.findings or checker.head is None:
        return capture, result
    headers = response.headers
    if headers is not None:
        stale = BODY_HEADERS if body != response.body else ()
        stale += ("content-type",) if checker.head.content_type else ()
        headers = {key: value for key, value in headers.items() if key.lower() not in stale}
        headers |= {"content-type": checker.head.content_type} if checker.head.content_type else {}
    end = checker.end or (End.OPEN if capture.is_open else End.CLEAN)
    delivered = Response(checker.head.status, headers, body, end, response.silence, None, response.extra)
    if capture.mode is not Mode.REPORT or capture.sides:  # The result is the client's side, so it has no other.
        kept = {key: value for key, value in extra.items() if key not in (*_PROXY_KEYS, *capture.sides)}
        capture = replace(capture, request=capture.asked, extra=kept)
    return replace(capture, response=delivered), result
