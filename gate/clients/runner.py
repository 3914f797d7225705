"""Runs a plan against a client."""

import asyncio
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from ...validator import Capture, Level, Policy, check, rules
from ...validator.dialects import DIALECTS
from ...validator.findings import Form, Setting, suggest
from ...validator.protocol import Part, parse, quote
from ..outcome import SKIPPED, Outcome, Run
from ..runner import Progress
from ..scenarios import GateError, Plan, Skip, Verdict
from ..trials import Evidence, Signature
from ..upstream import Played, ScriptedReply, Visit, scripted_server
from .job import Job, declared_calls
from .judge import Attempt, Flag, Judge
from .output import ShownOutput
from .process import Command, run_command

_SHOWN_LINES = 15
_EXCERPT_WIDTH = 200


@dataclass(frozen=True)
class Subject:
    """The client under test.

    `command` builds its command line from the scripted server's origin. `call` is the only tool call that the server
    may send it.
    """

    name: str
    command: Callable[[str], Command]
    call: Part | None = None
    timeout: float = 60.0
    at_once: int = 4


async def run_client_test(
    subject: Subject,
    plan: Plan,
    *,
    policy: Policy | None = None,
    fail_on: Level | None = Level.ERROR,
    record: Callable[[Capture], None] | None = None,
    progress: Progress | None = None,
) -> Run:
    """Run the plan against a client.

    Raises `GateError` if it cannot start. If it is cancelled later, the result has `stopped` set.
    """
    run = Run("", subject.name, fail_on, policy=policy or Policy.default())
    test = _Test(subject, plan, run, record or (lambda _: None))
    first = await test.first_outcome()
    steps = [scenario for dialect, scenario in plan.steps() if dialect == test.dialect and isinstance(scenario, Played)]
    if not steps:
        raise GateError(f"the client speaks {test.dialect}, and the options leave no scenario in that dialect")
    if other := next((name for name in DIALECTS if name != test.dialect and plan.names(name)), None):
        raise GateError(f"the client speaks {test.dialect}, so nothing can be required of it in {other}")
    if not test.reads_plain_answer:
        run.outcomes = [first]
        run.stopped = "the client must print a plain answer and exit with 0 before it is given more"
        return run
    try:
        await test.run_all(first, steps, progress or (lambda _outcome, _done, _total: None))
    except asyncio.CancelledError:  # What has been found so far is still worth a report.
        run.stopped = "interrupted"
    return run


