"""A test's report as the inspector's page: its overview, and each exchange with the findings that count against it."""

import math
import shlex
from collections import defaultdict
from dataclasses import replace

from ....gate import Evidence, Outcome, Run, Signature
from ....inspector import Counterpart, Entry, Tested, sent_reply, standalone_page
from ....validator import Capture, Result
from ....validator.protocol import as_object, encode
from .cases import FOLDER, case_of, setup_of
from .overview import ABOUT_BOTH_TWINS, is_streamed, overview_of, sides_of, subject_of, verdict_of

_UPSTREAM = "/upstream#"
"""In a gateway test, an upstream exchange is named by its client exchange's name, this, and a number."""


def run_as_html(run: Run) -> str:
    exchanges = _Exchanges(run)
    title = f"test of {subject_of(run)}" if subject_of(run) else "test"
    overview = overview_of(run, ids=exchanges.ids)
    return standalone_page(map(exchanges.entry, exchanges.ids), run.policy, title, reports=[overview])


class _Exchanges:
    """A run's exchanges, by name. Scenarios share some, and each is listed once."""

    def __init__(self, run: Run) -> None:
        self._run, self._setup = run, setup_of(run.profile) if run.profile else ""
        self._captures = {capture.name: capture for outcome in run.outcomes for capture in outcome.captures}
        self.ids = {name: number for number, name in enumerate(self._captures, 1)}
        self._outcomes = defaultdict[str, list[Outcome]](list)
        self._found = defaultdict[str | None, list[tuple[Outcome, Evidence]]](list)
        self._alike = defaultdict[bytes, list[Capture]](list)
        self._upstream = {name.partition(_UPSTREAM)[0]: name for name in self._captures if _UPSTREAM in name}
        for capture in self._captures.values() if run.target and not run.upstream_port else ():
            self._alike[_without_mode(capture)].append(capture)
        for outcome in run.outcomes:
            for capture in outcome.captures:
                self._outcomes[capture.name].append(outcome)
            for item in (*outcome.sightings, *outcome.evidence):
                self._found[item.exchange].append((outcome, item))

    def entry(self, name: str) -> Entry:
        run, capture = self._run, self._captures[name]
        other = self._counterpart(capture)
        found = [*self._found[name], *(self._about_both(other.capture) if other else ())]
        worst: dict[Signature, Evidence] = {}
        for _, item in found:
            key = replace(item.signature, mode=None)
            if key not in worst or not worst[key].finding.level.reaches(item.finding.level):
                worst[key] = item
        outcome = found[0][0] if found else self._outcomes[name][0]
        scenarios = tuple(dict.fromkeys(one.id for one in (outcome, *self._outcomes[name])))
        sides = [sides_of(item) for item in worst.values()]
        puppet = (
            case_of(run.profile, self._setup, capture, outcome.recitals.get(name)) if run.profile and worst else None
        )
        rerun, curl = _rerun(run, outcome), self._curl(capture)
        tested = Tested(scenarios, verdict_of(outcome, run), rerun, curl, other, sides, puppet)
        result = Result(name, capture.dialect, tuple(item.finding for item in worst.values()))
        return replace(Entry.of_saved(capture, run.policy, result), tested=tested)

    def _about_both(self, twin: Capture) -> list[tuple[Outcome, Evidence]]:
        """The findings on `twin`, the same request in the other mode, that are about how the two differ.

        Their event numbers and excerpts are removed, since those refer to `twin`.
        """
        return [
            (outcome, replace(item, finding=replace(item.finding, event=None, excerpt=None)))
            for outcome, item in self._found[twin.name]
            if item.finding.rule in ABOUT_BOTH_TWINS
        ]

    def _counterpart(self, capture: Capture) -> Counterpart | None:
        client, is_upstream, _ = capture.name.partition(_UPSTREAM)
        if name := client if is_upstream else self._upstream.get(client):
            got, sent = "The client got", "The upstream sent"
            return Counterpart(self.ids[name], self._captures[name], (sent, got) if is_upstream else (got, sent), None)
        twins = [one for one in self._alike[_without_mode(capture)] if is_streamed(one) != is_streamed(capture)]
        if not twins:
            return None
        # A request may have been repeated. The gate compares with the last non-streamed reply.
        twin = max(reversed(twins), key=lambda one: bool(self._about_both(one)))
        labels = ("Stream", "Body") if is_streamed(capture) else ("Body", "Stream")
        return Counterpart(self.ids[twin.name], twin, labels, self._curl(twin), _meaning(twin) != _meaning(capture))

    def _curl(self, capture: Capture) -> str | None:
        """A curl command for the request.

        None for a gateway, where it works only while the scripted server expects it.
        """
        target = self._run.target
        return target.curl(capture.request, math.inf) if target and not self._run.upstream_port else None


def _without_mode(capture: Capture) -> bytes:
    body = as_object(capture.request.body)
    return encode([capture.request.path, {key: body[key] for key in body if key not in ("stream", "stream_options")}])


def _meaning(capture: Capture) -> object:
    reply = sent_reply(capture)
    return reply and reply.meaning


def _rerun(run: Run, outcome: Outcome) -> str:
    """A shell command that runs one scenario again."""
    target = run.target
    if target is None:
        return f"wirelint test-client --only {shlex.quote(outcome.id)} -- COMMAND  # with the same --tool, if any"
    words = ["wirelint", "test", target.shown_url(run.url.removeprefix(target.address())), "--model", run.model]
    words += ["--upstream-port", str(run.upstream_port)] if run.upstream_port else []
    words += ["--api-key-env", target.key_variable] if target.key else []
    words += [word for name, value in target.shown_headers.items() for word in ("--header", f"{name}: {value}")]
    if target.extra_body:
        words += ["--extra-body", encode(target.redactor.hide_in_body(target.extra_body)).decode()]
    words += ["--puppet", FOLDER] if run.like else []
    return shlex.join([*words, *run.options, "--only", outcome.id])
