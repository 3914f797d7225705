"""Judges one run of a client from its exit status, its output and its requests. No I/O."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import NamedTuple

from ...validator.protocol import Choice, Json
from ..scenarios import Skip
from ..scripts import Written, compare, format_calls
from ..upstream import RETRY_AFTER, SIGNATURE
from .job import MOST_REQUESTS, Job
from .process import Exit

_ALIKE = 0.8


class Flag(NamedTuple):
    """A rule that the client has broken, with the case of its message and the facts for that."""

    rule: str
    case: str
    facts: Json


@dataclass(frozen=True)
class Attempt:
    """One run. `idle` is the seconds from its last request to its end."""

    job: Job
    exit: Exit
    idle: float
    timeout: float

    def times_shown(self, text: str) -> tuple[int, ...]:
        """On standard output and on standard error, however it is wrapped, and inside a JSON string too."""
        forms = {_squeezed(form) for form in (text, json.dumps(text)[1:-1])}
        outputs = map(_squeezed, (self.exit.stdout, self.exit.stderr))
        return tuple(max(map(output.count, forms)) for output in outputs)

    @property
    def results(self) -> list[str]:
        """The results of calls that the client has sent back. Each request repeats those before it."""
        first, *later = (visit.plain.parts("result") for visit in self.job.visits)
        return [result.all_text for result in max(later, key=len, default=first)[len(first) :]]


@dataclass
class Judge:
    """It learns from the runs on sound replies, so those have to come first."""

    _shown: tuple[int, ...] = (0, 0)
    """How often the client prints a plain answer."""
    _results: list[str] = field(default_factory=list[str])
    """What the user's call gives when it is run."""

    def judge(self, attempt: Attempt) -> Iterator[Flag]:
        """Raises Skip where the run shows too little."""
        job, group = attempt.job, attempt.job.scenario.verify
        if not job.visits:
            raise Skip("the client did not send its request" if attempt.exit.status is not None else _slow(attempt))
        if job.usual is None:
            self._shown = attempt.times_shown(job.answer.text)
        if attempt.exit.status is None or job.requests > MOST_REQUESTS:
            hung = _hung(attempt)
            yield Flag("client-misled", "default", {"what": "it never exits"}) if group == "optional" else hung
        else:
            yield from {"legal": self._legal, "failure": self._failure, "optional": self._optional}[group](attempt)

    def _legal(self, attempt: Attempt) -> Iterator[Flag]:
        if attempt.exit.status:
            yield Flag("reply-rejected", "default", {"status": attempt.exit.status})
        elif differences := list(self._differences(attempt)):
            yield from differences
        else:
            self._results += attempt.results
            if _drops_thinking(attempt.job):
                yield Flag("reasoning-not-sent-back", "signature", {})

    def _optional(self, attempt: Attempt) -> Iterator[Flag]:
        if attempt.exit.status:
            yield Flag("client-stopped", "default", {"status": attempt.exit.status})
        elif difference := next(self._differences(attempt), None):
            change = difference.rule.removeprefix("output-")
            what = {"lost": "loses", "added": "doubles", "changed": "changes"}[change]
            part = difference.facts["part"]
            yield Flag("client-misled", "default", {"what": f"it {what} the {part}", "part": part})

    def _failure(self, attempt: Attempt) -> Iterator[Flag]:
        job = attempt.job
        yield from _retries(attempt)
        if attempt.exit.status == 0 and not (job.visits[1:] and self._shows_answer(attempt)):
            finish = job.said.finish
            yield Flag("failure-accepted", "truncated" if finish else "default", {"finish": finish})
        elif attempt.exit.status == 0 and (line := self._line_begun_twice(attempt)):
            yield Flag("output-added", "retried", {"part": "text", "got": line})
        if job.turn.calls and len(attempt.results) > job.calls_sent_again:
            if not (self._results and all(_are_alike(self._results[0], result) for result in self._results)):
                raise Skip("the tool's results vary, so an error cannot be told from a result")
            ran = [result for result in attempt.results if _are_alike(self._results[0], result)]
            if len(ran) > job.calls_sent_again:
                arguments = "".join(job.turn.pieces(len(job.turn.parts) - 1)[:-1])
                yield Flag(
                    "cut-call-run",
                    "default",
                    {"name": job.turn.calls[0].name, "arguments": arguments, "result": ran[0]},
                )

    def _shows_answer(self, attempt: Attempt) -> bool:
        """Where the client prints it, since a log of the wire on its other stream shows nothing to its user."""
        return bool(attempt.times_shown(attempt.job.answer.text)[self._place])

    def _line_begun_twice(self, attempt: Attempt) -> str | None:
        """A client cannot take back what it has printed, but it can begin a new line."""
        start = " ".join(attempt.job.answer.text.split()[:2])
        lines = (attempt.exit.stdout, attempt.exit.stderr)[self._place].splitlines()
        return next((line for line in lines if line.count(start) > self._shown[self._place]), None)

    @property
    def _place(self) -> int:
        return 1 if self._shown[1] and not self._shown[0] else 0

    def _differences(self, attempt: Attempt) -> Iterator[Flag]:
        job, place = attempt.job, self._place
        if calls := list(_call_differences(attempt)):
            yield from calls
            return
        times = attempt.times_shown(job.answer.text)[place]
        # A client that prints its whole history shows more after a call.
        if not times or (times > self._shown[place] and not job.turn.calls):
            output = (attempt.exit.stdout, attempt.exit.stderr)[place].strip()
            facts = {"part": "text", "expected": job.answer.text, "got": output[-300:]}
            yield Flag("output-added" if times else "output-lost", "shown", facts)


