"""One request through the gateway, as both of its sides saw it."""

import asyncio
import time
from dataclasses import dataclass, replace
from itertools import cycle

from ...validator import Capture, Reply, Result, check
from ...validator.captures import redact
from ..scenarios import GREETING, GateError, Prompt, Skip
from ..server import Answer
from ..trials import Trial
from ..upstream import Played, ScriptedReply, Visit
from .upstream import Play, Upstream

_SECONDS_BETWEEN_PROBES = 1.0


@dataclass(frozen=True)
class Relayed:
    """One request through the gateway, seen from both sides.

    `answer` is what the client got, and `said` is the scripted reply. `sent` is the upstream's last exchange, and
    `result` is the validator's result for it.
    """

    answer: Answer
    play: Play
    said: ScriptedReply
    sent: Capture
    result: Result

    @property
    def visit(self) -> Visit:
        return self.play.visits[-1]


async def relay(trial: Trial, upstream: Upstream, *, stream: bool) -> Relayed | None:
    """Send the scenario's request through the gateway. Raises Skip.

    Returns None if the request was lost, which is flagged, or if the upstream could not play the scenario for it.
    """
    prompt, *fallbacks = trial.scenario.attempts
    answer, play = await _send(trial, upstream, prompt, stream=stream)
    if not play.visits and not answer.is_reply:
        prompt = fallbacks[0] if fallbacks and answer.is_refusal else prompt
        async with upstream.second_tries:
            await _wait_for_recovery(trial, upstream)
            answer, play = await _send(trial, upstream, prompt, stream=stream)
    if not play.visits:
        _explain_absence(trial, upstream, answer)
        return None
    if play.scenario.verify == "hang-up":
        await play.idle.wait()
    captures = [visit.capture(f"{answer.capture.name}/upstream#{n}") for n, visit in enumerate(play.visits, 1)]
    for capture in captures:  # A gateway may pass on the credentials that it was given.
        trial.captures[capture.name] = shown = redact(capture, trial.server.client.target.redactor)
        trial.server.client.record(shown)
    return play.said and Relayed(answer, play, play.said, captures[-1], check(captures[-1]))


async def _send(trial: Trial, upstream: Upstream, prompt: Prompt, *, stream: bool) -> tuple[Answer, Play]:
    session, scenario = trial.session, trial.scenario
    assert isinstance(scenario, Played)
    with upstream.playing(scenario) as play:

        def leaves_at(text: str) -> bool:
            if text:
                play.text_seen.set()
            return bool(text) and scenario.verify == "hang-up"

        prompt = replace(prompt, question=f"Go on. {play.cue}")
        name = f"{trial.id}/{'stream' if stream else 'body'}#{play.cue.strip('@')[:4]}"
        request = session.build_request(prompt, stream=stream)
        sent = await session.server.client.send_once(name, request, session.spec.name, leaves_at)
    trial.captures[name] = sent.capture
    result = check(sent.capture, policy=session.server.policy)
    reply = result.reply or Reply()
    return Answer(prompt, stream, sent.capture, reply, result.findings, sent.seconds, sent.timed_out), play


async def _wait_for_recovery(trial: Trial, upstream: Upstream) -> None:
    """Wait until the gateway forwards requests again. It may put its upstream in cooldown after a failure."""
    deadline = time.monotonic() + trial.server.client.target.timeout
    for stream in cycle((False, True)):
        if (await trial.session.send(trial.id, GREETING, stream=stream, fresh=True)).is_reply:
            return
        if time.monotonic() > deadline:
            raise GateError(f"the gateway no longer passes requests on to {upstream.origin}")
        await asyncio.sleep(_SECONDS_BETWEEN_PROBES)


def _explain_absence(trial: Trial, upstream: Upstream, answer: Answer) -> None:
    if answer.is_refusal:
        raise answer.as_skip()
    uncued = upstream.last_uncued
    if not answer.is_reply and trial.scenario.verify == "failure":
        raise Skip(f"the gateway did not ask the upstream: {answer.trouble}")
    if not answer.is_reply:
        trial.flag("request-failed", answer, trouble=answer.trouble)
    elif uncued and uncued.time >= (answer.capture.time or 0):
        got = "".join(uncued.conversation.said_by("user")[-1:])
        trial.flag("request-changed", answer, part="message", sent=answer.prompt.question, got=got)
    else:
        raise Skip("the gateway answered without asking the upstream")
