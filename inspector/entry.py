"""An exchange as the inspector holds it, its line in the list, and the text that the filter searches."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise

from ..proxy.recording import SHORTEST_STALL, PaceMeter, Silence, Timing, seconds_taken
from ..validator import Capture, Mode, Policy, Request, Response, Result, check
from ..validator.captures import redact, redactor_for
from ..validator.dialects import DIALECTS
from ..validator.protocol import Json, as_object, as_text, is_array, is_object, objects_in
from .reply import sent_reply

WIDTH = 160


@dataclass(frozen=True)
class Counterpart:
    """What an exchange is best read beside: its twin, or the other side of a gateway. `labels` name the two."""

    id: int
    capture: Capture
    labels: tuple[str, str]
    curl: str | None
    differs: bool = False


@dataclass(frozen=True)
class PuppetCase:
    """What a reader needs to know of an exchange with a puppet."""

    description: str
    """Whose tokenizer and template it has."""
    setup: str
    """Shell commands that make it and start a server on it."""
    tokens: list[str]
    """What it wrote. None are known of a readback."""
    case: Json
    """Its output and the reply to it, for a parser's own tests."""


@dataclass(frozen=True)
class Tested:
    """An exchange's place in a test. The first of its `scenarios` has the `verdict`, and `rerun` runs it again."""

    scenarios: tuple[str, ...]
    verdict: str
    rerun: str
    curl: str | None
    counterpart: Counterpart | None = None
    sides: list[Json | None] = field(default_factory=list[Json | None])
    """For each finding, the two values that it compares, by their labels."""
    puppet: PuppetCase | None = None


@dataclass(frozen=True)
class Entry:
    """An exchange with its credentials redacted. Without a `capture`, `remark` says why there is none.

    `mode` is that of the proxy which relayed it, and `delivered` what the client then got. For a saved exchange
    both are None. `server` is the origin that it went to. One that `is_open` has only what has come so far.
    """

    result: Result
    capture: Capture | None
    mode: Mode | None = None
    delivered: Response | None = None
    server: str | None = None
    tested: Tested | None = None
    remark: str | None = None
    is_open: bool = False

    @classmethod
    def of_saved(cls, capture: Capture, policy: Policy, result: Result | None = None) -> "Entry":
        secrets = redactor_for(capture)
        result = replace(result or check(capture, policy=policy), reply=None)
        return cls(secrets.hide_in_result(result), redact(capture, secrets))

    def to_row(self) -> Json:
        """The entry's line in the list, whose size is bounded however large the exchange."""
        result, capture = self.result, self.capture
        row: Json = {
            "name": result.name[-WIDTH:],
            "dialect": result.dialect and result.dialect[:WIDTH],
            "unchecked": result.unchecked and result.unchecked[: 2 * WIDTH],
            "rules": {finding.rule: finding.level.value for finding in result.findings},
        }
        if tested := self.tested:
            differs = bool(tested.counterpart and tested.counterpart.differs)
            row |= {"scenarios": tested.scenarios, "outcome": tested.verdict, "differs": differs}
        if capture is None:
            return row
        request, seconds = capture.request, seconds_taken(capture.response)
        stalls = pace_of(capture.response)[1] if (seconds or 0) >= SHORTEST_STALL else ()
        return row | {
            "route": f"{request.method} {request.path}"[:WIDTH] if request.path else None,
            "status": capture.response.status,
            "model": as_text(as_object(request.body).get("model"))[:WIDTH],
            "prompt": " ".join(_last_message(request, result.dialect)[: 2 * WIDTH].split())[:WIDTH],
            "time": capture.time,
            "seconds": seconds,
            "stall": max((stall.seconds for stall in stalls), default=None),
            "form": _form(request, result.dialect) if tested else None,
            "tries": len(objects_in(capture.extra.get("tries"))),
        }

    def words(self) -> str:
        """Each word of the request, the reply and the findings, once and in lower case."""
        texts = [finding.message for finding in self.result.findings]
        if capture := self.capture:
            reply = sent_reply(capture)
            texts += _strings_in(capture.request.body)
            texts.append(reply.text if reply else capture.response.body.decode(errors="replace"))
        return " ".join(dict.fromkeys(" ".join(texts).lower().split()))


def pace_of(response: Response) -> tuple[float | None, list[Silence]]:
    """When the first output came, and the stalls after that."""
    if (timing := Timing.of(response)) is None:
        return None, []
    pace, sizes = PaceMeter(), (end - start for start, end in pairwise([0, *timing.offsets]))
    pace.add(response.body, zip(timing.times, sizes, strict=True))
    return pace.first_output, pace.stalls(timing.end)


def _form(request: Request, dialect: str | None) -> str | None:
    """What sets a test's request apart from the others of its scenario."""
    if dialect is None or dialect not in DIALECTS or not is_object(request.body):
        return None
    limit = DIALECTS[dialect].read_request(request.body).limit
    return ("stream" if request.body.get("stream") else "body") + (f", limit {limit}" if limit else "")


def _strings_in(value: object) -> Iterator[str]:
    pending = [value]
    while pending:
        value = pending.pop()
        if isinstance(value, str):
            yield value
        elif is_object(value):
            pending += [*value, *value.values()]
        elif is_array(value):
            pending += value


def _last_message(request: Request, dialect: str | None) -> str:
    """The text of the last message. A request of no dialect, such as one for embeddings, may have the same keys."""
    body = as_object(request.body)
    specs = sorted(DIALECTS.values(), key=lambda spec: spec.name != dialect)
    value = next(filter(None, (body.get(spec.input_key) for spec in specs)), None)
    while True:
        if is_array(value) and value:
            value = value[-1]
        elif is_object(value):
            value = value.get("content") or value.get("text") or value.get("output")
        else:
            return as_text(value)