class _Test:
    def __init__(self, subject: Subject, plan: Plan, run: Run, record: Callable[[Capture], None]) -> None:
        self.dialect = ""
        self.reads_plain_answer = False
        self._subject = subject
        self._plan = plan
        self._run = run
        self._record = record
        self._scenarios = {one.name: one for one in plan.scenarios if isinstance(one, Played)}
        self._plain, self._plain_call = self._scenarios["text"], self._scenarios["call"]
        self._judge = Judge()
        self._slots = asyncio.Semaphore(subject.at_once)
        self._usual: Visit | None = None
        self._asides: list[Visit] = []

    async def first_outcome(self) -> Outcome:
        """Run the client on a plain answer, to learn its dialect and which of its requests is the main one."""
        started = time.monotonic()
        attempt = await self._attempt(self._plain)
        visits = [visit for visit in attempt.job.visits if visit.dialect in (self._plan.dialects or [visit.dialect])]
        if not visits:
            raise GateError(_why_unasked(attempt))

        def likelihood(visit: Visit) -> tuple[bool, ...]:
            """Rank how likely this is the main request, and not a side request such as for a title."""
            is_shown = any(attempt.times_shown(attempt.job.marked_answer(visit)))
            return bool(visit.plain.tools), is_shown, visit.is_stream

        usual = self._usual = max(visits, key=likelihood)
        self._asides, attempt.job.visits = [visit for visit in visits if visit is not usual], [usual]
        self.dialect = usual.dialect
        if call := self._subject.call:
            self._subject = replace(self._subject, call=_resolved(call, usual))
        try:
            attempt.job.scripted_reply(usual)
        except Skip as skip:
            raise GateError(skip.reason) from None
        outcome = self._outcome(self._plain, attempt, time.monotonic() - started)
        self.reads_plain_answer = attempt.exit.status == 0 and any(attempt.times_shown(self._plain.turn.text))
        return outcome

    async def run_all(self, first: Outcome, steps: list[Played], progress: Progress) -> None:
        """Run the scenarios concurrently, and judge them in order."""
        needs_call = any(step.turn.calls for step in steps) and self._plain_call not in steps
        extra = [self._plain_call] if needs_call and self.dialect in self._plain_call.dialects else []
        async with asyncio.TaskGroup() as group:
            tasks = [(one, group.create_task(self._timed(one))) for one in [*extra, *steps] if one is not self._plain]
            outcomes = self._run.outcomes
            if self._plain in steps:
                outcomes.append(first)
                progress(first, 1, len(steps))
            for scenario, task in tasks:
                outcome = self._outcome(scenario, *await task)
                if scenario in steps:
                    outcomes.append(outcome)
                    progress(outcome, len(outcomes), len(steps))

    async def _timed(self, scenario: Played) -> tuple[Attempt | Skip, float]:
        async with self._slots:
            started = time.monotonic()
            try:
                return await self._attempt(scenario), time.monotonic() - started
            except Skip as skip:
                return skip, 0.0
            except GateError as error:
                return Skip(str(error)), 0.0

    async def _attempt(self, scenario: Played) -> Attempt:
        subject, turn = self._subject, scenario.turn
        if turn.calls:
            if not (call := subject.call):
                raise Skip("no tool was named with --tool", Verdict.UNSUPPORTED)
            turn = ScriptedReply(tuple(call if part.kind == "call" else part for part in turn.parts))
        job = Job(scenario, turn, self._plain.turn if turn.calls else turn, self._usual, self._asides)
        if self._usual:
            job.scripted_reply(self._usual)
        async with scripted_server(job.answer_to) as origin:
            command = subject.command(origin)
            exit_ = await run_command(command, subject.timeout)
        idle = time.time() - job.visits[-1].time if job.visits else 0
        return Attempt(job, command.arguments, exit_, idle, subject.timeout)

    def _outcome(self, scenario: Played, attempt: Attempt | Skip, seconds: float) -> Outcome:
        name, skip = f"{self.dialect}/{scenario.name}", attempt if isinstance(attempt, Skip) else None
        captures: list[Capture] = []
        evidence: list[Evidence | None] = []
        transcript = None
        if isinstance(attempt, Attempt):
            visits, output = attempt.job.all_visits, ShownOutput(attempt)
            transcript = output.transcript
            captures = [visit.capture(f"{name}#{number}") for number, visit in enumerate(visits, 1)]
            try:
                for flag in self._judge.judge(attempt):
                    scripted = captures[visits.index(attempt.job.visits[0])]
                    evidence.append(self._evidence(output.hide_in_flag(flag), scripted.name, output))
            except Skip as error:
                skip = error
            # After an injected fault, an invalid history may only echo what the server sent.
            evidence += self._on_requests(captures, scenario) if scenario.verify != "optional" else ()
        if skip and self._plan.requires(self.dialect, scenario):
            facts = {"verdict": skip.verdict, "reason": skip.reason}
            evidence.append(self._evidence(Flag(SKIPPED, "default", facts)))
        for capture in captures:
            self._record(capture)
        unique: dict[Signature, Evidence] = {item.signature: item for item in reversed(evidence) if item}
        outcome = Outcome.of(
            self.dialect, scenario, skip, seconds=seconds, captures=tuple(captures), transcript=transcript
        )
        return outcome.judged(self._run.threshold, reversed(unique.values()))

    def _evidence(self, flag: Flag, exchange: str | None = None, output: ShownOutput | None = None) -> Evidence | None:
        finding = self._run.policy.finding(flag.rule, Setting(self.dialect, Form.STREAM, flag.case), flag.facts)
        if finding is None:
            return None
        if output and not flag.rule.startswith("output-"):
            finding.excerpt = output.last_words[-_EXCERPT_WIDTH:] or None
        return Evidence(finding, exchange, part=flag.facts.get("part"), facts=flag.facts)

    def _on_requests(self, captures: list[Capture], scenario: Played) -> Iterator[Evidence]:
        """Check the client's requests against the request rules.

        Refused requests are left out, as the refusal is scripted. These rules normally warn, since a history may echo a
        server's faults. After valid replies they are errors.
        """
        policy = self._run.policy
        for capture in (capture for capture in captures if capture.response.status == 200):
            for finding in check(capture, policy=policy).findings:
                if rules()[finding.rule].family == "requests" and finding.blame == "client":
                    is_certain = scenario.verify == "legal" and not policy.sets_level(finding.rule, finding.setting)
                    yield Evidence(replace(finding, level=Level.ERROR) if is_certain else finding, capture.name)


def _resolved(call: Part, usual: Visit) -> Part:
    """The --tool call with its tool's full function name, namespace included. Raises GateError if no tool fits."""
    names = [tool.name for tool in usual.plain.tools if tool.name]
    if call.name not in names:
        spaces = [tool.name for tool in usual.asked.other_tools if any(one.name == call.name for one in tool.members)]
        meant = [name for name in names if name in (f"{space}__{call.name}" for space in spaces)]
        if len(meant) > 1:
            raise GateError(f"several namespaces have a tool {quote(call.name)}. Name one of {', '.join(meant)}.")
        if not meant:
            hint = suggest(call.name, names) or f" It declares {', '.join(names) or 'none'}."
            raise GateError(f"the client declares no tool {quote(call.name)}.{hint}")
        call = replace(call, name=meant[0])
    for sent in declared_calls(usual, ScriptedReply((call,))):
        if sent.free_form and parse(call.text) != {"input": sent.text}:
            raise GateError(
                f"""{quote(call.name)} takes free-form text, so --arguments must be '{{"input": "TEXT"}}'"""
            )
    return call


def _why_unasked(attempt: Attempt) -> str:
    if attempt.job.visits:
        return f"the client speaks {attempt.job.visits[0].dialect}, which is not what --dialect names"
    exit_ = ShownOutput(attempt).transcript
    how = f"exited with status {exit_.status}" if exit_.status is not None else f"ran for {attempt.timeout:g} s"
    lines = f"{exit_.stdout}\n{exit_.stderr}".strip().splitlines()[-_SHOWN_LINES:]
    return (
        f"the command {how} and sent no request to the scripted server. It must take its base URL from "
        "OPENAI_BASE_URL or ANTHROPIC_BASE_URL, or from an argument with {url} in it."
    ) + "".join(f"\n  | {line[:_EXCERPT_WIDTH]}" for line in lines)
