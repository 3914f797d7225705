"""Checks that a gateway reports its upstream's failure as a failure."""

import re
from collections.abc import Iterator
from enum import Enum, auto

from ...validator import Capture, End, check
from ...validator.dialects import spec_of
from ...validator.faults import CAUSES
from ...validator.protocol import Json
from .relayed import Relayed

_SIGNS_OF_FAILURE = frozenset({
    "no-response", "stream-truncated", "reply-failed", "finish-reason-failure", "finish-reason-missing",
    "usage-missing", "body-empty",
})  # fmt: skip
_FINISHES = ("stop", "tool_calls", "length", "content_filter")


class Ending(Enum):
    """How a reply ended, ordered from the most obvious failure to apparent success."""

    ERROR = auto()
    BROKEN = auto()
    CLOSED = auto()
    DONE = auto()  # It has its end marker, but no finish reason.
    FINISHED = auto()


_AS_CAUSE = {
    Ending.ERROR: "the upstream sent an error",
    Ending.BROKEN: "the upstream's connection broke or fell silent",
    Ending.CLOSED: "the upstream closed its stream with no finish",
    Ending.DONE: "the upstream ended its stream with no finish",
}


def ending_of(capture: Capture) -> Ending:
    response, result = capture.response, check(capture)
    reply, broken = result.reply, {finding.rule for finding in result.findings}
    if response.status != 200 or reply is None or reply.error is not None:
        return Ending.ERROR
    if finish := reply.choices[0].finish if reply.choices else None:
        # An incomplete Response whose reason is not the token limit is a valid way to report a failure.
        limit = spec_of(capture.dialect).limit_reason
        is_honest = limit and finish == "length" and not re.search(rf'"reason"\s*:\s*"{limit}"'.encode(), response.body)
        return Ending.FINISHED if finish in _FINISHES and not is_honest else Ending.ERROR
    if response.end is not End.CLEAN:
        return Ending.BROKEN
    if not broken & {"stream-truncated", "json-invalid", "body-empty"}:
        return Ending.DONE
    return Ending.CLOSED if capture.request.body.get("stream") else Ending.BROKEN


def signs_of_failure(relayed: Relayed) -> frozenset[str]:
    """The validator rules to excuse when the upstream is known to have failed, as they only reflect that."""
    # Once the upstream's 200 has been passed on, a non-streamed response can only send the error and hang up.
    is_too_late = relayed.sent.response.status == 200 and relayed.answer.capture.response.end is End.CUT
    return _SIGNS_OF_FAILURE.union(("error-under-200", "connection-not-closed") if is_too_late else ())


def failure_findings(relayed: Relayed) -> Iterator[tuple[str, str, Json]]:
    """Yield (rule, case, facts) for a failure that the gateway hid or changed.

    It may always end as its upstream did.
    """
    answer, sent, got = relayed.answer, ending_of(relayed.sent), ending_of(relayed.answer.capture)
    if got.value > max(sent.value, Ending.BROKEN.value):
        closed = "dropped" if sent is Ending.ERROR else "closed"
        case = {Ending.FINISHED: "default", Ending.DONE: "done", Ending.CLOSED: closed}[got]
        finish = answer.spec.word_for(answer.choice.finish or "")
        yield "failure-hidden", case, {"cause": _AS_CAUSE[sent], "finish": finish, "part": finish and "finish"}
    elif (status := relayed.sent.response.status) in (400, 429):
        message = CAUSES[status].message
        if answer.status != status:
            yield "failure-changed", "default", {"sent": status, "got": answer.status or "none"}
        elif status == 400 and message not in (answer.reply.error or ""):
            yield "failure-changed", "message", {"sent": message, "got": answer.reply.error}
