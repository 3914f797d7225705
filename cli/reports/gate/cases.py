"""Describes an exchange with a puppet, so that a server's maintainer can reproduce it without knowing puppets."""

import codecs
import shlex
from pathlib import Path

from ....gate.scripts import written_up_to
from ....inspector import PuppetCase
from ....puppet import SERVERS, Profile, Recital, start_lines
from ....validator import Capture
from ....validator.dialects import DIALECTS
from ....validator.protocol import Json, as_object, parse

FOLDER = "puppet"
_DEMANDS = {"no-loss": "another reading that loses none of it", "reply": "any other reply"}


def setup_of(profile: Profile) -> str:
    family = profile.nearest_family
    lines = [
        'pip install ".[puppet]"  # in a clone of wirelint',
        shlex.join(["wirelint", "puppet", *profile.arguments, FOLDER]),
        "# One of these:" if family else "# One of these, with the flags for the model's parsers:",
    ]
    return "\n".join([*lines, *filter(None, (start_lines(family, server, Path(FOLDER)) for server in SERVERS))])


def case_of(profile: Profile, setup: str, capture: Capture, recital: Recital | None) -> PuppetCase:
    description = profile.like or f"wirelint's {profile.family.name} family"
    if recital is None:
        return PuppetCase(description, setup, [], {})
    request, spec = as_object(capture.request.body), DIALECTS[capture.dialect or ""]
    limit = spec.read_request(request).limit or len(recital.steps) + 1
    tokens, decoder = recital.with_end[:limit], codecs.getincrementaldecoder("utf-8")()
    deltas = [text for token in recital.tokens[:limit] if (text := decoder.decode(token))]
    case: Json = {"tools": request.get("tools", []), "deltas": deltas, "expected": _expected(recital, limit)}
    case |= {"also_right": _DEMANDS[recital.demand]} if recital.demand in _DEMANDS else {}
    return PuppetCase(description, setup, [token.decode(errors="backslashreplace") for token in tokens], case)


def _expected(recital: Recital, limit: int) -> Json:
    """The reply that a parser should produce under `limit`. A truncated call is left out, as it may be withheld."""
    reply = recital.reply
    reasoning, text, calls, finish = reply.reasoning, reply.text, reply.calls, reply.finish
    if limit <= len(recital.steps):
        if not recital.has_known_cuts:
            return {"finish_reason": "length"}
        written = written_up_to(recital, limit)
        reasoning, text = ("".join(written.passages(part)) for part in ("reasoning", "text"))
        calls, finish = calls[: sum(step.ends_arguments for step in recital.steps[:limit])], "length"
    as_json = [{"name": call.name, "arguments": parse(call.arguments)} for call in calls]
    return {"reasoning": reasoning, "content": text, "tool_calls": as_json, "finish_reason": finish}
