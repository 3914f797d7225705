"""An exchange as the inspector holds it, and its line in the list."""

from dataclasses import dataclass, replace

from ..proxy.recording import seconds_taken
from ..validator import Capture, Mode, Policy, Request, Response, Result, check
from ..validator.captures import redact, redactor_for
from ..validator.dialects import DIALECTS
from ..validator.protocol import Json, as_object, as_text, is_array, is_object

WIDTH = 160


@dataclass(frozen=True)
class Entry:
    """An exchange with its credentials redacted. Without a `capture`, `remark` says why there is none.

    `mode` is that of the proxy which relayed it, and `delivered` what the client then got. For a saved exchange
    both are None. `server` is the origin that it went to, and `scenario` the gate's id and verdict.
    """

    result: Result
    capture: Capture | None
    mode: Mode | None = None
    delivered: Response | None = None
    server: str | None = None
    scenario: tuple[str, str] | None = None
    remark: str | None = None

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
            "scenario": self.scenario,
        }
        if capture is None:
            return row
        request = capture.request
        return row | {
            "route": f"{request.method} {request.path}"[:WIDTH] if request.path else None,
            "status": capture.response.status,
            "model": as_text(as_object(request.body).get("model"))[:WIDTH],
            "prompt": " ".join(_last_message(request, result.dialect)[: 2 * WIDTH].split())[:WIDTH],
            "time": capture.time,
            "seconds": seconds_taken(capture.response),
        }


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
