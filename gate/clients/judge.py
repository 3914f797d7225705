"""Judges one run of a client from its exit status, its output and its requests. No I/O."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import NamedTuple

from ...validator.protocol import Choice, Json
from ..scenarios import Skip
from ..scripts import Written, compare, format_calls, squeezed
from ..upstream import RETRY_AFTER, SIGNATURE
from .job import MOST_REQUESTS, Job
from .process import Exit

_ALIKE = 0.8


class Flag(NamedTuple):
    """A rule that the client broke, with the message variant (`case`) and the values that fill it in."""

    rule: str
    case: str
    facts: Json


@dataclass(frozen=True)
class Attempt:
    """One finished run of the client. `idle` is the seconds between its last request and its end."""

    job: Job
    arguments: Sequence[str]
    exit: Exit
    idle: float
    timeout: float

    def times_shown(self, text: str) -> tuple[int, ...]:
        """Count `text` in stdout and in stderr, ignoring white space and allowing for JSON escapes."""
        forms = {squeezed(form) for form in (text, json.dumps(text)[1:-1])}
        outputs = map(squeezed, (self.exit.stdout, self.exit.stderr))
        return tuple(max(map(output.count, forms)) for output in outputs)

    @property
    def results(self) -> list[str]:
        """The tool results that the client sent after its first request. Each request repeats the earlier ones."""
        first, *later = (visit.plain.parts("result") for visit in self.job.visits)
        return [result.all_text for result in max(later, key=len, default=first)[len(first) :]]


@dataclass
class Judge:
    """Judges client runs. It calibrates itself on the runs with valid replies, so those must come first."""

    _shown: tuple[int, ...] = (0, 0)
    """How often the client prints a plain answer, on stdout and on stderr."""
    _results: list[str] = field(default_factory=list[str])
    """The results that the client sent for the --tool call in valid runs."""

    def judge(self, attempt: Attempt) -> Iterator[Flag]:
        """Yield the rules that the client broke in this run. Raises Skip if the run shows too little to judge."""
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
        """Whether the answer is on the stream where the client usually prints it. The other may be a debug log."""
        return bool(attempt.times_shown(attempt.job.answer.text)[self._place])

    def _line_begun_twice(self, attempt: Attempt) -> str | None:
        """The output line, if any, on which a retried answer follows the first try without a line break."""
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
            facts = {"part": "text", "expected": job.answer.text, "got": output}
            yield Flag("output-added" if times else "output-lost", "shown", facts)


def _call_differences(attempt: Attempt) -> Iterator[Flag]:
    """Compare the calls that were sent with those in the client's last request. Their ids may differ."""
    sent, first, last = attempt.job.turn.calls, attempt.job.visits[0], attempt.job.visits[-1]
    returned = tuple(last.plain.parts("call")[len(first.plain.parts("call")) :])
    for mismatch in compare(Written((), sent), Choice(returned)):
        yield Flag(mismatch.rule, "sent-back", mismatch.facts)
        return
    if (answered := len(attempt.results)) != len(sent):
        facts = {"part": "call", "expected": format_calls(sent), "got": answered, "calls": len(sent)}
        yield Flag("output-lost" if answered < len(sent) else "output-added", "answered", facts)


def _drops_thinking(job: Job) -> bool:
    """Whether the client left out the signed thinking before a call. Anthropic refuses the result without it."""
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
    """Whether two tool results are nearly equal, ignoring words with digits, such as ids, times and counts."""
    words = (["0" if re.search(r"\d", word) else word for word in text.split()[:500]] for text in (one, other))
    return SequenceMatcher(None, *words, autojunk=False).ratio() >= _ALIKE
