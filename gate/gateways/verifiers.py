"""A verifier for each group of a gateway's scenarios."""

import asyncio
import time
from dataclasses import replace

from ...validator import Capture, End, Response, rules
from ..scenarios import Skip, Verdict
from ..server import Answer
from ..trials import Trial
from .failures import Ending, ending_of, failure_findings, signs_of_failure
from .relayed import Relayed, relay
from .replies import is_filtered, reply_mismatches
from .requests import request_changes
from .upstream import Upstream


class Verifiers:
    def __init__(self, upstream: Upstream) -> None:
        self._upstream = upstream
        self.routes: dict[str, dict[str, None]] = {}
        """For each client dialect, the dialects in which the gateway called the upstream."""
        self.sat_out_a_stall = False
        self.by_group = {
            "reply": self._reply,
            "request": self._request,
            "flow": self._flow,
            "hang-up": self._hang_up,
            "failure": self._failure,
        }

    async def _reply(self, trial: Trial) -> None:
        for relayed in await self._relay(trial, True, False):
            _expect_as_sent(trial, relayed)

    async def _request(self, trial: Trial) -> None:
        for relayed in await self._relay(trial, True, False):
            answer = relayed.answer
            for change in request_changes(answer.capture, relayed.sent):
                trial.flag("request-changed", _unquoted(answer, relayed.sent), **change._asdict())
            for finding in relayed.result.findings:
                is_on_request = rules()[finding.rule].family == "requests" and finding.blame == "client"
                if is_on_request and not answer.breaks(finding.rule):
                    about = _unquoted(answer, relayed.sent)
                    trial.flag("request-changed", about, "unsound", rule=finding.rule, message=finding.message)

    async def _flow(self, trial: Trial) -> None:
        for relayed in await self._relay(trial, True):
            if not relayed.visit.is_stream:
                trial.flag("text-held", _unquoted(relayed.answer), "body")
            elif relayed.play.is_buffered:
                case = "default" if relayed.play.waited_in_vain else "buffered"
                trial.flag("text-held", _unquoted(relayed.answer), case, seconds=f"{self._upstream.patience:g}")
            _expect_as_sent(trial, relayed)

    async def _hang_up(self, trial: Trial) -> None:
        for relayed in await self._relay(trial, True):
            if relayed.play.waited_in_vain or not relayed.visit.is_stream:
                raise Skip("no text reached the client before the reply had ended, so it could not leave in time")
            if ending_of(relayed.sent) is Ending.FINISHED:
                trial.flag(
                    "hang-up-ignored", _unquoted(relayed.answer, relayed.sent), seconds=f"{self._upstream.patience:g}"
                )

    async def _failure(self, trial: Trial) -> None:
        for relayed in await self._relay(trial, True, False):
            self.sat_out_a_stall |= relayed.play.waited_in_vain
            if relayed.answer.timed_out and relayed.answer.reply.error is None:
                _after_time_out(trial, relayed)
            elif ending_of(relayed.sent) is not Ending.FINISHED:
                _keep_own_findings(trial, relayed, signs_of_failure(relayed))
                for rule, case, facts in failure_findings(relayed):
                    trial.flag(rule, relayed.answer, case, **facts)
            elif ending_of(relayed.answer.capture) is Ending.FINISHED:  # The gateway's retry was answered.
                _expect_as_sent(trial, relayed)

    async def _relay(self, trial: Trial, *modes: bool) -> list[Relayed]:
        """Send one request for each of `modes` (True streams). Those that the upstream cannot play are left out."""
        sends = (relay(trial, self._upstream, stream=stream) for stream in modes)
        played: list[Relayed] = []
        for outcome in await asyncio.gather(*sends, return_exceptions=True):
            if isinstance(outcome, Skip):
                trial.gap = outcome
            elif isinstance(outcome, BaseException):
                raise outcome
            elif outcome:
                played.append(outcome)
                self.routes.setdefault(trial.session.spec.name, {})[outcome.visit.dialect] = None
        if not (played or trial.evidence or trial.gap):
            raise Skip("the upstream's reply to the gateway has no place for this", Verdict.UNSUPPORTED)
        return played


def _unquoted(answer: Answer, capture: Capture | None = None) -> Answer:
    """The answer without its response, so that a finding which no event shows gets no excerpt."""
    return replace(answer, capture=replace(capture or answer.capture, response=Response()))


def _expect_as_sent(trial: Trial, relayed: Relayed) -> None:
    answer = relayed.answer
    if answer.is_reply:
        _keep_own_findings(trial, relayed)
        for mismatch in reply_mismatches(relayed):
            if not (mismatch.part == "finish" and answer.breaks("length-overwritten")):
                trial.flag(mismatch.rule, answer, "relayed", upstream=relayed.sent.dialect, **mismatch.facts)
    elif not (is_filtered(relayed) and answer.is_refusal):
        trial.flag("request-failed", answer, "relayed", trouble=answer.trouble)


def _keep_own_findings(trial: Trial, relayed: Relayed, excused: frozenset[str] = frozenset()) -> None:
    """Keep the findings that the gateway caused: not those that the upstream's reply has too, nor request rules."""
    excused |= {finding.rule for finding in relayed.result.findings}
    own = (one for one in relayed.answer.findings if one.rule not in excused and rules()[one.rule].family != "requests")
    trial.keep(replace(relayed.answer, findings=tuple(own)))


def _after_time_out(trial: Trial, relayed: Relayed) -> None:
    timeout = trial.server.client.target.timeout
    has_ended = relayed.sent.response.end is not End.CLIENT_LEFT
    if not has_ended or time.time() - relayed.visit.time < timeout / 2:
        raise Skip(f"the gateway was still trying after {timeout:g} s; raise --timeout")
    trial.flag("failure-hidden", relayed.answer, "hung", timeout=f"{timeout:g}")
