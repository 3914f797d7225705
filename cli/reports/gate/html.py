"""A test's report as the inspector's page: its overview, and each exchange with the findings that count against it."""

import math
from dataclasses import asdict, replace

from ....gate import Run
from ....inspector import Annotation, Counterpart, Entry, Tested, standalone_page
from ....validator import Capture, Result
from .cases import case_of, setup_of
from .exchanges import Exchanges, Sighting, is_streamed, is_upstream
from .overview import overview_of, subject_of, verdict_of
from .rerun import rerun_of
from .sides import sides_of


def run_as_html(run: Run) -> str:
    exchanges, setup = Exchanges(run), setup_of(run.profile) if run.profile else ""
    title = f"test of {subject_of(run)}" if subject_of(run) else "test"
    entries = (_entry(run, exchanges, capture, setup) for capture in exchanges.captures.values())
    return standalone_page(entries, run.policy, title, reports=[overview_of(run, exchanges=exchanges)])


def _entry(run: Run, exchanges: Exchanges, capture: Capture, setup: str) -> Entry:
    name = capture.name
    found, outcomes = exchanges.found_on(name), exchanges.outcomes[name]
    outcome = found[0].outcome if found else outcomes[0]
    tested = Tested(
        tuple(dict.fromkeys(one.id for one in (outcome, *outcomes))),
        verdict_of(outcome, run),
        _curl(run, capture),
        [_annotation(run, one) for one in found],
        _counterpart(run, exchanges.counterpart(name)),
        exchanges.twins_differ(name),
        case_of(run.profile, setup, capture, outcome.recitals.get(name)) if run.profile and found else None,
        outcome.transcript and asdict(outcome.transcript),
    )
    result = Result(name, capture.dialect, tuple(one.item.finding for one in found))
    return replace(Entry.of_saved(capture, run.policy, result), tested=tested)


def _annotation(run: Run, one: Sighting) -> Annotation:
    item, prompts = one.item, one.item.facts.get("prompts")
    return Annotation(
        str(item.signature),
        one.standing,
        one.outcome.id,
        None if one.standing == "allowed" else rerun_of(run, one.outcome, item, is_portable=bool(run.profile)),
        item.part,
        sides_of(item),
        bool(one.other),
        (prompts[0], prompts[1]) if prompts else None,
        item.facts.get("clues", ()),
    )


def _counterpart(run: Run, other: Capture | None) -> Counterpart | None:
    if other and run.upstream_port:
        return Counterpart(other, is_upstream(other), is_gateway=True)
    return other and Counterpart(other, is_streamed(other), curl=_curl(run, other))


def _curl(run: Run, capture: Capture) -> str | None:
    """None for a gateway, where the request works only while the scripted server expects it."""
    return run.target.curl(capture.request, math.inf) if run.target and not run.upstream_port else None
