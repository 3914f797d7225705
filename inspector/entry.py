"""An exchange as the inspector holds it, its line in the list, and the text that the filter searches."""

from dataclasses import dataclass, replace
from hashlib import sha256
from itertools import pairwise, takewhile
from typing import NamedTuple

from ..proxy.recording import SHORTEST_STALL, PaceMeter, Silence, Timing, seconds_taken
from ..validator import Capture, Level, Mode, Policy, Reply, Request, Result, check, rules
from ..validator.captures import dialect_of, redact, redactor_for
from ..validator.dialects import DIALECTS
from ..validator.protocol import Conversation, Json, as_object, as_text, is_object, texts_in
from ..validator.requests import Prefixes
from .reply import sent_reply
from .tested import Tested
from .views import conversation_of

WIDTH = 160


@dataclass(frozen=True)
class Entry:
    """An exchange with its credentials redacted. Without a `capture`, `remark` says why there is none.

    `mode` is that of the proxy which relayed it, and `server` the origin that it went to, if that is known.
    """

    result: Result
    capture: Capture | None
    mode: Mode = Mode.REPORT
    server: str | None = None
    tested: Tested | None = None
    remark: str | None = None

    @classmethod
    def of_saved(cls, capture: Capture, policy: Policy, result: Result | None = None) -> "Entry":
        secrets = redactor_for(capture)
        result = result or check(capture, policy=policy)
        result = replace(result, reply=result.reply and Reply(usage=result.reply.usage))
        return cls(secrets.hide_in_result(result), redact(capture, secrets), capture.mode)

    def to_row(self) -> Json:
        """The entry's line in the list, whose size is bounded however large the exchange."""
        result, capture = self.result, self.capture
        row: Json = {
            "name": result.name[-WIDTH:],
            "dialect": result.dialect and result.dialect[:WIDTH],
            "unchecked": result.unchecked and result.unchecked[: 2 * WIDTH],
            **rules_in_row({finding.rule: finding.level for finding in result.findings}),
        }
        if tested := self.tested:
            lead = tested.annotations[0].standing if tested.annotations else None
            row |= {"place": result.name, "scenarios": tested.scenarios, "outcome": tested.verdict}
            row |= {"differs": tested.differs, "standing": lead}
        if capture is None:
            return row
        client, seconds = capture.client_side or capture, seconds_taken(capture.response)
        request, conversation = client.request, conversation_of(client)
        stalls = pace_of(capture).stalls if (seconds or 0) >= SHORTEST_STALL else ()
        usage, model = result.reply and result.reply.usage, as_text(as_object(request.body).get("model"))
        return row | {
            "route": f"{request.method} {request.path}"[:WIDTH] if request.path else None,
            "status": client.response.status,
            "clientDialect": (client.dialect or "")[:WIDTH] if client.dialect != capture.dialect else None,
            "model": model[:WIDTH],
            "prompt": _one_line(_newest(conversation) if conversation else _input_of(request)),
            "conversation": _about(model, conversation) if conversation and not tested else None,
            "tokens": [usage.prompt, usage.cached] if usage and usage.prompt else None,
            "time": capture.time,
            "seconds": seconds,
            "stall": max((stall.seconds for stall in stalls), default=None),
            "form": _form(request, result.dialect) if tested else None,
            "tries": len(capture.tries),
            "leftOpen": "open when it was saved" if capture.is_open else None,
        }

    def texts(self) -> list[str]:
        """Each text of the four views and the findings, once, in lower case and with single spaces."""
        texts = [finding.message for finding in self.result.findings]
        for side in filter(None, (self.capture, self.capture and self.capture.client_side)):
            texts += (*as_object(side.request.body), *texts_in(side.request.body))
            if reply := sent_reply(side):
                blocks = [block for section in reply.sections.values() for block in section]
                texts += (text for one in blocks for text in (one.name, one.id, one.text, *dict(one.fields).values()))
            else:
                texts.append(side.response.body.decode(errors="replace"))
        return [" ".join(text.lower().split()) for text in dict.fromkeys(texts) if text]


class Pace(NamedTuple):
    """When the first output came, and the stalls after that."""

    first_output: float | None
    stalls: list[Silence]


def pace_of(capture: Capture) -> Pace:
    if (timing := Timing.of(capture.response)) is None:
        return Pace(None, [])
    meter, sizes = PaceMeter(dialect_of(capture)), (end - start for start, end in pairwise([0, *timing.offsets]))
    meter.add(capture.response.body, zip(timing.times, sizes, strict=True))
    meter.close(timing.arrival(len(capture.response.body)))
    return Pace(meter.first_output, meter.stalls(timing.end))


def is_own_doing(rule: str, level: Level) -> bool:
    """Whether a finding only notes something that the proxy did, which is no fault."""
    return level is Level.NOTE and rules()[rule].basis == "wirelint" and not rules()[rule].needs_a_test


def rules_in_row(levels: dict[str, Level]) -> Json:
    """`faults` are the rules that keep an exchange from being clean."""
    faults = [rule for rule, level in levels.items() if not is_own_doing(rule, level)]
    return {"rules": {rule: level.value for rule, level in levels.items()}, "faults": faults}


def _about(model: str, conversation: Conversation) -> Json:
    """What the list needs to find the other turns of a job. Its `opening` tells apart two runs of one task."""
    start = list(takewhile(lambda turn: turn.role != "assistant", conversation.turns))
    answer = takewhile(lambda turn: turn.role == "assistant", conversation.turns[len(start) :])
    said = [part for turn in answer for part in turn.parts]
    opening = [part.id for part in said if part.kind == "call"] or [part.text for part in said if part.kind == "text"]
    asked = [part.text for turn in start if turn.role == "user" for part in turn.of_kind("text")]
    return {
        "key": _digest(Prefixes.identity(model, conversation)),
        "opening": _digest(opening) if said else None,
        "tools": _digest(sorted(tool.name for tool in conversation.tools)),
        "toolCount": len(conversation.tools),
        "task": _one_line(asked[-1]) if asked else "",  # Agents put their own notes before it.
        "turn": conversation.turn_number,
    }


def _digest(value: object) -> str:
    return sha256(ascii(value).encode()).hexdigest()[:12]


def _one_line(text: str) -> str:
    return " ".join(text[: 2 * WIDTH].split())[:WIDTH]


def _newest(conversation: Conversation) -> str:
    """The last thing that the model was given: a result, or else the user's words."""
    turns = conversation.new_turns or conversation.turns[-1:]
    parts = [part for turn in turns for part in reversed(turn.parts)]
    if result := next((part for part in parts if part.kind == "result"), None):
        call = next((tie.call for tie in conversation.ties if tie.result is result and tie.call), None)
        return " → ".join(filter(None, [call.name if call else "result", result.all_text[: 2 * WIDTH]]))
    asked = [part for turn in turns if turn.role == "user" for part in reversed(turn.parts)]
    return next((part.text for part in (*asked, *parts) if part.text), "")


def _input_of(request: Request) -> str:
    """A request of no dialect, such as one for embeddings, may have the same keys."""
    inputs = (as_object(request.body).get(spec.input_key) for spec in DIALECTS.values())
    return next(texts_in(list(inputs)), "")


def _form(request: Request, dialect: str | None) -> str | None:
    """What sets a test's request apart from the others of its scenario."""
    if dialect is None or dialect not in DIALECTS or not is_object(request.body):
        return None
    limit = DIALECTS[dialect].read_request(request.body).limit
    return ("stream" if request.body.get("stream") else "body") + (f", limit {limit}" if limit else "")