def _call_differences(attempt: Attempt) -> Iterator[Flag]:
    """Between the calls that were sent and those in the client's last request. Their ids may have been renamed."""
    sent, first, last = attempt.job.turn.calls, attempt.job.visits[0], attempt.job.visits[-1]
    returned = tuple(last.plain.parts("call")[len(first.plain.parts("call")) :])
    for mismatch in compare(Written((), sent), Choice(returned)):
        yield Flag(mismatch.rule, "sent-back", mismatch.facts)
        return
    if (answered := len(attempt.results)) != len(sent):
        facts = {"part": "call", "expected": format_calls(sent), "got": answered}
        yield Flag("output-lost" if answered < len(sent) else "output-added", "answered", facts)


def _drops_thinking(job: Job) -> bool:
    """Anthropic refuses a call's result without the signed thinking that came before the call."""
    is_owed = job.visits[0].asked.reasoning and job.turn.calls and job.turn.parts[0].kind == "reasoning"
    return bool(is_owed) and SIGNATURE not in json.dumps(job.visits[-1].body)


def _retries(attempt: Attempt) -> Iterator[Flag]:
    refused, *later = attempt.job.visits
    status = refused.client.response.status
    if status == 400:
        if any(visit.body == refused.body for visit in later):
            yield Flag("retry-wrong", "permanent", {"status": status})
    elif status > 400 and not later:
        yield Flag("retry-wrong", "default", {"status": status})
    # A busy machine can only lengthen the wait.
    elif status == 429 and (waited := later[0].time - refused.time) < 0.9 * RETRY_AFTER:
        yield Flag("retry-wrong", "early", {"waited": f"{waited:.1f}", "asked": RETRY_AFTER})


def _hung(attempt: Attempt) -> Flag:
    if attempt.job.requests > MOST_REQUESTS:
        return Flag("client-hung", "endless", {"requests": attempt.job.requests})
    if attempt.idle < attempt.timeout / 2:
        raise Skip(_slow(attempt))
    return Flag("client-hung", "default", {"timeout": f"{attempt.timeout:g}"})


def _slow(attempt: Attempt) -> str:
    return f"the client was still at work after {attempt.timeout:g} s; raise --timeout"


def _are_alike(one: str, other: str) -> bool:
    """Whether two results are the same but for ids, times and counts."""
    words = (["0" if re.search(r"\d", word) else word for word in text.split()[:500]] for text in (one, other))
    return SequenceMatcher(None, *words, autojunk=False).ratio() >= _ALIKE


def _squeezed(text: str) -> str:
    return "".join(text.split())
