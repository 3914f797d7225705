"""One scenario's run: the requests that it sends, and the findings about them."""

import re
from collections.abc import Iterable
from dataclasses import replace

from ...puppet import Recital
from ...validator import Capture, Finding, Level, Reply, Response, rules
from ...validator.findings import Form, Setting, excerpt
from ...validator.protocol import as_text
from ...validator.wire import is_stream, objects_of, payloads_of
from ..scenarios import GREETING, GateError, Prompt, Scenario, Skip
from ..scripts import distinct_cuts
from ..server import Answer, Session
from .evidence import Evidence, Signature
from .recitals import ScriptCheck, beginning_of

_PROBES = 3
_SPELLINGS = {
    "finish_reason": "finish_reason|stop_reason|status",
    None: "content|text|reasoning(?:_content|_text)?|thinking|arguments|partial_json",
}
_MODELS_OWN = "reply-empty"  # A small model may well have nothing to say, and the gate judges the server.


class Trial:
    def __init__(self, scenario: Scenario, session: Session) -> None:
        self.scenario = scenario
        self.session = session
        self.server = session.server
        self.id = f"{session.spec.name}/{scenario.name}"
        self.tolerated = set(scenario.tolerate)
        """Rules that the scenario itself provokes, or that its verifier judges on better evidence."""
        self.gap: Skip | None = None
        """Why a part of the scenario could not be judged, though the rest went on."""
        self.captures: dict[str, Capture] = {}
        """Its exchanges, by name. One that is reused from an earlier scenario keeps that scenario's name."""
        self.scripts = ScriptCheck(session, scripts_fit=scenario.is_script)
        self.sightings: list[Evidence] = []
        """Every finding on every exchange. `evidence` has only the first of each kind that counts."""
        self.cuts: dict[int, str] = {}
        """The token limits at which the reply was cut, each with the puppet's last token."""
        self.recitals: dict[str, Recital] = {}
        """What a puppet was to write in each exchange."""
        self.notes: list[str] = []
        """Remarks for the report on the whole run."""
        self._evidence: dict[Signature, Evidence] = {}
        self._adopted: list[Evidence] = []
        self._seen: set[str] = set()

    @property
    def evidence(self) -> list[Evidence]:
        return [*self._evidence.values(), *self._adopted]

    def adopt(self, other: "Trial", evidence: Iterable[Evidence]) -> None:
        """Take over findings of a trial that was run inside this one, and the exchanges that show them."""
        self._adopted += evidence
        self.captures |= other.captures
        self.recitals |= other.recitals

    def cut(self, prompt: Prompt, limit: int) -> Prompt:
        """The prompt with a lower limit, or an equivalent earlier prompt whose answer is cached."""
        cut = replace(prompt, limit=limit)
        last_token = prompt.recital.tokens[limit - 1 : limit] if prompt.recital else ()
        self.cuts[limit] = b"".join(last_token).decode(errors="surrogateescape")
        beginning = None if "every" in self.scenario.cuts or self.scripts.off_script else beginning_of(cut)
        return self.session.cuts.setdefault(beginning, cut) if beginning else cut

    def distinct_cuts(self, recital: Recital) -> list[int]:
        return distinct_cuts(recital, self.server.puppet.before(recital) if self.server.puppet else ())

    async def probe(self, prompt: Prompt, *, stream: bool, fresh: bool = False, hang_up: bool = False) -> Answer:
        """Send a request, and judge nothing."""
        answer = await self.session.send(self.id, prompt, stream=stream, fresh=fresh, hang_up=hang_up)
        self.captures[answer.capture.name] = answer.capture
        if recital := self.scripts.expected(answer.prompt):
            self.recitals[answer.capture.name] = recital
        return answer

    async def send(self, prompt: Prompt, *, stream: bool, fresh: bool = False) -> Answer:
        """Send a request and keep the validator's findings. What a failure means is left to the caller."""
        answer = await self.probe(prompt, stream=stream, fresh=fresh)
        self.keep(answer)
        return answer

    async def query(self, prompt: Prompt, *, stream: bool, fresh: bool = False, valid: bool = True) -> Answer:
        """Send a request, and flag a stall or a crash. If it is `valid`, a server error is a finding too."""
        if self.session.would_stall(prompt, stream=stream):
            problem = f"not sent: a {'stream' if stream else 'body'} like it has stalled"
            request = self.session.build_request(prompt, stream=stream)
            return Answer(prompt, stream, Capture(self.id, request, Response(None, problem=problem)), Reply())
        answer = await self.send(prompt, stream=stream, fresh=fresh)
        await self._expect_to_go_on(answer)
        if answer.timed_out:
            return await self._after_time_out(answer)
        if valid and answer.is_refusal and self.scripts.expected(prompt):
            await self._after_refusal(answer)
        return await self._after_failure(answer) if valid and answer.is_failure else answer

    async def measure(self, prompt: Prompt, *, fresh: bool = False) -> Answer:
        """Send a request only to measure something. Its reply is not judged, as other scenarios do that."""
        answer = await self.probe(prompt, stream=self.session.would_stall(prompt, stream=False), fresh=fresh)
        await self._expect_to_go_on(answer)
        return answer

    async def expect_alive(self, last: Answer, *, certain: bool = True) -> None:
        """End the run unless the server still answers after `last`. One that is only busy gets time to finish."""
        modes = [stream for stream in (True, False) if not self.session.would_stall(GREETING, stream=stream)] or [True]
        probe = last = self.server.unanswered or last
        self.captures[last.capture.name] = last.capture
        for stream in (modes * _PROBES)[:_PROBES]:
            probe = await self.probe(GREETING, stream=stream, fresh=True)
            if probe.status == 200 and not (probe.timed_out or probe.is_failure):
                return
        if probe.status != 429 and (self.server.is_quick(_PROBES) or (certain and not probe.timed_out)):
            self.flag("server-unresponsive", last, trouble=probe.trouble)
        raise GateError(f"the server stopped answering during {self.id}: {probe.trouble}")

    def keep(self, answer: Answer) -> None:
        if answer.capture.name not in self._seen:
            self._seen.add(answer.capture.name)
            self._compare_with_script(answer)
            for finding in answer.findings:
                if not self._is_excused(finding, answer):
                    self._add(_evidence(finding, answer), answer.capture, certain=_is_certain(finding, answer))
            if call := answer.is_cut and answer.spec.cut_call_marked_done(objects_of(answer.capture.response.body)):
                self.flag("cut-call-completed", answer, name=call.get("name"), arguments=call.get("arguments"))

    def flag(self, rule_id: str, about: Answer | Capture | None, case: str = "default", /, **facts: object) -> None:
        """Record a finding of the gate's own. The facts `part` and `change` become part of its signature.

        The fact `twin` names the exchange that it was compared with. With `is_allowed`, it is only shown in reports.
        """
        capture, stream = (about.capture, about.stream) if isinstance(about, Answer) else (about, None)
        # The gate's own rules are about the server as a whole, so they also count for a client that only streams.
        form = Form.BODY if stream is False and not rules()[rule_id].needs_a_test else Form.STREAM
        finding = self.server.policy.finding(rule_id, Setting(self.session.spec.name, form, case), facts)
        if finding is None:
            return
        if capture and not self.scenario.hearing:  # An excerpt of a readback would mean nothing to a reader.
            field = "finish_reason" if "finish" in (case, facts.get("part")) else rules()[rule_id].field
            field = "usage" if facts.get("part") == "usage" else field
            finding.event, finding.excerpt = _last_mention(capture.response.body, field, stream=bool(stream))
        part, change, twin = (as_text(facts.get(key)) or None for key in ("part", "change", "twin"))
        facts = self.server.client.target.redactor.hide_in_json(facts)
        self._add(Evidence(finding, stream=stream, part=part, change=change, twin=twin, facts=facts), capture)

    def confirm(self, rule_id: str, answer: Answer) -> None:
        """Raise the validator's finding of this rule to an error, now that the gate has confirmed it."""
        for finding in answer.findings:
            if finding.rule == rule_id:
                self._add(_evidence(replace(finding, count=0), answer), answer.capture, certain=True)

    def _is_excused(self, finding: Finding, answer: Answer) -> bool:
        """Whether a `usage-over-limit` finding has a harmless or separately reported cause.

        A server may look one token past the limit, find the end token there, and count it. Or it may recount the text.
        """
        if finding.rule != "usage-over-limit":
            return False
        one_over = (answer.prompt.limit + 1) * (answer.prompt.n or 1)
        return (answer.ends_naturally and answer.usage.output == one_over) or self.scripts.is_recounted(answer)

    def _compare_with_script(self, answer: Answer) -> None:
        limit, word_for = answer.prompt.limit, self.session.spec.word_for
        length = len(answer.prompt.recital.steps) if answer.prompt.recital else 0
        for mismatch in self.scripts.mismatches(answer):
            if mismatch.rule != "length-overwritten":
                self.flag(mismatch.rule, answer, "cut" if limit <= length else "default", limit=limit, **mismatch.facts)
            elif not answer.breaks(mismatch.rule):
                said = word_for(str(mismatch.got))
                self.flag(
                    mismatch.rule, answer, "swept", whole=length, limit=limit, said=said, length=word_for("length")
                )

    async def _expect_to_go_on(self, answer: Answer) -> None:
        if answer.status == 429:
            raise GateError(f"the server keeps limiting the rate: {answer.trouble}")
        if not (answer.status or answer.timed_out):
            await self.expect_alive(answer)

    async def _after_refusal(self, answer: Answer) -> None:
        """Flag a 4xx that the model's output caused, as when a parser raises.

        The request then works without its cue.
        """
        uncued = replace(answer.prompt, question=GREETING.question, recital=None)
        if (await self.probe(uncued, stream=answer.stream)).is_reply:
            self.flag("request-failed", answer, "output", limit=uncued.limit, trouble=answer.trouble)

    async def _after_failure(self, answer: Answer) -> Answer:
        again = await self.send(answer.prompt, stream=answer.stream, fresh=True)
        if not again.is_failure:
            self.flag("request-flaky", answer, trouble=answer.trouble)
        elif again.status == 200:
            self.confirm("reply-failed", again)
        else:
            self.flag("request-failed", again, trouble=again.trouble)
        return again

    async def _after_time_out(self, answer: Answer) -> Answer:
        """Tell a stall from slowness. It must time out twice, since the first try may have warmed a cache."""
        prompt, stream, timeout = answer.prompt, answer.stream, self.server.client.target.timeout
        await self.expect_alive(answer, certain=False)
        if answer.capture.response.silence < timeout / 2:
            if answer.events > 100 + 4 * prompt.limit * (prompt.n or 1):
                self.flag("request-stalled", answer, "endless", events=answer.events, limit=prompt.limit)
                self.session.stalls.append((stream, prompt.features))
            self.gap = Skip(f"a reply was still coming after {timeout:g} s; raise --timeout")
            return answer
        twin = await self.send(prompt, stream=not stream)
        twin_is_quick = twin.is_reply and twin.seconds < timeout / 3
        if not twin_is_quick and not self.server.is_quick():
            self.gap = Skip(f"no answer within {timeout:g} s from a slow server; raise --timeout")
            return answer
        if not (again := await self.send(prompt, stream=stream, fresh=True)).timed_out:
            self.flag("request-flaky", answer, trouble=answer.trouble)
            return again
        if twin_is_quick:
            self.flag("twin-stalled", again, "stream" if stream else "body", timeout=f"{timeout:g}")
        else:
            self.flag("request-stalled", again, timeout=f"{timeout:g}")
        self.session.stalls += [(one.stream, prompt.features) for one in (again, twin) if one.timed_out]
        return again

    def _add(self, item: Evidence, capture: Capture | None, *, certain: bool = False) -> None:
        finding = item.finding
        if finding.rule in self.tolerated:
            return
        target = self.server.client.target
        level = Level.ERROR if certain else Level.NOTE if finding.rule == _MODELS_OWN else finding.level
        level = finding.level if self.server.policy.sets_level(finding.rule, finding.setting) else level
        finding = replace(finding, level=level, message=target.redactor.hide_in_text(finding.message))
        self.sightings.append(item := replace(item, finding=finding, exchange=capture.name if capture else None))
        if item.facts.get("is_allowed"):
            return
        earlier = self._evidence.get(item.signature)
        count = max(1, finding.count + (earlier.finding.count if earlier else 0))
        if earlier and earlier.finding.level.reaches(level):
            earlier.finding.count = count
            return
        curl = target.curl(capture.request) if capture else None
        self._evidence[item.signature] = replace(item, finding=replace(finding, count=count), curl=curl)


