"""Checking and repairing whole exchanges."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from .captures import Capture, Request, Response, dialect_of
from .checker import Checker
from .dialects import DIALECTS, reason_not_to_check
from .findings import Mode, Policy, Result, rules
from .protocol import BODY_HEADERS, End, Json, as_object, is_object, objects_in, texts_in
from .requests import Diagnosis, Outgoing, Prefixes, Try, as_sent, stored_diagnoses, with_findings_of

_READ_SIZE = 2**18


def check(exchange: Capture | bytes, *, request: Json | None = None, policy: Policy | None = None) -> Result:
    """Check a capture, or the bytes of a response to `request`."""
    return _run(_as_capture(exchange, request), Mode.REPORT, policy)[1]


def repair(
    exchange: Capture | bytes, *, request: Json | None = None, policy: Policy | None = None, mode: str = Mode.REPAIR
) -> tuple[Capture, Result]:
    """The exchange as the proxy would deliver it in `mode`, and the findings on the original."""
    return _run(_as_capture(exchange, request), Mode(mode), policy)


def in_sequence(captures: Iterable[Capture]) -> Iterator[Capture]:
    """Each capture with what the earlier ones show about it, as the proxy would have recorded it."""
    prefixes = Prefixes()
    for capture in captures:
        spec, body = DIALECTS.get(dialect_of(capture) or ""), capture.request.body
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


def _run(capture: Capture, mode: Mode, policy: Policy | None) -> tuple[Capture, Result]:
    dialect, response = dialect_of(capture), capture.response
    unchecked = reason_not_to_check(dialect, response.status) or capture.extra.get("unchecked")
    if unchecked or dialect is None:
        return capture, Result(capture.name, dialect, unchecked=str(unchecked))
    policy = capture.caveats.narrow(policy or Policy.default(), response.body)
    request, tries = capture.request.body, [Try.from_json(one) for one in objects_in(capture.extra.get("tries"))]
    request = as_sent(request, tries) if tries and is_object(request) else request
    now = int(capture.time or 0)
    changed_start = Diagnosis.from_json(as_object(capture.extra.get("changed_start")), None, "")
    outgoing = replace(
        Outgoing.of(DIALECTS[dialect], request, capture.request.path),
        changed_start=changed_start,
        translation=stored_diagnoses(capture.extra.get("translation")),
    )
    checker = Checker(
        dialect, outgoing, mode=mode, policy=policy, now=now, parser_works=capture.extra.get("parser_works") is True
    )
    checker.clues.models = list(texts_in(capture.extra.get("models")))
    checker.cause = Diagnosis.from_json(as_object(capture.extra.get("cause")), response.status, "(masked)")
    output: list[bytes] = []
    if response.status is not None:
        checker.start(response.status, response.headers)
        reads = range(0, len(response.body), _READ_SIZE)
        output += (checker.feed(response.body[at : at + _READ_SIZE]) for at in reads)
    output.append(checker.close(response.end, silence=response.silence, problem=response.problem, pace=response.pace))
    findings = tuple(map(capture.caveats.soften, checker.findings))
    findings = with_findings_of(tries, findings, dialect, policy, checker.clues) if tries else findings
    not_applied = () if is_object(capture.request.body) else _needing_the_request(dialect, policy)
    result = Result(capture.name, dialect, findings, checker.reply, not_applied=not_applied)
    if mode is Mode.REPORT or not result.findings or checker.head is None:
        return capture, result
    headers, body = response.headers, b"".join(output)
    if headers is not None:
        stale = BODY_HEADERS if body != response.body else ()
        stale += ("content-type",) if checker.head.content_type else ()
        headers = {key: value for key, value in headers.items() if key.lower() not in stale}
        headers |= {"content-type": checker.head.content_type} if checker.head.content_type else {}
    end = checker.end or End.CLEAN
    delivered = Response(checker.head.status, headers, body, end, response.silence, None, response.extra)
    return replace(capture, response=delivered), result