def _evidence(finding: Finding, answer: Answer) -> Evidence:
    """Wrap a validator finding. If its field is not the rule's default, that field becomes its `part`."""
    part = finding.field if finding.field != rules()[finding.rule].field else None
    return Evidence(finding, stream=answer.stream, part=part)


def _is_certain(finding: Finding, answer: Answer) -> bool:
    """Whether the gate can raise this finding to an error.

    The validator must allow for extensions that it cannot see, but the gate knows its whole request.
    """
    if finding.rule == "usage-over-limit":
        return not _may_reason_for_free(answer)
    return finding.rule in ("stop-string-leaked", "logprobs-missing")


def _may_reason_for_free(answer: Answer) -> bool:
    """Whether reasoning may explain usage above `max_tokens`: some servers give it a separate budget.

    It cannot if the text alone has more words than the limit, since a word is at least one token.
    """
    if "max_tokens" not in answer.capture.request.body or len(answer.choice.text.split()) > answer.prompt.limit:
        return False
    return bool(answer.choice.reasoning or answer.usage.reasoning)


def _last_mention(body: bytes, field: str | None, *, stream: bool) -> tuple[int | None, str | None]:
    """The number and an excerpt of the last event that has a value for `field`, or with no field has output."""
    events = [b"data: " + data for data in payloads_of(body)] if stream and is_stream(body) else []
    names = _SPELLINGS.get(field, field or "")
    for number, event in reversed(list(enumerate(events, 1)) or [(None, body)]):
        if found := re.search(rf'"({names})"\s*:\s*(?:"[^"]|\{{)'.encode(), event):
            return number, excerpt(event, found[1].decode())
    return None, excerpt(body, None)
